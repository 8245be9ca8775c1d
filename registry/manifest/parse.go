package manifest

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/file/textfile"
)

// ErrNoTools refuses JSON that is not a tool list, which must never pass for an empty one.
var ErrNoTools = errors.New(`no tool list found: expected {"tools": [...]}, a JSON-RPC reply that holds one, or an array of tools`)

// Parse reads UTF-8 text that holds a tools/list result, a JSON-RPC reply with
// such a result, or a bare array of tools.
func Parse(data []byte) (Manifest, error) {
	var list jsontext.Value
	if err := json.Unmarshal(data, &list, Lenient()); err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			line := textfile.Line(data, int(syntax.ByteOffset))
			return Manifest{}, fmt.Errorf("line %d: not valid JSON: %w", line, syntax.Err)
		}
		return Manifest{}, err
	}
	if list.Kind() == '{' {
		var saved struct {
			Tools  jsontext.Value `json:"tools"`
			Result struct {
				Tools jsontext.Value `json:"tools"`
			} `json:"result"`
		}
		if json.Unmarshal(list, &saved, Lenient()) != nil {
			return Manifest{}, ErrNoTools
		}
		list = saved.Tools
		if list == nil {
			list = saved.Result.Tools
		}
	}
	var entries Entries
	if list.Kind() != '[' || json.Unmarshal(list, &entries, Lenient()) != nil {
		return Manifest{}, ErrNoTools
	}
	for i, entry := range entries {
		if entry.Kind() != '{' {
			return Manifest{}, fmt.Errorf("tool %d is not a JSON object", i+1)
		}
	}
	return New(entries)
}

// Entries is a raw JSON array that is kept only to one entry past MaxTools,
// which is enough to refuse it: millions of tiny entries would take gigabytes.
type Entries []jsontext.Value

// UnmarshalJSONFrom reads an array, or null for none.
func (e *Entries) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '[' {
		return json.UnmarshalDecode(in, (*[]jsontext.Value)(e))
	}
	*e = Entries{}
	if _, err := in.ReadToken(); err != nil {
		return err
	}
	for in.PeekKind() != ']' {
		entry, err := in.ReadValue()
		if err != nil {
			return err
		}
		if len(*e) <= MaxTools {
			*e = append(*e, entry.Clone())
		}
	}
	_, err := in.ReadToken()
	return err
}
