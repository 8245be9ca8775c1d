package discovery

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/doorman/doorman/internal/file/textfile"
)

// Problem is why a file or folder could not be read in full. It never quotes content.
type Problem struct {
	Path  string `json:"path,omitzero"` // "" when Cause names it
	Line  int    `json:"line,omitzero"` // 0 when no one line is at fault
	Cause string `json:"cause"`
}

func (p Problem) Error() string {
	if p.Path == "" {
		return p.Cause
	}
	if p.Line == 0 {
		return p.Path + ": " + p.Cause
	}
	return fmt.Sprintf("%s:%d: %s", p.Path, p.Line, p.Cause)
}

// isMissing reports whether an error only says that a path is not there.
func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// causeOf returns an error's text without the path that a Problem already has.
func causeOf(err error) string {
	// Only files that a folder lists are opened, so one that is not there is a broken link.
	if errors.Is(err, fs.ErrNotExist) {
		return "it is a link to something that does not exist"
	}
	return textfile.Cause(err).Error()
}

// reportUnreadable tells report, if set, of a folder that is there but gave an error.
func reportUnreadable(report func(Problem), dir string, err error) {
	if report != nil && err != nil && !isMissing(err) {
		report(Problem{Path: dir, Cause: causeOf(err)})
	}
}
