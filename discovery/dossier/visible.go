package dossier

import (
	"strings"
	"unicode"

	"github.com/doorman/doorman/internal/text/escape"
)

// Hidden reports whether a character can hide or reorder text, or drive a terminal.
func Hidden(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	const firstTag, lastTag = 0xE0000, 0xE007F
	return unicode.Is(unicode.Bidi_Control, r) || firstTag <= r && r <= lastTag
}

// Visible writes hidden characters as escapes. It leaves ordinary text, tabs, line ends and emoji byte for byte.
func Visible(body string) string {
	var b strings.Builder
	for i, r := range body {
		// On a terminal, what follows a lone carriage return overwrites the line.
		loneReturn := r == '\r' && !strings.HasPrefix(body[i:], "\r\n")
		if Hidden(r) || loneReturn {
			b.WriteString(escape.Line(string(r)))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
