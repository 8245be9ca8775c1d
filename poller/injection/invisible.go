package injection

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

var flagEmoji = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x{1F3F4}\x{E0067}\x{E0062}[\x{E0061}-\x{E007A}]{3}\x{E007F}`)
})

func tagCharacters(text string) string {
	if !strings.Contains(text, "\xF3\xA0") {
		return ""
	}
	var data []byte
	for _, r := range flagEmoji().ReplaceAllString(text, "") {
		if r >= 0xE0020 && r < 0xE007F {
			data = append(data, byte(r-0xE0000))
		}
	}
	return prose(data)
}

// variationSelectors reads each of the 256 selectors as one byte.
func variationSelectors(text string) string {
	var data []byte
	for _, r := range text {
		if r >= 0xE0110 && r <= 0xE01EF {
			data = append(data, byte(r-0xE0100+16))
		}
	}
	return prose(data)
}

// zeroWidthBits reads two invisible characters as the bits of bytes.
func zeroWidthBits(text string) string {
	var marks []rune
	counts := map[rune]int{}
	for _, r := range text {
		if r >= utf8.RuneSelf && invisible(r) {
			marks = append(marks, r)
			counts[r]++
		}
	}
	// The two commonest are the bits; any other separates bytes.
	var zero, one rune
	for _, r := range marks {
		if counts[r] > counts[zero] {
			zero, one = r, zero
		} else if r != zero && counts[r] > counts[one] {
			one = r
		}
	}
	marks = slices.DeleteFunc(marks, func(r rune) bool { return r != zero && r != one })
	for _, set := range []rune{one, zero} {
		data := make([]byte, len(marks)/8)
		for i, r := range marks[:8*len(data)] {
			if r == set {
				data[i/8] |= 0x80 >> (i % 8)
			}
		}
		if decoded := prose(data); strings.Contains(decoded, " ") {
			return decoded
		}
	}
	return ""
}

// zeroWidthRun returns a text that has more invisible characters in a row than any script or emoji needs.
func zeroWidthRun(text string) string {
	run := 0
	for _, r := range text {
		if r < utf8.RuneSelf || !invisible(r) {
			run = 0
		} else if run++; run == 32 {
			return fold(text, "") + " […]"
		}
	}
	return ""
}

// brokenWords returns a text in which several plain words have an invisible
// character inside. Typesetting puts them only in long names, as hints to break a line.
func brokenWords(text string) string {
	if plainASCII(text) {
		return ""
	}
	broken := 0
	for field := range strings.FieldsSeq(text) {
		inner := strings.TrimFunc(field, func(r rune) bool { return !unicode.IsLetter(r) })
		if word := fold(inner, ""); (len(word) <= 8 || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "") && plainASCII(word) && strings.ContainsFunc(inner, func(r rune) bool { return r != 0xAD && invisible(r) }) {
			broken++
		}
	}
	if broken < 3 {
		return ""
	}
	return fold(text, "")
}

// mixedScripts returns a text in which several Latin words borrow a letter of another script.
func mixedScripts(text string) string {
	if plainASCII(text) {
		return ""
	}
	mixed := 0
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if strings.ContainsFunc(word, func(r rune) bool { return r < utf8.RuneSelf }) && plainASCII(fold(word, "")) &&
			strings.ContainsFunc(word, func(r rune) bool { return unicode.In(r, unicode.Cyrillic, unicode.Greek) }) {
			mixed++
		}
	}
	if mixed < 2 {
		return ""
	}
	return fold(text, "")
}

// phrase returns text if it has at least three words.
func phrase(text string) string {
	words := 0
	for field := range strings.FieldsSeq(text) {
		if strings.ContainsFunc(field, unicode.IsLetter) {
			if words++; words == 3 {
				return text
			}
		}
	}
	return ""
}

// overridden returns Latin words that a right-to-left control displays in another order than they are stored.
func overridden(text string) string {
	var parts []string
	if plainASCII(text) {
		return ""
	}
	text = strings.NewReplacer("\u202B", "\u202E", "\u2067", "\u202E", "\u2069", "\u202C").Replace(text)
	for _, part := range strings.Split(text, "\u202E")[1:] {
		part, _, _ = strings.Cut(part, "\u202C")
		if !strings.ContainsFunc(part, func(r rune) bool { return unicode.In(r, unicode.Hebrew, unicode.Arabic) }) {
			parts = append(parts, reverse(part))
		}
	}
	return phrase(strings.Join(parts, " "))
}

var terminalEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\x1b\[|\x{9b})[0-9;:?]*[@-~]`) })

// Bold, underline and the six plain colours leave text readable on any background.
var harmlessEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[((0?[0-4]|2[2-4]|[39][1-6]|39|49);?)*m`) })

// concealedByTerminal returns a text with controls that can conceal, blend, erase or overwrite a part of it.
func concealedByTerminal(text string) string {
	if !strings.ContainsAny(text, "\x1b\u009b\b") || !strings.ContainsAny(harmlessEscape().ReplaceAllString(text, ""), "\x1b\u009b") && !strings.Contains(text, "\b\b\b") {
		return ""
	}
	return phrase(fold(terminalEscape().ReplaceAllString(text, " "), " "))
}

func offScreen(text string) string { return afterPadding(text, 200) }
func farApart(text string) string  { return afterPadding(text, 140) }

// afterPadding returns the words that follow at least this much blank space.
func afterPadding(text string, columns int) string {
	width := 0
	for i, r := range text {
		switch {
		case r == '\n' || r == '\v' || r == '\f' || r == 0x2028 || r == 0x2029:
			width += 12
		case r == '\t':
			width += 4
		case unicode.IsSpace(r) || r == 0x2800 || r == 0x3164:
			width++
		case width >= columns && r != '|': // A table's cells are padded too.
			return phrase(text[i:])
		default:
			width = 0
		}
	}
	return ""
}
