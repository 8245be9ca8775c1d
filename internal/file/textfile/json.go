package textfile

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JSONLine returns the line of text at which decoding it failed with err, or 0 if err names no place.
func JSONLine(text []byte, err error) int {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return Line(text, int(syntax.ByteOffset))
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return Line(text, int(wrong.ByteOffset))
	}
	return 0
}

// JSONCause words a decoding error for the person who has to repair the file.
// It may quote a key or a stray character, but no value.
func JSONCause(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("not valid JSON: it ends too soon, as if half-written")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("the key %q appears twice", syntax.JSONPointer.LastToken())
		}
		return fmt.Errorf("not valid JSON: %w", syntax.Err)
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("%q holds the wrong kind of value", wrong.JSONPointer)
	}
	return err
}
