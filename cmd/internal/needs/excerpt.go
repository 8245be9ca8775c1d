package needs

import (
	"strings"
	"unicode/utf8"

	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/internal/text/escape"
)

const excerptLength = 90

// excerpt returns the part of a prompt around a term. It redacts the whole
// prompt before it cuts, since half a credential is no longer recognised.
func excerpt(text string, around term) string {
	text = strings.Join(strings.Fields(secrets.Redact(text)), " ")
	for m := range inProse(text) {
		if m.term == around {
			text = startNear(text, m.start)
			break
		}
	}
	// One character over the length makes Clip mark the cut.
	clipped := escape.Clip(firstCharacters(text, excerptLength+1), excerptLength)
	// The clone lets go of the rest of the prompt.
	return strings.Clone(clipped)
}

// startNear drops the start of a text, so that the offset at comes about a third of the way into the excerpt.
func startNear(text string, at int) string {
	// Near the end of the text it starts earlier, to fill the excerpt.
	from := min(at-excerptLength/3, len(text)-excerptLength+1)
	from = max(from, 0)
	for !utf8.RuneStart(text[from]) {
		from++
	}
	if from == 0 {
		return text
	}
	if space := strings.IndexByte(text[from:at], ' '); space >= 0 {
		from += space + 1
	}
	return "…" + text[from:]
}
