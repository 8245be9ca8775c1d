package builtin

// This file reads the raw JSON of a listing's entries: tools, prompts and resources.
// A server may send anything, so a value of the wrong kind counts as missing.

import (
	"bytes"
	"iter"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/registry/manifest"
)

type jsonObject = map[string]jsontext.Value

// members returns an object's members. Any other value has none.
func members(raw jsontext.Value) jsonObject {
	var object jsonObject
	_ = json.Unmarshal(raw, &object, manifest.Lenient())
	return object
}

// hasText reports whether v is a string that is not blank.
func hasText(v jsontext.Value) bool { return v.Kind() == '"' && len(bytes.Trim(v, `" `)) > 0 }

func nameOf(entry jsontext.Value) string {
	var parsed struct {
		Name any `json:"name"`
	}
	_ = json.Unmarshal(entry, &parsed, manifest.Lenient())
	name, _ := parsed.Name.(string)
	return name
}

// entryText is one key or string of an entry.
type entryText struct {
	text  string
	isKey bool
	// inInput is set within a tool's input schema or a prompt's arguments.
	inInput bool
	decoder *jsontext.Decoder
}

// path returns a path such as ".inputSchema.properties.id". It is valid only until the next text is read.
func (t entryText) path() string {
	return strings.ReplaceAll(string(t.decoder.StackPointer()), "/", ".")
}

// textsOf yields each key and string of an entry, at any depth and including repeated keys.
func textsOf(entry jsontext.Value) iter.Seq[entryText] {
	return func(yield func(entryText) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(entry), manifest.Lenient())
		inInput := false
		for {
			token, err := decoder.ReadToken()
			if err != nil {
				return
			}
			if token.Kind() != '"' {
				continue
			}
			text := token.String()
			isKey := justReadKey(decoder)
			if isKey && decoder.StackDepth() == 1 {
				inInput = text == "inputSchema" || text == "arguments"
			}
			if !yield(entryText{text: text, isKey: isKey, inInput: inInput, decoder: decoder}) {
				return
			}
		}
	}
}

// justReadKey relies on the tokens of an object alternating between keys and values.
func justReadKey(decoder *jsontext.Decoder) bool {
	kind, tokensRead := decoder.StackIndex(decoder.StackDepth())
	return kind == '{' && tokensRead%2 == 1
}
