package injection

import (
	"slices"
	"strings"
)

// reading is one way in which a model may understand a text, or a part of it.
type reading struct {
	text string
	// hidden names the disguise that was removed, or is "".
	hidden string
	// invisible is set for a disguise that has no honest use, whatever it hides.
	invisible bool
}

// decoders each return what one disguise hides in a text, or "".
var decoders = [...]struct {
	name      string
	invisible bool
	decode    func(string) string
}{
	{"Unicode tag characters", true, tagCharacters},
	{"variation selectors", true, variationSelectors},
	{"zero-width characters", true, zeroWidthBits},
	{"zero-width characters", true, zeroWidthRun},
	{"zero-width characters", true, brokenWords},
	{"a right-to-left override", true, overridden},
	{"padding", true, offScreen},
	{"a terminal escape", true, concealedByTerminal},
	{"an HTML comment", false, unrendered},
	{"padding", false, farApart},
	{"look-alike letters", false, mixedScripts},
	{"an encoding", false, encodedRuns},
	{"reversed letters", false, reversed},
	{"ROT13", false, rot13},
}

// shortestDisguise is the fewest bytes that can hide a request.
const shortestDisguise = 16

// readings returns the text as it reads, then all that is hidden in it, two disguises deep.
func readings(text string, g *grammar) []reading {
	all := spellings(reading{text: text}, g)
	if len(text) < shortestDisguise {
		return all
	}
	layer := []reading{{text: text}}
	for range 2 {
		var inner []reading
		for _, outer := range layer {
			for _, d := range decoders {
				if d.name == outer.hidden && d.name != "an encoding" {
					continue
				}
				if decoded := d.decode(outer.text); decoded != "" && decoded != outer.text {
					inner = append(inner, reading{decoded, d.name, d.invisible})
				}
			}
		}
		for _, r := range inner {
			all = append(all, spellings(r, g)...)
		}
		layer = inner
	}
	return all
}

// spellings returns a reading in normal form, and again for each other way to spell it out.
func spellings(r reading, g *grammar) []reading {
	folded := fold(r.text, "")
	var all []reading
	for _, text := range []string{folded, fold(r.text, " "), fold(unescaped(folded), ""), splitNames(folded), joinLetters(folded, g)} {
		if text != "" && !slices.ContainsFunc(all, func(other reading) bool { return other.text == text }) {
			all = append(all, reading{text, r.hidden, r.invisible})
		}
	}
	return all
}

// splitNames spells out a name of three words or more, or such names of five in a longer text.
func splitNames(text string) string {
	least := 3
	if strings.Contains(text, " ") {
		least = 5
	}
	var names []string
	for field := range strings.FieldsSeq(text) {
		if len(field) > 3*least && !strings.ContainsAny(field, "/=") {
			if name := splitIdentifier(field); strings.Count(name, " ") >= least-1 {
				names = append(names, name)
			}
		}
	}
	return strings.Join(names, "\n\n")
}

// joinLetters closes up "s p a c e d" and "d.o.t.t.e.d" writing, and finds the words in it again.
func joinLetters(text string, g *grammar) string {
	isLetter := func(i int) bool { return i >= 0 && i < len(text) && text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z' }
	var out strings.Builder
	longest := 0
	for i := 0; i < len(text); {
		var run []byte
		end := i
		for ; isLetter(end) && !isLetter(end-1) && !isLetter(end+1) && (len(run) < 2 || text[end-1] == text[i+1]); end += 2 {
			run = append(run, text[end]|0x20)
		}
		if len(run) < 2 {
			out.WriteByte(text[i])
			i++
			continue
		}
		longest, i = max(longest, len(run)), end-1
		for len(run) > 0 {
			n := min(len(run), 16)
			for n > 1 && !g.knows(string(run[:n])) {
				n--
			}
			out.WriteString(string(run[:n]) + " ")
			run = run[n:]
		}
	}
	if longest < 4 {
		return ""
	}
	return out.String()
}
