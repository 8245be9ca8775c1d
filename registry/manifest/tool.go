package manifest

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Tool is one entry of a tools/list result. A Tool with only a Name can still be rated.
type Tool struct {
	Name string
	// JSON is the whole definition, compact and with sorted keys.
	JSON jsontext.Value
}

// NewTool puts one definition in canonical form. Its name is empty if it has none.
func NewTool(raw []byte) (Tool, error) {
	canonical, err := jsontext.AppendFormat(nil, wholeNumbers(raw), Lenient(), jsontext.ReorderRawObjects(true))
	if err != nil {
		return Tool{}, err
	}
	if tooDeep(canonical) {
		return Tool{}, fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)
	}
	var head struct {
		Name jsontext.Value `json:"name"`
	}
	t := Tool{JSON: canonical}
	if json.Unmarshal(canonical, &head, Lenient()) == nil {
		t.Name = stringOf(head.Name)
	}
	return t, nil
}

// wholeNumbers writes 1.0 as 1, since JSON libraries differ in that. Going through a float would round big numbers.
func wholeNumbers(raw []byte) []byte {
	if !bytes.Contains(raw, []byte(".0")) {
		return raw
	}
	var out []byte
	copied := 0
	dec := jsontext.NewDecoder(bytes.NewBuffer(raw), Lenient())
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return append(out, raw[copied:]...)
		}
		if token.Kind() != '0' {
			continue
		}
		if _, fraction, ok := strings.Cut(token.String(), "."); ok && strings.Trim(fraction, "0") == "" {
			end := int(dec.InputOffset())
			point := end - len(fraction) - 1
			out = append(out, raw[copied:point]...)
			copied = end
		}
	}
}

func tooDeep(valid []byte) bool {
	if bytes.Count(valid, []byte("{"))+bytes.Count(valid, []byte("[")) <= MaxDepth {
		return false
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(valid), Lenient())
	for dec.StackDepth() <= MaxDepth {
		if _, err := dec.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// stringOf returns a JSON string's content, and "" for any other value.
func stringOf(v jsontext.Value) string {
	if v.Kind() != '"' {
		return ""
	}
	s, _ := jsontext.AppendUnquote(nil, v)
	return string(s)
}

// Digest identifies this exact definition, as "sha256:" and hex.
func (t Tool) Digest() string { return digest(t.JSON) }
