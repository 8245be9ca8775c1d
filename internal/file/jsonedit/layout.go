package jsonedit

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/file/textfile"
)

// layout is how new items are written in one container.
type layout struct {
	// lead goes before each item, and colon after a member's name.
	lead, colon string
	// closing replaces the whitespace before the closing bracket, unless it is "".
	closing string
	newline string
	options []json.Options
}

func (d *Document) layoutIn(pointer string) layout {
	container := d.Find(pointer)
	siblings := Items(container)
	inside, empty := d.Inside(container)
	whole, documentEmpty := d.Inside(&d.root)
	multiline := strings.Contains(inside, "\n")
	step := d.step()
	outer := d.indentAt(container.StartOffset)
	switch {
	case d.Spread:
		outer = strings.Repeat(step, strings.Count(pointer, "/"))
		return d.itemPerLine(outer+step, d.newline()+outer)
	case multiline && len(siblings) > 0:
		last := siblings[len(siblings)-1]
		return d.itemPerLine(d.indentAt(last.Start.StartOffset), "")
	case multiline:
		return d.itemPerLine(outer+step, "")
	case empty && (documentEmpty || strings.Contains(whole, "\n")):
		return d.itemPerLine(outer+step, d.newline()+outer+inside)
	}
	return layout{colon: ":", newline: d.newline()}
}

// itemPerLine is the layout that gives each item a line of its own.
func (d *Document) itemPerLine(indent, closing string) layout {
	newline := d.newline()
	return layout{
		lead:    newline + indent,
		colon:   ": ",
		closing: closing,
		newline: newline,
		options: []json.Options{jsontext.WithIndentPrefix(indent), jsontext.WithIndent(d.step())},
	}
}

func (d *Document) encode(l layout, value any) string {
	text, err := json.Marshal(value, l.options...)
	d.err = cmp.Or(d.err, err)
	return strings.ReplaceAll(string(text), "\n", l.newline)
}

func (d *Document) newline() string { return textfile.Newline([]byte(d.text)) }

// indentAt returns the indentation of the line that holds an offset.
func (d *Document) indentAt(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// step is the text's own unit of indentation.
func (d *Document) step() string {
	if members := Items(&d.root); len(members) > 0 {
		if indent := d.indentAt(members[0].Start.StartOffset); indent != "" {
			return indent
		}
	}
	return "  "
}
