package agent

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/file/textfile"
)

// encodeJSON returns a baseline or a fixture as it is saved.
func encodeJSON(v any) ([]byte, error) {
	data, err := json.Marshal(v, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return append(data, '\n'), err
}

// decodeJSON names the line of a fault, and quotes nothing.
func decodeJSON(path string, text []byte, v any, shape string) error {
	err := json.Unmarshal(text, v, jsontext.AllowInvalidUTF8(true))
	if at, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%s:%d: not valid JSON; it should hold %s", path, textfile.Line(text, int(at.ByteOffset)), shape)
	}
	if at, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("%s:%d: a value is of the wrong kind; it should hold %s", path, textfile.Line(text, int(at.ByteOffset)), shape)
	}
	return err
}
