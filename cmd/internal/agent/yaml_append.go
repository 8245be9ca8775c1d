package agent

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/yamlfile"
)

// field is a key and its value, which is a string or further fields.
type field struct {
	key, value string
	fields     []field
}

// addition is what goes under a top-level key of a YAML file: the items of a
// list, which have no key, or those of a mapping.
type addition struct {
	key   string
	items []field
}

// appendTo returns the file with the items added. It only inserts text, so
// comments, unknown keys and line ends stay, and it refuses a result that does
// not read back as the old content plus the items.
func (a addition) appendTo(path string, saved []byte) ([]byte, error) {
	text, err := textfile.Decode(saved)
	if err != nil {
		return nil, err
	}
	body, err := yamlfile.Parse(path, text)
	if err != nil {
		return nil, err
	}
	from, to, insert := a.place(source(text), body)
	insert = strings.ReplaceAll(insert, "\n", textfile.Newline(text))
	next := slices.Concat(text[:from], []byte(insert), text[to:])
	if !a.onlyAdded(path, text, next) {
		return nil, fmt.Errorf("%s: cannot add to %q without rewriting the file; write that key as an indented block", path, a.key)
	}
	if bom := []byte("\ufeff"); bytes.HasPrefix(saved, bom) {
		next = append(bom, next...)
	}
	return next, nil
}

// place says which bytes of text to replace, and with what.
func (a addition) place(text source, body ast.Node) (from, to int, insert string) {
	top, _ := body.(*ast.MappingNode)
	i := -1
	if top != nil {
		i = slices.IndexFunc(top.Values, func(pair *ast.MappingValueNode) bool { return pair.Key.GetToken().Value == a.key })
	}
	if i < 0 {
		to = text.endOfBlock(len(text))
		return to, to, text.lineEndFor(to) + a.key + ":\n" + a.block("  ")
	}
	if to = len(text); i+1 < len(top.Values) {
		to = text.startOfLine(top.Values[i+1].Key.GetToken())
	}
	to = text.endOfBlock(to)
	switch closer, column := layout(top.Values[i].Value); {
	case closer != nil && (column > 0 || top.IsFlowStyle):
		before := strings.TrimRight(string(text[:text.offset(closer)]), " \t\r\n")
		if column > 0 && !strings.HasSuffix(before, ",") {
			insert = ", "
		}
		return len(before), len(before), insert + flow(a.items)
	case column > 0:
		return to, to, text.lineEndFor(to) + a.block(strings.Repeat(" ", column-1))
	}
	from = min(text.startOfLine(top.Values[i].Key.GetToken()), to)
	key := emptyValue().ReplaceAllString(strings.ReplaceAll(string(text[from:to]), "\r\n", "\n"), "$1")
	return from, to, key + text.lineEndFor(to) + a.block("  ")
}

// emptyValue finds what must make way for a block.
var emptyValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^([^#\n]*:)?[ \t]*(\[ *\]|\{ *\}|null|~)`) })

// layout returns a collection's closing bracket, if it has one, and the column of its first item, if it has any.
func layout(value ast.Node) (closer *token.Token, column int) {
	switch value := value.(type) {
	case *ast.SequenceNode:
		if closer = value.End; len(value.Values) > 0 {
			column = value.Start.Position.Column
		}
	case *ast.MappingNode:
		if closer = value.End; len(value.Values) > 0 {
			column = value.Values[0].Key.GetToken().Position.Column
		}
	}
	return closer, column
}

// source is the text of a YAML file.
type source string

func (s source) startOfLine(t *token.Token) int {
	lines := strings.SplitAfterN(string(s), "\n", max(t.Position.Line, 1))
	return len(s) - len(lines[len(lines)-1])
}

func (s source) offset(t *token.Token) int {
	at := s.startOfLine(t)
	for range t.Position.Column - 1 {
		_, size := utf8.DecodeRuneInString(string(s[at:]))
		at += size
	}
	return at
}

// endOfBlock steps back over blank lines, an end marker, and the comments that head the key at next.
func (s source) endOfBlock(next int) int {
	end := next
	for _, line := range slices.Backward(strings.SplitAfter(string(s[:next]), "\n")) {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "...") && (next == len(s) || line[0] != '#') {
			break
		}
		end -= len(line)
	}
	return end
}

// lineEndFor is what the text before end needs so that a new line can follow.
func (s source) lineEndFor(end int) string {
	if end == 0 || s[end-1] == '\n' {
		return ""
	}
	return "\n"
}

func (a addition) block(indent string) string {
	var b strings.Builder
	for _, item := range a.items {
		lead := indent + "- "
		if item.key != "" {
			lead = indent + scalar(item.key) + ":\n" + indent + "  "
		}
		for _, f := range item.fields {
			fmt.Fprintf(&b, "%s%s: %s\n", lead, f.key, scalar(f.value))
			lead = indent + "  "
		}
	}
	return b.String()
}

func flow(fields []field) string {
	var parts []string
	for _, f := range fields {
		part := strconv.Quote(f.value)
		if f.fields != nil {
			part = "{" + flow(f.fields) + "}"
		}
		if f.key != "" {
			part = strconv.Quote(f.key) + ": " + part
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

// scalar quotes whatever any YAML reader might take for more than text. Go's escapes are YAML's too.
func scalar(text string) string {
	quoted := strconv.Quote(strings.ToValidUTF8(text, "\ufffd"))
	if quoted[1:len(quoted)-1] != text || token.IsNeedQuoted(text) || strings.ContainsAny(text, ":#") || strings.ContainsAny(text[:1], "0123456789?=<") {
		return quoted
	}
	return text
}

func (a addition) onlyAdded(path string, before, after []byte) bool {
	var want, got, added map[string]any
	if yamlfile.Decode(path, before, &want) != nil || yamlfile.Decode(path, after, &got) != nil ||
		yamlfile.Decode(path, []byte(a.key+":\n"+a.block("  ")), &added) != nil {
		return false
	}
	switch old := want[a.key].(type) {
	case nil:
	case []any:
		items, _ := added[a.key].([]any)
		added[a.key] = slices.Concat(old, items)
	case map[string]any:
		items, _ := added[a.key].(map[string]any)
		maps.Copy(old, items)
		added[a.key] = old
	default:
		return false
	}
	delete(want, a.key)
	maps.Copy(added, want)
	return reflect.DeepEqual(got, added)
}
