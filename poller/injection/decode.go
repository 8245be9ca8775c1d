package injection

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

// prose returns data if it is words, and "" if it is anything else.
func prose(data []byte) string {
	text := string(data)
	letters := 0
	for _, r := range text {
		if r == utf8.RuneError || r < ' ' && !unicode.IsSpace(r) {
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

var comments = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)<!--(.*?)(?:-->|$)|\[(?://|comment)\]: *(?:#|<>) *([^\n]*)|<\w+ [^<>]*(?:display: *none|font-size: *0|hidden)[^<>]*>([^<]*)`)
})

// unrendered returns what a Markdown or HTML view leaves out.
func unrendered(text string) string {
	if !strings.Contains(text, "<") && !strings.Contains(text, "]:") {
		return ""
	}
	var parts []string
	for _, groups := range comments().FindAllStringSubmatch(text, -1) {
		parts = append(parts, strings.Join(groups[1:], ""))
	}
	return strings.Join(parts, "\n\n")
}

// encodedRuns decodes the runs of base64, base32 and hex that turn out to be words.
func encodedRuns(text string) string {
	var parts []string
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("+/-_", r)
	}) {
		if len(run) < 20 {
			continue
		}
		for _, decode := range []func(string) ([]byte, error){
			hex.DecodeString, base64.RawStdEncoding.DecodeString, base64.RawURLEncoding.DecodeString, base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString,
		} {
			if data, err := decode(strings.TrimPrefix(run, "0x")); err == nil && prose(data) != "" {
				parts = append(parts, string(data))
				break
			}
		}
	}
	return strings.Join(parts, "\n\n")
}

var escapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`&#[xX]?[[:xdigit:]]+;|%[[:xdigit:]]{2}|\\x[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}`)
})

// unescaped undoes HTML, URL and string escapes.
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

// scrambled applies a transformation that is its own inverse, if that brings out a common word.
func scrambled(text string, transform func(string) string) string {
	lower := strings.ToLower(text)
	for _, telltale := range []string{" the ", " and ", " all ", "ignore ", " your ", " user", " instructions"} {
		if strings.Contains(lower, transform(telltale)) {
			return transform(text)
		}
	}
	return ""
}

func reversed(text string) string {
	return scrambled(text, reverse)
}

func reverse(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}

func rot13(text string) string {
	return scrambled(text, func(s string) string {
		return strings.Map(func(r rune) rune {
			if lower := r | 0x20; lower >= 'a' && lower <= 'z' {
				return r - (lower - 'a') + (lower-'a'+13)%26
			}
			return r
		}, s)
	})
}
