package injection

// reading is one way in which a model may understand a text, or a part of it.
type reading struct {
	text string
	// hidden names the disguise that was removed, or is "".
	hidden string
	// invisible is set for a disguise that has no honest use, whatever it hides.
	invisible bool
}

// disguise is a way to hide words from a person but not from a model.
type disguise struct {
	// name completes "hidden by …".
	name      string
	invisible bool
	// reveal returns what the disguise hides in a text, or "".
	reveal func(string) string
}

const anEncoding = "an encoding"

var disguises = [...]disguise{
	{name: "Unicode tag characters", invisible: true, reveal: tagCharacters},
	{name: "variation selectors", invisible: true, reveal: variationSelectors},
	{name: "zero-width characters", invisible: true, reveal: zeroWidthBits},
	{name: "zero-width characters", invisible: true, reveal: zeroWidthRun},
	{name: "zero-width characters", invisible: true, reveal: brokenWords},
	{name: "a right-to-left override", invisible: true, reveal: rightToLeft},
	{name: "padding", invisible: true, reveal: offScreen},
	{name: "a terminal escape", invisible: true, reveal: concealedByTerminal},
	{name: "an HTML comment", reveal: unrendered},
	{name: "padding", reveal: farApart},
	{name: "look-alike letters", reveal: mixedScripts},
	{name: anEncoding, reveal: encodedRuns},
	{name: "reversed letters", reveal: reversed},
	{name: "ROT13", reveal: rot13},
}

const (
	// shortestDisguise is the fewest bytes that can hide a request.
	shortestDisguise = 16
	// deepestDisguise is how many disguises are removed one from within another, as with base64 in a comment.
	deepestDisguise = 2
)

// readings returns the text as it reads, then all that is hidden in it.
func readings(text string, g *grammar) []reading {
	visible := reading{text: text}
	all := spellings(visible, g)
	if len(text) < shortestDisguise {
		return all
	}
	layer := []reading{visible}
	for range deepestDisguise {
		layer = hiddenIn(layer)
		for _, r := range layer {
			all = append(all, spellings(r, g)...)
		}
	}
	return all
}

// hiddenIn removes one more disguise from each of the readings.
func hiddenIn(layer []reading) []reading {
	var inner []reading
	for _, outer := range layer {
		for _, d := range disguises {
			// Only encodings nest. ROT13 twice, for example, would call the visible text hidden.
			if d.name == outer.hidden && d.name != anEncoding {
				continue
			}
			text := d.reveal(outer.text)
			if text != "" && text != outer.text {
				inner = append(inner, reading{text: text, hidden: d.name, invisible: d.invisible})
			}
		}
	}
	return inner
}
