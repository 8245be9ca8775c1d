package export

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/doorman/doorman/internal/file/jsonedit"
	"github.com/doorman/doorman/internal/file/textfile"
)

// settings is a client's JSON file, in which values are named by JSON pointer.
type settings struct {
	*jsonedit.Document
	// refusal is the first value that doorman cannot write to.
	refusal error
}

func openSettings(text []byte) *settings {
	newline := textfile.Newline(text)
	if jsonedit.Blank(text) {
		text = bytes.TrimLeft(slices.Concat(text, []byte(newline+"{}")), "\r\n")
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = slices.Concat(text, []byte(newline))
	}
	s := &settings{Document: jsonedit.Open(text)}
	s.Spread = true
	if top := s.Find(""); top == nil || top.Value.Kind() != '{' {
		s.refusal = errors.New("it is not a JSON object")
	}
	return s
}

func (s *settings) text() ([]byte, error) { return []byte(s.Text()), cmp.Or(s.refusal, s.Err()) }

func (s *settings) refuseShape(pointer string) {
	name := strings.ReplaceAll(strings.TrimPrefix(pointer, "/"), "/", ".")
	s.refusal = cmp.Or(s.refusal, s.Err(), fmt.Errorf("its %s is not in the shape that doorman writes", name))
}

// get decodes the value at a pointer, if there is one.
func (s *settings) get(pointer string, into any) {
	if found := s.Find(pointer); found != nil && jsonedit.Decode(found, into) != nil {
		s.refuseShape(pointer)
	}
}

func (s *settings) set(pointer string, value any) {
	parent, name := jsonedit.Split(pointer)
	s.setAll(parent, jsonedit.Member{Name: name, Value: value})
}

// setAll sets members of an object, which it creates if need be.
func (s *settings) setAll(pointer string, members ...jsonedit.Member) {
	if len(members) > 0 && s.ensure(pointer, '{', struct{}{}) {
		s.Set(pointer, members...)
	}
}

// add appends items to a list, which it creates if need be.
func (s *settings) add(pointer string, items ...jsonedit.Member) {
	if s.ensure(pointer, '[', []any{}) {
		s.Add(pointer, items...)
	}
}

// ensure writes empty where there is no value, and reports whether the value is of the kind.
func (s *settings) ensure(pointer string, kind hujson.Kind, empty any) bool {
	if pointer != "" && s.Find(pointer) == nil {
		s.set(pointer, empty)
	}
	if found := s.Find(pointer); found == nil || found.Value.Kind() != kind {
		s.refuseShape(pointer)
	}
	return s.refusal == nil
}
