package proxy

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/registry/manifest"
)

// Why a message cannot be judged. Each is one that two programs could read differently.
var (
	errNotJSON   = errors.New("it is not one JSON-RPC message on one line")
	errAmbiguous = errors.New("a key appears twice, or in another case, so that programs could read it differently")
	errTooLarge  = errors.New("it is larger than the limit of 32 MiB")
)

// message is the parts of a JSON-RPC message that the proxy looks at. They are slices of its line.
type message struct {
	method             string
	id, params, result jsontext.Value
}

func (m message) isRequest() bool { return m.method != "" && m.id != nil }

func (m message) isCall() bool { return strings.EqualFold(m.method, "tools/call") }

// split returns a line's messages, which are one unless it is a batch.
func split(text []byte) (messages []jsontext.Value, batch bool, err error) {
	text = bytes.Trim(text, " \t\r\n")
	// Some line readers also break at a carriage return, and would find other messages.
	if bytes.IndexByte(text, '\r') >= 0 {
		return nil, false, errNotJSON
	}
	if jsontext.Value(text).Kind() != '[' {
		return []jsontext.Value{text}, false, nil
	}
	messages, err = elements(text)
	return messages, true, err
}

func parseMessage(raw jsontext.Value) (message, error) {
	values, err := members(raw, "id", "method", "params", "result")
	m := message{id: values[0], params: values[2], result: values[3]}
	if err == nil && values[1] != nil {
		m.method, err = stringOf(values[1])
	}
	return m, err
}

// parseCall reads the params of tools/call.
func parseCall(params jsontext.Value) (tool string, arguments jsontext.Value, err error) {
	values, err := members(params, "name", "arguments")
	if err != nil {
		return "", nil, err
	}
	tool, err = stringOf(values[0])
	if err != nil || tool == "" {
		return "", nil, errNotJSON
	}
	return tool, values[1], nil
}

// withoutMeta blanks a request's _meta, whose progress token differs each time that the same request is made.
func withoutMeta(params jsontext.Value) jsontext.Value {
	values, err := members(params, "_meta")
	if err != nil || values[0] == nil {
		return params
	}
	return replaced(params, values[0], []byte("{}"))
}

func stringOf(value jsontext.Value) (string, error) {
	var text string
	if json.Unmarshal(value, &text, manifest.Lenient()) != nil {
		return "", errNotJSON
	}
	return text, nil
}

// members returns the values of an object's named members, as far as it could read them.
func members(object jsontext.Value, names ...string) ([]jsontext.Value, error) {
	values := make([]jsontext.Value, len(names))
	var ambiguous error
	err := each(object, '{', func(name string, value jsontext.Value) {
		i := slices.IndexFunc(names, func(want string) bool { return strings.EqualFold(want, name) })
		if i >= 0 && (values[i] != nil || names[i] != name) {
			ambiguous = errAmbiguous
		} else if i >= 0 {
			values[i] = value
		}
	})
	if err != nil {
		return values, err
	}
	return values, ambiguous
}

func elements(array jsontext.Value) ([]jsontext.Value, error) {
	var values []jsontext.Value
	err := each(array, '[', func(_ string, value jsontext.Value) { values = append(values, value) })
	return values, err
}

// each visits the values in an object or an array, as slices of it.
func each(container jsontext.Value, kind jsontext.Kind, visit func(name string, value jsontext.Value)) error {
	in := jsontext.NewDecoder(bytes.NewBuffer(container), manifest.Lenient())
	if open, err := in.ReadToken(); err != nil || open.Kind() != kind {
		return errNotJSON
	}
	for in.PeekKind() != '}' && in.PeekKind() != ']' {
		var name string
		if kind == '{' {
			token, err := in.ReadToken()
			if err != nil {
				return errNotJSON
			}
			name = token.String()
		}
		value, err := in.ReadValue()
		if err != nil {
			return errNotJSON
		}
		end := int(in.InputOffset())
		visit(name, container[end-len(value):end])
	}
	if _, err := in.ReadToken(); err != nil {
		return errNotJSON
	}
	if _, err := in.ReadToken(); !errors.Is(err, io.EOF) {
		return errNotJSON
	}
	return nil
}

// replaced returns whole with another value in the place of part, which is a slice of it.
func replaced(whole, part, with []byte) []byte {
	// Both end at the same place in memory, so their capacities differ by the offset of part.
	from := cap(whole) - cap(part)
	return slices.Concat(whole[:from], with, whole[from+len(part):])
}

func array(values []jsontext.Value) jsontext.Value {
	joined := jsontext.Value{'['}
	for i, value := range values {
		if i > 0 {
			joined = append(joined, ',')
		}
		joined = append(joined, value...)
	}
	return append(joined, ']')
}

// join undoes split. No messages make no line.
func join(messages []jsontext.Value, batch bool) []byte {
	switch {
	case len(messages) == 0:
		return nil
	case batch:
		return append(array(messages), '\n')
	}
	return append(slices.Clip(messages[0]), '\n')
}

// idOf finds the id at either end of an oversized line, so that whoever waits for it can be answered.
func idOf(l line) jsontext.Value {
	if values, _ := members(l.text, "id"); values[0] != nil {
		return values[0]
	}
	// From a top-level key on, the end of an object reads as an object.
	at := max(bytes.LastIndex(l.tail, []byte(`"id"`)), 0)
	if values, err := members(slices.Concat([]byte("{"), l.tail[at:]), "id"); err == nil {
		return values[0]
	}
	return nil
}
