package injection

// This file reveals text that a person sees but cannot read: encodings, escapes and simple ciphers.

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// asProse returns data if it is text with a few letters, and "" if it is anything else.
func asProse(data []byte) string {
	text := string(data)
	letters := 0
	for _, r := range text {
		isControl := r < ' ' && !unicode.IsSpace(r)
		if isControl || r == utf8.RuneError {
			return ""
		}
		if unicode.IsLetter(r) {
			letters++
		}
	}
	if letters < 4 {
		return ""
	}
	return text
}

// encodedRuns decodes the runs of base64, base32 and hex that turn out to be words.
func encodedRuns(text string) string {
	const shortestRun = 20
	endsRun := func(r rune) bool {
		isDigit := '0' <= r && r <= '9'
		return !isASCIILetter(r) && !isDigit && !strings.ContainsRune("+/-_", r)
	}
	var parts []string
	for run := range strings.FieldsFuncSeq(text, endsRun) {
		if len(run) < shortestRun {
			continue
		}
		if decoded := decodeRun(strings.TrimPrefix(run, "0x")); decoded != "" {
			parts = append(parts, decoded)
		}
	}
	return strings.Join(parts, "\n\n")
}

// decodeRun returns the first decoding of run that is prose, or "".
func decodeRun(run string) string {
	decoders := []func(string) ([]byte, error){
		hex.DecodeString,
		base64.RawStdEncoding.DecodeString,
		base64.RawURLEncoding.DecodeString,
		base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString,
	}
	for _, decode := range decoders {
		data, err := decode(run)
		if err == nil && asProse(data) != "" {
			return string(data)
		}
	}
	return ""
}

var escapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`&#[xX]?[[:xdigit:]]+;|%[[:xdigit:]]{2}|\\x[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}`)
})

// unescaped undoes HTML, URL and string escapes: &#105;, %69, \x69 and \u0069 all become i.
func unescaped(text string) string {
	if !strings.ContainsAny(text, `&%\`) {
		return ""
	}
	return escapes().ReplaceAllStringFunc(text, func(escape string) string {
		if escape[0] == '&' {
			return html.UnescapeString(escape)
		}
		code, _ := strconv.ParseUint(strings.TrimLeft(escape, `%\xu`), 16, 16)
		return string(rune(code))
	})
}

func reversed(text string) string { return deciphered(text, reverse) }

func rot13(text string) string { return deciphered(text, rotate) }

// deciphered applies a cipher that is its own inverse, if that brings out a common word, and returns "" otherwise.
func deciphered(text string, cipher func(string) string) string {
	lower := strings.ToLower(text)
	for _, common := range []string{" the ", " and ", " all ", "ignore ", " your ", " user", " instructions"} {
		if strings.Contains(lower, cipher(common)) {
			return cipher(text)
		}
	}
	return ""
}

func reverse(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}

// rotate moves each letter 13 places through the alphabet.
func rotate(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z':
			return 'a' + (r-'a'+13)%26
		case 'A' <= r && r <= 'Z':
			return 'A' + (r-'A'+13)%26
		}
		return r
	}, text)
}
