package riskmap

import (
	"os"
	"path/filepath"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// Root is the folder that SARIF and fingerprints take paths from: the
// repository that is scanned, else the current folder, else the first path.
func Root(m host.Machine, paths []string) string {
	start := m.Cwd
	if len(paths) > 0 {
		start = m.Abs(paths[0])
		if info, err := os.Stat(start); err == nil && !info.IsDir() {
			start = filepath.Dir(start)
		}
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if textfile.Exists(filepath.Join(dir, ".git")) {
			return dir
		}
	}
	if _, below := host.Within(m.Cwd, start); below {
		return m.Cwd
	}
	return start
}
