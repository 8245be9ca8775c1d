package discovery

import (
	"io/fs"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// FromBytes reads one config that no client owns, recognising it by its content.
// It opens no file; the path is only where the config is said to be.
func FromBytes(m host.Machine, path string, saved []byte) Inventory {
	s := newScan(&reader{m: m, read: func(wanted string) ([]byte, error) {
		if wanted != path {
			return nil, fs.ErrNotExist
		}
		return textfile.Decode(saved)
	}})
	s.disk, s.exists = nil, func(string) bool { return false }
	s.add([]source{s.guess(path)})
	return s.finish()
}
