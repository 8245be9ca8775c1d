package configedit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/tree"
)

// A Splice puts other text in the place of a span.
type Splice struct {
	tree.Span
	With string
}

func insertAt(offset int, text string) Splice {
	return Splice{tree.Span{Start: offset, End: offset}, text}
}
func cut(start, end int) Splice { return Splice{Span: tree.Span{Start: start, End: end}} }

// Source is a config's text, and the edits that every syntax needs.
type Source struct {
	Text    string
	syntax  clients.Syntax
	newline string
}

// spliced reports false if two splices overlap, as they do for entries that share a YAML anchor.
func (s Source) spliced(splices []Splice) (string, bool) {
	slices.SortStableFunc(splices, func(a, b Splice) int { return cmp.Compare(a.Start, b.Start) })
	var out strings.Builder
	done := 0
	for _, each := range splices {
		if each.Start < done || each.End < each.Start {
			return "", false
		}
		out.WriteString(s.Text[done:each.Start])
		out.WriteString(each.With)
		done = each.End
	}
	return out.String() + s.Text[done:], true
}

// IsYAML is also true of frontmatter.
func (s Source) IsYAML() bool { return s.syntax == clients.YAML || s.syntax == clients.Frontmatter }

// Written returns a value as the file spells it.
func (s Source) Written(n *tree.Node) string { return s.Text[n.Start:n.End] }

// IsBracketed tells a [list] or {table} from one that is laid out in lines.
func (s Source) IsBracketed(n *tree.Node) bool {
	return n.End > 0 && strings.ContainsRune("[{", rune(s.Text[n.Start]))
}

// lead returns what comes before an offset on its line.
func (s Source) lead(offset int) string {
	return s.Text[strings.LastIndexAny(s.Text[:offset], "\r\n")+1 : offset]
}

// endOfLine returns where the line that holds an offset ends, before its line break.
func (s Source) endOfLine(offset int) int {
	if n := strings.IndexAny(s.Text[offset:], "\r\n"); n >= 0 {
		return offset + n
	}
	return len(s.Text)
}

const space = " \t\r\n"

// beforeSpace and afterSpace step over the white space next to an offset.
func (s Source) beforeSpace(offset int) int { return len(strings.TrimRight(s.Text[:offset], space)) }
func (s Source) afterSpace(offset int) int {
	return len(s.Text) - len(strings.TrimLeft(s.Text[offset:], space))
}

// afterComma steps over a comma, if that is the next thing after an offset.
func (s Source) afterComma(offset int) int {
	if next := s.afterSpace(offset); strings.HasPrefix(s.Text[next:], ",") {
		return next + 1
	}
	return offset
}

// separator returns what goes between new items, so that they are laid out like the one at an offset.
func (s Source) separator(container *tree.Node, item int) string {
	// Asking for the lead would search all of a file that is one line, for each server.
	startsLine := strings.ContainsAny(s.Text[s.beforeSpace(item):item], "\r\n")
	switch {
	case !s.IsBracketed(container):
		return s.newline + s.lead(item)
	case startsLine:
		return "," + s.newline + s.lead(item)
	}
	return ", "
}

// Prepend puts items, as they are to be written, at the start of a list.
func (s Source) Prepend(list *tree.Node, items []string) Splice {
	if len(list.Items) == 0 {
		return insertAt(list.Start+len("["), strings.Join(items, ", "))
	}
	first := list.Items[0].Start
	separator := s.separator(list, first)
	return insertAt(first, strings.Join(items, separator)+separator)
}

// DropFirst undoes Prepend.
func (s Source) DropFirst(list *tree.Node, count int) Splice {
	first := list.Items[0].Start
	switch {
	case count < len(list.Items):
		return cut(first, list.Items[count].Start)
	case !s.IsBracketed(list):
		return Splice{tree.Span{Start: s.beforeSpace(list.Start), End: list.End}, " []"}
	}
	end := s.afterComma(list.Items[count-1].End)
	// A client that has written the file again has also spread the list over lines.
	if first > list.Start+len("[") {
		return cut(s.beforeSpace(first), s.afterSpace(end))
	}
	return cut(first, end)
}

// AddAfter gives an object a new member after one that it has, with a key in the same style.
func (s Source) AddAfter(object, member *tree.Node, key, value string) Splice {
	added := strings.Replace(s.Text[member.KeyStart:member.Start], member.Key, key, 1) + value
	if s.IsBracketed(object) {
		return insertAt(member.End, s.separator(object, member.KeyStart)+added)
	}
	// In TOML the lead may be the start of a dotted key. In YAML it may hold a list's dash.
	lead := s.lead(member.KeyStart)
	if s.IsYAML() {
		lead = strings.Repeat(" ", len(lead))
	}
	return insertAt(s.endOfLine(member.End), s.newline+lead+added)
}

// Remove undoes AddAfter, wherever the member has been moved since.
func (s Source) Remove(object, member *tree.Node) Splice {
	before := s.beforeSpace(member.KeyStart)
	isBracketed := s.IsBracketed(object)
	followsComma := strings.HasSuffix(s.Text[:before], ",")
	switch {
	case isBracketed && followsComma:
		return cut(before-len(","), member.End)
	case isBracketed || s.IsYAML() && strings.Contains(s.lead(member.KeyStart), "-"):
		return cut(member.KeyStart, s.afterSpace(s.afterComma(member.End)))
	}
	lineStart := member.KeyStart - len(s.lead(member.KeyStart))
	previousLine := strings.TrimSuffix(strings.TrimSuffix(s.Text[:lineStart], "\n"), "\r")
	return cut(len(previousLine), member.End)
}

// Quote writes a string as JSON does, which TOML and YAML read too.
func Quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted)
}

// QuoteAll is Quote for a list.
func QuoteAll(texts []string) []string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return quoted
}
