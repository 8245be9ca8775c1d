package dossier

import (
	"strings"

	"github.com/doorman/doorman/internal/text/escape"
)

// Visible writes hidden characters as escapes. It leaves ordinary text, tabs, line ends and emoji byte for byte.
func Visible(body string) string {
	var b strings.Builder
	for i, r := range body {
		if Hidden(r) || r == '\r' && !strings.HasPrefix(body[i:], "\r\n") {
			b.WriteString(escape.Line(string(r)))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
