package tree

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/doorman/doorman/internal/file/textfile"
)

// TOML parses TOML.
func TOML(text []byte) (*Node, *Error) {
	// The outline comes first: it enforces the limits that the library lacks.
	o := outliner{text: text, line: 1, root: &outline{line: 1}}
	if o.document(); o.err != nil {
		return nil, o.err
	}
	var table map[string]any
	if err := toml.Unmarshal(text, &table); err != nil {
		fault, _ := errors.AsType[toml.ParseError](err)
		return nil, &Error{Line: fault.Position.Line, Cause: "not valid TOML: " + tomlCause(fault.Message)}
	}
	return fromTOML(table, o.root), nil
}

// tomlCause stands in for the library's message, which quotes the text.
func tomlCause(message string) string {
	switch {
	case strings.Contains(message, "already"):
		return "a key or table is defined twice"
	case strings.Contains(message, "escape") || strings.Contains(message, "hexadecimal digits"):
		return "a string has a stray backslash; put a Windows path in single quotes"
	case strings.Contains(message, "cannot contain newlines") || strings.Contains(message, "unexpected EOF"):
		return "a quote or bracket is never closed"
	case strings.Contains(message, "expected value"):
		return "expected a value; text needs quotes"
	case strings.Contains(message, "UTF-") || strings.Contains(message, "NULL"):
		return "it is not UTF-8 text; save it as UTF-8"
	}
	return "expected key = value or a [table]; check the quotes, commas and brackets"
}

func fromTOML(value any, at *outline) *Node {
	n := &Node{Line: at.line}
	add := func(name string, item any) *Node {
		child := fromTOML(item, at.child(name, at.line))
		n.Items = append(n.Items, child)
		return child
	}
	switch value := value.(type) {
	case map[string]any:
		n.Kind = Object
		for key, item := range value {
			add(key, item).Key = key
		}
		slices.SortFunc(n.Items, func(a, b *Node) int { return cmp.Or(a.Line-b.Line, strings.Compare(a.Key, b.Key)) })
	case []map[string]any:
		n.Kind = Array
		for i, item := range value {
			add(strconv.Itoa(i), item)
		}
	case []any:
		n.Kind = Array
		for i, item := range value {
			add(strconv.Itoa(i), item)
		}
	case string:
		n.Kind, n.Text = String, value
	case bool:
		n.Kind, n.Text = Bool, strconv.FormatBool(value)
	default:
		n.Kind, n.Text = Number, fmt.Sprint(value)
	}
	return n
}

// An outline holds the line of each key and element, which the library does not give out.
type outline struct {
	line, depth int
	// path is the length of its dotted name.
	path     int
	children map[string]*outline
	// latest is the last table of an [[array]], which later headers refer to.
	latest *outline
}

func (o *outline) child(name string, line int) *outline {
	if o.children == nil {
		o.children = map[string]*outline{}
	}
	if o.children[name] == nil {
		o.children[name] = &outline{line: line, depth: o.depth + 1, path: o.path + len(name) + 1}
	}
	return o.children[name]
}

// An outliner is right about valid TOML, and merely ends on anything else.
type outliner struct {
	text []byte
	line int
	root *outline
	err  *Error
	// values counts keys and elements, and paths sums their full names, which the library spells out.
	values, paths int
}

func (o *outliner) document() {
	for table := o.root; o.more(); {
		switch {
		case o.take("[["):
			array := o.key(o.root, true)
			table = o.descend(array, strconv.Itoa(len(array.children)))
			array.latest = table
			o.take("]]")
		case o.take("["):
			table = o.key(o.root, false)
			o.take("]")
		default:
			o.assignment(table)
		}
	}
}

func (o *outliner) descend(parent *outline, name string) *outline {
	o.values, o.paths = o.values+1, o.paths+parent.path
	switch {
	case o.err != nil:
	case parent.depth >= textfile.MaxDepth:
		o.err, o.text = tooDeep(o.line), nil
	case o.values > maxValues:
		o.err, o.text = tooMany(o.line), nil
	case o.paths > textfile.MaxPaths:
		o.err, o.text = &Error{Line: o.line, Cause: textfile.ErrLongPaths.Error()}, nil
	}
	return parent.child(name, o.line)
}

func (o *outliner) advance(n int) string {
	passed := o.text[:min(n, len(o.text))]
	o.line += bytes.Count(passed, []byte{'\n'})
	o.text = o.text[len(passed):]
	return string(passed)
}

// until returns the length of the text before any of stops, and at least 1 so that the outliner moves on.
func (o *outliner) until(stops string) int {
	if n := bytes.IndexAny(o.text, stops); n >= 0 {
		return max(n, 1)
	}
	return len(o.text)
}

// more steps over white space and comments, and reports whether text remains.
func (o *outliner) more() bool {
	for {
		o.advance(len(o.text) - len(bytes.TrimLeft(o.text, " \t\r\n")))
		if len(o.text) == 0 || o.text[0] != '#' {
			return len(o.text) > 0
		}
		o.advance(o.until("\n"))
	}
}

func (o *outliner) take(token string) bool {
	found := o.more() && bytes.HasPrefix(o.text, []byte(token))
	if found {
		o.advance(len(token))
	}
	return found
}

func (o *outliner) key(at *outline, wholeArray bool) *outline {
	for o.more() {
		name := o.scalar(" \t\r\n.=[]{},")
		if plain, err := strconv.Unquote(name); err == nil {
			name = plain
		}
		at = o.descend(at, strings.Trim(name, "'"))
		dotted := o.take(".")
		if dotted || !wholeArray {
			at = cmp.Or(at.latest, at)
		}
		if !dotted {
			break
		}
	}
	return at
}

func (o *outliner) assignment(table *outline) {
	if at := o.key(table, false); o.take("=") {
		o.value(at)
	}
}

func (o *outliner) value(at *outline) {
	switch {
	case o.take("["):
		for i := 0; !o.take("]") && o.more(); i++ {
			o.value(o.descend(at, strconv.Itoa(i)))
			o.take(",")
		}
	case o.take("{"):
		for !o.take("}") && o.more() {
			o.assignment(at)
			o.take(",")
		}
	case o.more():
		o.scalar("\n#,]}")
	}
}

// scalar passes a string of any of the four kinds, or bare text up to one of stops.
func (o *outliner) scalar(stops string) string {
	quote := o.text[:1]
	if quote[0] != '"' && quote[0] != '\'' {
		return o.advance(o.until(stops))
	}
	if triple := bytes.Repeat(quote, 3); bytes.HasPrefix(o.text, triple) {
		quote = triple
	}
	end := len(quote)
	for ; end < len(o.text) && !bytes.HasPrefix(o.text[end:], quote); end++ {
		if o.text[end] == '\\' && quote[0] == '"' {
			end++
		}
	}
	// A multi-line string may end in quotes of its own.
	for end += len(quote); len(quote) == 3 && end < len(o.text) && o.text[end] == quote[0]; {
		end++
	}
	return o.advance(end)
}
