package configedit

import (
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/file/tree"
)

// Part is some of a value that has a place of its own in the config. Span is within the value's text.
type Part struct {
	Of discovery.Value
	tree.Span
}

// Reveal returns the part's exact text.
func (p Part) Reveal() string { return p.Of.Reveal()[p.Start:p.End] }

// Replaced returns the whole value with other text in the place of the part.
func (p Part) Replaced(with string) string {
	whole := p.Of.Reveal()
	return whole[:p.Start] + with + whole[p.End:]
}

// Rewrite returns an edit, still without Entry and Holds, that puts text with no quote or backslash in the place of a part.
// The rest of the value keeps its quotes and escapes where it can.
func (s Source) Rewrite(p Part, with string) Edit {
	edit := Edit{value: p.Of.At, text: p.Replaced(with)}
	written := s.Text[p.Of.At.Start:p.Of.At.End]
	isQuoted := strings.IndexAny(written, `"'`) == 0
	staysPlain := s.IsYAML() && !strings.ContainsAny(with, "{}")
	at := nthIndex(written, p.Reveal(), strings.Count(p.Of.Reveal()[:p.Start], p.Reveal()))
	if at < 0 || !isQuoted && !staysPlain {
		edit.Splices = []Splice{{Span: p.Of.At, With: Quote(edit.text)}}
		return edit
	}
	start := p.Of.At.Start + at
	edit.Splices = []Splice{{Span: tree.Span{Start: start, End: start + len(p.Reveal())}, With: with}}
	return edit
}

// nthIndex is strings.Index for the occurrence that n others come before.
func nthIndex(text, wanted string, n int) int {
	pieces := strings.SplitAfterN(text, wanted, n+2)
	if len(pieces) < n+2 {
		return -1
	}
	return len(text) - len(pieces[n+1]) - len(wanted)
}
