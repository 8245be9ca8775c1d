package configedit

import (
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/file/tree"
)

// An Edit changes one entry of a config.
type Edit struct {
	// Entry is its position in the document.
	Entry   int
	Splices []Splice
	// Keys are the members of the entry's Holder that may change in any way.
	Keys []string
	// Holds reports whether the entry has become what was meant.
	Holds func(was, is discovery.Entry) bool

	// value is a scalar that must then read as text.
	value tree.Span
	text  string
}

// Apply makes as many of the edits as are sound, at most one for each entry, and returns which entries those change.
func (c *Config) Apply(edits []Edit) (edited map[int]bool) {
	sound, after := c.soundest(edits)
	edited = map[int]bool{}
	for _, e := range sound {
		edited[e.Entry] = true
	}
	if len(sound) > 0 {
		c.Text = after.text
		c.Document = after.Document
	}
	return edited
}

// An outcome is a config after some edits.
type outcome struct {
	discovery.Document
	text string
}

func (c *Config) soundest(edits []Edit) (sound []Edit, after outcome) {
	if len(edits) == 0 {
		return nil, outcome{}
	}
	if after, ok := c.try(edits); ok {
		return edits, after
	}
	if len(edits) == 1 {
		return nil, outcome{}
	}
	// Halving finds a few unsound edits without parsing the file once for each server.
	first, _ := c.soundest(edits[:len(edits)/2])
	second, _ := c.soundest(edits[len(edits)/2:])
	sound = slices.Concat(first, second)
	if after, ok := c.try(sound); ok {
		return sound, after
	}
	return nil, outcome{}
}

// try makes edits, and reports whether each of them holds and the file is otherwise the same.
func (c *Config) try(edits []Edit) (outcome, bool) {
	var splices []Splice
	for _, e := range edits {
		splices = append(splices, e.Splices...)
	}
	text, ok := c.spliced(splices)
	if !ok {
		return outcome{}, false
	}
	after := outcome{Document: c.File.Parse([]byte(text)), text: text}
	if after.Problem != nil || len(after.Entries) != len(c.Entries) {
		return outcome{}, false
	}
	meant := changes{keys: map[*tree.Node][]string{}, texts: map[tree.Span]string{}}
	for _, e := range edits {
		was := c.Entries[e.Entry]
		if !e.Holds(was, after.Entries[e.Entry]) {
			return outcome{}, false
		}
		meant.keys[was.Holder] = e.Keys
		if e.value.End > 0 {
			meant.texts[e.value] = e.text
		}
	}
	return after, meant.explain(c.Root, after.Root)
}

// changes are what some edits are meant to change in a document.
type changes struct {
	// keys has for an object the members that may differ.
	keys map[*tree.Node][]string
	// texts has for a scalar what it is to read as.
	texts map[tree.Span]string
}

// explain reports whether two values differ in nothing else.
func (c changes) explain(was, is *tree.Node) bool {
	if text, rewritten := c.texts[was.Span]; rewritten && was.Scalar() {
		return is.Is(tree.String) && is.Key == was.Key && is.Text == text
	}
	before, after := was.Items, is.Items
	if keys := c.keys[was]; keys != nil {
		mayDiffer := func(n *tree.Node) bool { return slices.Contains(keys, n.Key) }
		before = slices.DeleteFunc(slices.Clone(before), mayDiffer)
		after = slices.DeleteFunc(slices.Clone(after), mayDiffer)
	}
	return was.Kind == is.Kind && was.Key == is.Key && was.Text == is.Text && slices.EqualFunc(before, after, c.explain)
}
