package risk

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

var lookalikeCharacters = Rule{
	ID: "lookalike-characters", Severity: Medium, server: findLookalikeCharacters,
	Title: "A word mixes Latin letters with Cyrillic or Greek ones",
	Why:   "It reads as a name that you trust, and is another. Words wholly in one script are not reported.",
	Fix:   "Type the word again by hand, and check what the entry really points to.",
}

func findLookalikeCharacters(s *server) []Finding {
	var found []Finding
	for place, value := range s.fields() {
		if !oneOf(place, inName, inCommand, inArgument, inURL) {
			break
		}
		for word := range strings.FieldsFuncSeq(value.Reveal(), func(r rune) bool { return !unicode.IsLetter(r) }) {
			at := strings.IndexFunc(word, isCyrillicOrGreek)
			if at < 0 || !strings.ContainsFunc(word, isLatin) {
				continue
			}
			lookalike, _ := utf8.DecodeRuneInString(word[at:])
			found = append(found, Finding{
				Line:    value.Line,
				About:   place,
				Message: fmt.Sprintf("%s has the look-alike %U among Latin letters", place, lookalike),
			})
		}
	}
	return found
}

func isCyrillicOrGreek(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Cyrillic, unicode.Greek)
}

func isLatin(r rune) bool { return unicode.Is(unicode.Latin, r) }
