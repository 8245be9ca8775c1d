package jsonedit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Member is a value to write. In an array its name is ignored.
type Member struct {
	Name  string
	Value any
}

// Begin gives a blank document its top-level object.
func (d *Document) Begin() {
	object := "{}" + d.newline()
	if endsInComment(d.text) {
		object = d.newline() + object
	}
	d.splice(len(d.text), len(d.text), object)
}

// End undoes Begin.
func (d *Document) End() {
	after := strings.TrimPrefix(d.text[d.root.EndOffset:], d.newline())
	d.text = d.text[:d.root.StartOffset] + after
	d.root = hujson.Value{}
}

// Add appends members to the object or array at pointer.
func (d *Document) Add(pointer string, members ...Member) {
	container := d.Find(pointer)
	if container == nil || len(members) == 0 {
		return
	}
	if kind := container.Value.Kind(); kind != '{' && kind != '[' {
		d.err = errors.New("a value that should be an object or a list is neither")
		return
	}
	l := d.layoutIn(pointer)
	written := make([]string, len(members))
	for i, m := range members {
		written[i] = l.lead
		if container.Value.Kind() == '{' {
			written[i] += string(hujson.String(m.Name)) + l.colon
		}
		written[i] += d.encode(l, m.Value)
	}
	text := strings.Join(written, ",")

	// They go after any closing comments, which belong to what is already there.
	inside, _ := d.Inside(container)
	from := container.StartOffset + 1 + len(strings.TrimRight(inside, whitespace))
	closing := cmp.Or(l.closing, d.text[from:container.EndOffset-1])
	if siblings := Items(container); len(siblings) > 0 {
		previous := siblings[len(siblings)-1]
		if _, trailing := d.comma(previous); !trailing {
			comments := d.text[previous.Value.EndOffset:from]
			text = "," + comments + text
			from = previous.Value.EndOffset
		} else if !d.Spread {
			text += ","
		}
	}
	d.splice(from, container.EndOffset-1, text+closing)
}

// Set replaces the values of members of the object at pointer, and adds those that it lacks.
func (d *Document) Set(pointer string, members ...Member) {
	object := d.Find(pointer)
	if object == nil {
		return
	}
	values := map[string]any{}
	for _, m := range members {
		values[m.Name] = m.Value
	}
	var text strings.Builder
	l := d.layoutIn(pointer)
	done := 0
	present := map[string]bool{}
	for _, it := range Items(object) {
		if present[it.Name] { // a client reads the last, and Find the first
			d.err = cmp.Or(d.err, fmt.Errorf("it has the key %q twice", it.Name))
		}
		present[it.Name] = true
		if value, ok := values[it.Name]; ok {
			text.WriteString(d.text[done:it.Value.StartOffset] + d.encode(l, value))
			done = it.Value.EndOffset
		}
	}
	if done > 0 {
		d.splice(0, done, text.String())
	}
	missing := slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return present[m.Name] })
	d.Add(pointer, missing...)
}

// Refill replaces the text between a container's brackets.
func (d *Document) Refill(container *hujson.Value, text string) {
	d.splice(container.StartOffset+1, container.EndOffset-1, text)
}

// Remove takes out an element or a member with its comma, and leaves the comments around it.
func (d *Document) Remove(pointer string) {
	parent, name := Split(pointer)
	siblings := Items(d.Find(parent))
	i := slices.IndexFunc(siblings, func(it Item) bool { return it.Name == name })
	if i < 0 {
		return
	}
	it := siblings[i]
	// The text from..to goes, and the comments in it are kept.
	commentsBefore := strings.TrimRight(string(it.Start.BeforeExtra), whitespace)
	from := it.Start.StartOffset - len(it.Start.BeforeExtra) + len(commentsBefore)
	to := it.Value.EndOffset
	kept := ""
	comma, hasComma := d.comma(it)
	if hasComma {
		to = comma + 1
		kept = strings.TrimLeft(string(it.Value.AfterExtra), whitespace)
	}
	// What follows must not end up inside a comment.
	next := strings.TrimLeft(kept+d.text[to:], " \t\r")
	if endsInComment(commentsBefore) && !strings.HasPrefix(next, "\n") {
		from = it.Start.StartOffset
	}
	// A last item takes the comma before it along.
	if !hasComma && i > 0 {
		previousComma, _ := d.comma(siblings[i-1])
		kept = d.text[previousComma+1 : from]
		from = previousComma
	}
	d.splice(from, to, kept)
}

// comma returns the offset of the comma after an item, if it has one.
func (d *Document) comma(it Item) (int, bool) {
	at := it.Value.EndOffset + len(it.Value.AfterExtra)
	return at, d.text[at] == ','
}

// endsInComment reports whether whitespace and comments stop in the middle of a line comment.
func endsInComment(extra string) bool { return !hujson.Extra(extra).IsValid() }
