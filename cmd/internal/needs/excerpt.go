package needs

import (
	"strings"
	"unicode/utf8"

	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/internal/text/escape"
)

const excerptLength = 90

// excerpt redacts the whole prompt before it cuts, since half a credential is no longer recognised.
func excerpt(text string, around term) string {
	text = strings.Join(strings.Fields(secrets.Redact(text)), " ")
	for m := range inProse(text) {
		if m.term != around {
			continue
		}
		from := max(min(m.start-excerptLength/3, len(text)-excerptLength+1), 0)
		for !utf8.RuneStart(text[from]) {
			from++
		}
		if space := strings.IndexByte(text[from:m.start], ' '); from > 0 {
			text = "…" + text[from+space+1:]
		}
		break
	}
	return strings.Clone(escape.Clip(firstCharacters(text, excerptLength+1), excerptLength))
}
