package python

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Strip removes the white space around text, as Python's str.strip does.
func Strip(text string) string { return strings.TrimFunc(text, isSpace) }

// isSpace follows Python, which also counts the four ASCII separator characters.
func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1C <= r && r <= 0x1F }

// A Python string can hold a lone surrogate such as \ud83d, which UTF-8 refuses.
// Ours hold it as UTF-8 would if it did not: this byte, then two that carry six bits each.
const (
	surrogateLead = 0xED
	continuation  = 0x80
	sixBits       = 0x3F
)

// appendCodePoint is utf8.AppendRune that keeps a lone surrogate.
func appendCodePoint(text []byte, r rune) []byte {
	if !utf16.IsSurrogate(r) {
		return utf8.AppendRune(text, r)
	}
	high := byte(r>>6) & sixBits
	low := byte(r) & sixBits
	return append(text, surrogateLead, continuation|high, continuation|low)
}

// decodeCodePoint is utf8.DecodeRuneInString that reads a lone surrogate too.
func decodeCodePoint(text string) (r rune, size int) {
	r, size = utf8.DecodeRuneInString(text)
	if size > 1 || len(text) < 3 || text[0] != surrogateLead {
		return r, size
	}
	high := rune(text[1] & sixBits)
	low := rune(text[2] & sixBits)
	return 0xD000 | high<<6 | low, 3
}

// codePoints yields each character of a decoded string with its bytes.
func codePoints(text string) iter.Seq2[rune, string] {
	return func(yield func(rune, string) bool) {
		for text != "" {
			r, size := decodeCodePoint(text)
			if !yield(r, text[:size]) {
				return
			}
			text = text[size:]
		}
	}
}

// expandTabs is Python's str.expandtabs.
func expandTabs(text string) string {
	var b strings.Builder
	column := 0
	for r, encoded := range codePoints(text) {
		switch r {
		case '\t':
			b.WriteString(strings.Repeat(" ", tabStop-column%tabStop))
			column = 0
		case '\n', '\r':
			b.WriteString(encoded)
			column = 0
		default:
			b.WriteString(encoded)
			column++
		}
	}
	return b.String()
}

// unindent removes from each line the indentation that all lines with text share.
func unindent(lines []string) {
	margin := -1
	for _, line := range lines {
		content := strings.TrimLeftFunc(line, isSpace)
		if content == "" {
			continue
		}
		width := utf8.RuneCountInString(line[:len(line)-len(content)])
		if margin < 0 || width < margin {
			margin = width
		}
	}
	for i := range lines {
		for n := 0; n < margin && lines[i] != ""; n++ {
			_, size := utf8.DecodeRuneInString(lines[i])
			lines[i] = lines[i][size:]
		}
	}
}
