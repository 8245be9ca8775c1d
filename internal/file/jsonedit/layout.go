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
	inside, blank := d.Inside(container)
	whole, fresh := d.Inside(&d.root)
	broken := strings.Contains(inside, "\n")
	l, step, outer := layout{colon: ":", newline: d.newline()}, d.step(), d.indentAt(container.StartOffset)
	indent := outer + step
	switch siblings := Items(container); {
	case d.Spread:
		outer = strings.Repeat(step, strings.Count(pointer, "/"))
		indent, l.closing = outer+step, l.newline+outer
	case broken && len(siblings) > 0:
		indent = d.indentAt(siblings[len(siblings)-1].Start.StartOffset)
	case broken:
	case blank && (fresh || strings.Contains(whole, "\n")):
		l.closing = l.newline + outer + inside
	default:
		return l
	}
	l.lead, l.colon, l.options = l.newline+indent, ": ", []json.Options{jsontext.WithIndentPrefix(indent), jsontext.WithIndent(step)}
	return l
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
