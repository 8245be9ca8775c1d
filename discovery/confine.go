package discovery

import (
	"errors"
	"path/filepath"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

var errEscapes = errors.New("it is a link that leads outside the folders that may be read")

// confinedReader also guards the files that only add detail to a config, such as .npmrc.
func (s *scan) confinedReader(m host.Machine) *reader {
	return &reader{m: m, read: func(path string) ([]byte, error) {
		if s.refuseEscape(path) {
			return nil, errEscapes
		}
		return textfile.Read(path)
	}}
}

// refuseEscape lists the link by which a path escapes as unreadable, if there is one.
func (s *scan) refuseEscape(path string) (refused bool) {
	if s.escapes == nil || !s.escapes(path) {
		return false
	}
	s.noteUnreadable(Escape(path, s.escapes))
	return true
}

// Escape is the problem with a path that escapes. It names the link, and nothing behind it.
func Escape(path string, escapes func(path string) bool) Problem {
	for escapes(filepath.Dir(path)) {
		path = filepath.Dir(path)
	}
	return Problem{Path: path, Cause: errEscapes.Error()}
}
