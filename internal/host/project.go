package host

import (
	"cmp"
	"fmt"
	"iter"
	"path/filepath"

	"github.com/doorman/doorman/internal/file/textfile"
)

// Project returns the project that the current folder belongs to: the nearest
// folder that holds a repository, a doorman.toml or a registry, else the
// current folder itself. The home folder never claims the folders below it.
func (m Machine) Project() string { return cmp.Or(m.projectRoot(), m.Cwd) }

// InProject reports whether Project found such a folder.
func (m Machine) InProject() bool { return m.projectRoot() != "" }

// CheckNotDeleted refuses the current folder once it is deleted, since a write there would bring it back.
func (m Machine) CheckNotDeleted(dir string) error {
	if dir == m.Cwd && !textfile.IsFolder(dir) {
		return fmt.Errorf("the current folder, %s, has been deleted; go to another one", m.Tilde(dir))
	}
	return nil
}

func (m Machine) projectRoot() string {
	for dir := range m.Upwards(m.Cwd) {
		isMarked := textfile.Exists(filepath.Join(dir, ".git")) || textfile.Exists(filepath.Join(dir, "doorman.toml"))
		if isMarked || HoldsRegistry(filepath.Join(dir, "registry")) {
			return dir
		}
	}
	return ""
}

// Upwards yields dir and the folders above it that could be a project, nearest first.
// It stops short of the home folder and the root, and skips doorman's own folder.
func (m Machine) Upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		state := m.State()
		for up := dir; up != m.Home && up != filepath.Dir(up); up = filepath.Dir(up) {
			if up != state && !yield(up) {
				return
			}
		}
	}
}
