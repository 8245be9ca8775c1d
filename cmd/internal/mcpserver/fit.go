package mcpserver

import (
	"bytes"
	"math"
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/discovery/dossier"
	"github.com/doorman/doorman/internal/text/escape"
)

const (
	// budget is about 15,000 tokens of JSON. Claude Code refuses a result over 25,000.
	budget = 48_000
	// charactersPerItem ties the length of a text to that of a list, so that one number sizes an answer.
	charactersPerItem = 100
	// fewestMembers of an object are always kept, so that a record keeps its fields and only a large map is cut.
	fewestMembers = 40
	// mostCuts bounds the preface's own list.
	mostCuts = 20
	// pagedText is the one field that its tool has sized already.
	pagedText = "body"
)

// preface opens every answer.
type preface struct {
	Notice string `json:"notice" jsonschema:"whose words the result holds"`
	Cut    []cut  `json:"cut,omitempty" jsonschema:"the lists and texts that were shortened; absent when the result is whole"`
	More   string `json:"more,omitempty" jsonschema:"how to see what was cut"`
}

// cut counts the items of a list or the characters of a text, summed over the rows that have the field.
type cut struct {
	Field string `json:"field"`
	Shown int    `json:"shown"`
	Total int    `json:"total"`
}

func marshal(v any) (jsontext.Value, error) {
	return json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// fits reports whether a result is small enough to be sent whole.
func fits(result any) bool {
	whole, err := marshal(result)
	return err == nil && len(whole) <= budget
}

// fit returns a result as JSON after a preface. One that is over the budget
// keeps as much of the start of every list and text as there is room for.
func fit(result any, notice, more string) (jsontext.Value, error) {
	whole, err := marshal(result)
	if err != nil {
		return nil, err
	}
	top, err := readNode(jsontext.NewDecoder(bytes.NewBuffer(whole)))
	if err != nil {
		return nil, err
	}
	d := largestDraft(top)
	p := preface{Notice: notice, Cut: d.cuts[:min(len(d.cuts), mostCuts)]}
	if len(p.Cut) > 0 {
		p.More = more
	}
	head, err := marshal(p)
	if err != nil {
		return nil, err
	}
	// Two objects become one: {"notice":…} and {"servers":…} give {"notice":…,"servers":…}.
	return slices.Concat(head[:len(head)-1], []byte(","), d.json[1:]), nil
}

// largestDraft searches for the most items that each list may keep within the budget. It keeps at least one.
func largestDraft(top node) *draft {
	whole := newDraft(top, budget, budget)
	if !whole.full() {
		return whole
	}
	most := sort.Search(budget, func(i int) bool { return newDraft(top, i+1, budget).full() })
	return newDraft(top, max(most, 1), math.MaxInt)
}

// node is a JSON value that keeps the order of its members.
type node struct {
	kind jsontext.Kind
	// text is a string's content, or the spelling of a number or literal.
	text  string
	names []string
	items []node
}

func readNode(in *jsontext.Decoder) (node, error) {
	token, err := in.ReadToken()
	if err != nil {
		return node{}, err
	}
	n := node{kind: token.Kind()}
	if n.kind != '{' && n.kind != '[' {
		n.text = dossier.Visible(token.String())
		return n, nil
	}
	for in.PeekKind() != '}' && in.PeekKind() != ']' {
		item, err := readNode(in)
		if err != nil {
			return n, err
		}
		isName := n.kind == '{' && len(n.names) == len(n.items)
		if isName {
			n.names = append(n.names, item.text)
		} else {
			n.items = append(n.items, item)
		}
	}
	_, err = in.ReadToken()
	return n, err
}

// draft is a result with at most so many items in each list. It stops growing once it is over its room.
type draft struct {
	items, room int
	json        []byte
	cuts        []cut
}

func newDraft(top node, items, room int) *draft {
	d := &draft{items: items, room: room}
	d.write(top, "")
	return d
}

func (d *draft) full() bool { return len(d.json) > d.room }

// write appends a value. field is its path, such as servers[].findings.
func (d *draft) write(n node, field string) {
	switch n.kind {
	case '[':
		d.each(n, field, "[]", d.items, func(i int) { d.write(n.items[i], field+"[]") })
	case '{':
		d.each(n, field, "{}", max(d.items, fewestMembers), func(i int) {
			name := d.quote(n.names[i], field)
			d.json = append(d.json, ':')
			if field != "" {
				name = field + "." + name
			}
			d.write(n.items[i], name)
		})
	case '"':
		d.quote(n.text, field)
	default:
		d.json = append(d.json, n.text...)
	}
}

func (d *draft) each(n node, field, brackets string, limit int, write func(i int)) {
	d.noteCut(field, limit, len(n.items))
	d.json = append(d.json, brackets[0])
	for i := 0; i < min(limit, len(n.items)) && !d.full(); i++ {
		if i > 0 {
			d.json = append(d.json, ',')
		}
		write(i)
	}
	d.json = append(d.json, brackets[1])
}

func (d *draft) quote(text, field string) (shown string) {
	limit := d.items * charactersPerItem
	if len(text) > limit && field != pagedText {
		d.noteCut(field, limit, utf8.RuneCountInString(text))
		text = escape.Clip(text[:min(len(text), (limit+1)*utf8.UTFMax)], limit)
	}
	d.json, _ = jsontext.AppendQuote(d.json, text) // it fails only on invalid UTF-8, which marshal has replaced
	return text
}

func (d *draft) noteCut(field string, shown, total int) {
	if total <= shown {
		return
	}
	field = escape.Clip(field, charactersPerItem)
	i := slices.IndexFunc(d.cuts, func(c cut) bool { return c.Field == field })
	if i < 0 {
		i = len(d.cuts)
		d.cuts = append(d.cuts, cut{Field: field})
	}
	d.cuts[i].Shown += shown
	d.cuts[i].Total += total
}
