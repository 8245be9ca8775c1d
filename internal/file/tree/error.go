package tree

import (
	"fmt"

	"github.com/doorman/doorman/internal/file/textfile"
)

// Error is a fault in a document's syntax.
type Error struct {
	Line  int
	Cause string
	// TooManyValues is set when the fault is only the number of values.
	TooManyValues bool
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

func tooDeep(line int) *Error { return &Error{Line: line, Cause: textfile.ErrTooDeep.Error()} }

// maxValues bounds a tree, since a value takes two bytes to write and hundreds to hold and judge.
const maxValues = 500_000

func tooMany(line int) *Error {
	return &Error{Line: line, Cause: "it holds more than the limit of 500,000 values", TooManyValues: true}
}
