package secrets

import (
	"slices"
	"strings"
)

// charClass sorts ASCII letters and digits. Every other character is other.
type charClass int

const (
	other charClass = iota
	lower
	upper
	digit
)

func class(r rune) charClass {
	switch {
	case 'a' <= r && r <= 'z':
		return lower
	case 'A' <= r && r <= 'Z':
		return upper
	case '0' <= r && r <= '9':
		return digit
	}
	return other
}

func isSeparator(r rune) bool { return class(r) == other }

func alphanumeric(b byte) bool { return class(rune(b)) != other }

func allDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

// hasNonzeroDigit leaves out zeros, which people blank a value with.
func hasNonzeroDigit(s string) bool { return strings.ContainsAny(s, "123456789") }

// head returns at most the first n bytes of s.
func head(s string, n int) string { return s[:min(len(s), n)] }

// skip returns the first index from i on whose byte is not in set, or len(text).
func skip(text string, i int, set string) int {
	for i < len(text) && strings.IndexByte(set, text[i]) >= 0 {
		i++
	}
	return i
}

// until returns the first index from i on whose byte is in set, or len(text).
func until(text string, i int, set string) int {
	if n := strings.IndexAny(text[i:], set); n >= 0 {
		return i + n
	}
	return len(text)
}

// runEnd returns where the run of letters, digits and extra characters that starts at text[i] ends.
func runEnd(text string, i int, extra string) int {
	for i < len(text) && (alphanumeric(text[i]) || strings.IndexByte(extra, text[i]) >= 0) {
		i++
	}
	return i
}

func oneOf(word string, list ...string) bool { return slices.Contains(list, word) }

func hasPrefix(word string, list ...string) bool {
	return slices.ContainsFunc(list, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

func hasSuffix(word string, list ...string) bool {
	return slices.ContainsFunc(list, func(suffix string) bool { return strings.HasSuffix(word, suffix) })
}
