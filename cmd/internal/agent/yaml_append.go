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
	change := a.place(yamlText(text), body)
	inserted := strings.ReplaceAll(change.text, "\n", textfile.Newline(text))
	next := slices.Concat(text[:change.from], []byte(inserted), text[change.to:])
	if !a.onlyAdded(path, text, next) {
		return nil, fmt.Errorf("%s: cannot add to %q without rewriting the file; write that key as an indented block", path, a.key)
	}
	if bom := []byte("\ufeff"); bytes.HasPrefix(saved, bom) {
		next = append(bom, next...)
	}
	return next, nil
}

// splice replaces the bytes from one offset up to another with text.
type splice struct {
	from, to int
	text     string
}

func insertAt(offset int, text string) splice { return splice{from: offset, to: offset, text: text} }

// place works out where the items go, in the style that the key's value already has.
func (a addition) place(text yamlText, body ast.Node) splice {
	var pairs []*ast.MappingValueNode
	top, isMapping := body.(*ast.MappingNode)
	if isMapping {
		pairs = top.Values
	}
	i := slices.IndexFunc(pairs, func(pair *ast.MappingValueNode) bool { return pair.Key.GetToken().Value == a.key })
	if i < 0 {
		end := text.endOfBlock(len(text))
		return insertAt(end, text.lineEndFor(end)+a.asKey())
	}
	nextKey := len(text)
	if i+1 < len(pairs) {
		nextKey = text.startOfLine(pairs[i+1].Key.GetToken())
	}
	end := text.endOfBlock(nextKey)
	closer, column := layout(pairs[i].Value)
	hasItems := column > 0
	if closer != nil && (hasItems || top.IsFlowStyle) {
		return a.placeInBrackets(text, closer, hasItems)
	}
	if hasItems {
		return insertAt(end, text.lineEndFor(end)+a.block(strings.Repeat(" ", column-1)))
	}
	// The value is empty, as in "entries: [] # none yet". It makes way for a block, and the comment stays.
	start := min(text.startOfLine(pairs[i].Key.GetToken()), end)
	keyLines := strings.ReplaceAll(string(text[start:end]), "\r\n", "\n")
	keyLines = emptyValue().ReplaceAllString(keyLines, "$1")
	return splice{from: start, to: end, text: keyLines + text.lineEndFor(end) + a.block("  ")}
}

func (a addition) placeInBrackets(text yamlText, closer *token.Token, hasItems bool) splice {
	before := strings.TrimRight(string(text[:text.offset(closer)]), " \t\r\n")
	items := flow(a.items)
	if hasItems && !strings.HasSuffix(before, ",") {
		items = ", " + items
	}
	return insertAt(len(before), items)
}

// emptyValue finds [], {}, null or ~, and captures the key before it.
var emptyValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^([^#\n]*:)?[ \t]*(\[ *\]|\{ *\}|null|~)`)
})

// layout returns a collection's closing bracket, if it has one, and the column of its first item, if it has any.
func layout(value ast.Node) (closer *token.Token, column int) {
	switch value := value.(type) {
	case *ast.SequenceNode:
		closer = value.End
		if len(value.Values) > 0 {
			column = value.Start.Position.Column
		}
	case *ast.MappingNode:
		closer = value.End
		if len(value.Values) > 0 {
			column = value.Values[0].Key.GetToken().Position.Column
		}
	}
	return closer, column
}

// yamlText is the text of a YAML file, whose tokens know their lines and columns but not their byte offsets.
type yamlText string

func (s yamlText) startOfLine(t *token.Token) int {
	lines := strings.SplitAfterN(string(s), "\n", max(t.Position.Line, 1))
	return len(s) - len(lines[len(lines)-1])
}

func (s yamlText) offset(t *token.Token) int {
	at := s.startOfLine(t)
	for range t.Position.Column - 1 {
		_, size := utf8.DecodeRuneInString(string(s[at:]))
		at += size
	}
	return at
}

// endOfBlock returns where the content before next ends, which is the start of a key or the end of the file.
// It steps back over blank lines, an end marker, and the comments that head that key.
func (s yamlText) endOfBlock(next int) int {
	end := next
	for _, line := range slices.Backward(strings.SplitAfter(string(s[:next]), "\n")) {
		blank := strings.TrimSpace(line) == ""
		endMarker := strings.HasPrefix(line, "...")
		headsNextKey := next < len(s) && strings.HasPrefix(line, "#")
		if !blank && !endMarker && !headsNextKey {
			break
		}
		end -= len(line)
	}
	return end
}

// lineEndFor is what the text before end needs so that a new line can follow.
func (s yamlText) lineEndFor(end int) string {
	if end == 0 || s[end-1] == '\n' {
		return ""
	}
	return "\n"
}

// asKey writes the key with only the new items under it.
func (a addition) asKey() string { return a.key + ":\n" + a.block("  ") }

// block writes the items in YAML's indented style.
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

// flow writes fields in YAML's bracketed style, which is also JSON.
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
	hasEscapes := quoted != `"`+text+`"`
	if hasEscapes || token.IsNeedQuoted(text) {
		return quoted
	}
	// Other readers are stricter than our library, or take 2026-01-05 for a date and << for a merge.
	if strings.ContainsAny(text, ":#") || strings.ContainsAny(text[:1], "0123456789?=<") {
		return quoted
	}
	return text
}

// onlyAdded reports whether after reads back as before with the items added.
func (a addition) onlyAdded(path string, before, after []byte) bool {
	var old, got, want map[string]any
	readable := yamlfile.Decode(path, before, &old) == nil &&
		yamlfile.Decode(path, after, &got) == nil &&
		yamlfile.Decode(path, []byte(a.asKey()), &want) == nil
	if !readable {
		return false
	}
	for key, value := range old {
		if key != a.key {
			want[key] = value
		}
	}
	switch oldItems := old[a.key].(type) {
	case []any:
		newItems, _ := want[a.key].([]any)
		want[a.key] = slices.Concat(oldItems, newItems)
	case map[string]any:
		newItems, _ := want[a.key].(map[string]any)
		maps.Copy(oldItems, newItems)
		want[a.key] = oldItems
	default:
		if oldItems != nil {
			return false
		}
	}
	return reflect.DeepEqual(got, want)
}
