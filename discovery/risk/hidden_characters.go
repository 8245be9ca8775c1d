package risk

import (
	"fmt"
	"iter"
	"unicode"
	"unicode/utf8"

	"github.com/doorman/doorman/discovery"
)

var hiddenCharacters = Rule{
	ID: "hidden-characters", Severity: High, server: findHiddenCharacters, evenIfDisabled: true,
	Title: "A definition holds characters that cannot be seen",
	Why: "They make an entry read as something that it is not, or carry instructions that only a model sees. " +
		"Emoji, and the joiners that Arabic and Indic scripts need, are not reported.",
	Fix: "Type the entry again by hand, and find out where it was copied from.",
}

func findHiddenCharacters(s *server) []Finding {
	var found []Finding
	for place, value := range s.fields() {
		if r, ok := firstHidden(value.Reveal()); ok {
			found = append(found, Finding{Line: value.Line, About: place, Message: fmt.Sprintf("%s holds the invisible character %U", place, r)})
		}
	}
	return found
}

// The places that say which server an entry is.
const (
	inName     = "the name"
	inCommand  = "the command"
	inArgument = "an argument"
	inURL      = "the URL"
)

// fields yields all the text of a definition, with the place that it is in. The places above come first.
func (s *server) fields() iter.Seq2[string, discovery.Value] {
	return func(yield func(string, discovery.Value) bool) {
		d := s.Definition
		if !yield(inName, discovery.NewValue(s.Name, s.Line)) || !yield(inCommand, d.Command) || !yield(inURL, d.URL) {
			return
		}
		for _, arg := range d.Args {
			if !yield(inArgument, arg) {
				return
			}
		}
		for _, group := range []struct {
			place string
			pairs []discovery.Pair
		}{{"a variable", d.Env}, {"a header", d.Headers}, {"a helper", d.Helpers}, {"a setting", d.Other}} {
			for _, p := range group.pairs {
				if !yield(group.place, discovery.NewValue(p.Name, p.Value.Line)) || !yield(group.place, p.Value) {
					return
				}
			}
		}
	}
}

const (
	nonJoiner = 0x200C
	joiner    = 0x200D
	blackFlag = 0x1F3F4
	firstTag  = 0xE0020
	cancelTag = 0xE007F
	// maxFlagTags is the longest region code that a flag can spell.
	maxFlagTags = 7
)

func firstHidden(text string) (rune, bool) {
	var previous rune
	selectors := 0
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		i += size
		switch {
		case r < utf8.RuneSelf:
			if unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r' {
				return r, true
			}
		case r == blackFlag:
			i += flagTags(text[i:])
		case unicode.Is(unicode.Variation_Selector, r):
			// One picks an emoji's style; a run of them carries data.
			selectors++
			if selectors == 3 {
				return r, true
			}
			continue
		case isInvisible(r) && !isNeededJoiner(previous, r):
			return r, true
		}
		previous = r
		selectors = 0
	}
	return 0, false
}

func isInvisible(r rune) bool {
	return !unicode.IsGraphic(r) || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)
}

// isNeededJoiner recognises the joiners inside an emoji, and in Arabic and Indic words.
func isNeededJoiner(previous, r rune) bool {
	afterSymbol := previous > 0x2000
	afterArabicOrIndic := previous >= 0x0600 && previous < 0x0E00
	return r == joiner && afterSymbol || (r == joiner || r == nonJoiner) && afterArabicOrIndic
}

// flagTags returns the length of the tags that make a region's flag at the start of text, or 0.
func flagTags(text string) int {
	count := 0
	for i, r := range text {
		if r == cancelTag {
			return i + utf8.RuneLen(r)
		}
		count++
		if r < firstTag || r > cancelTag || count > maxFlagTags {
			break
		}
	}
	return 0
}
