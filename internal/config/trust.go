package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// trustRecord is the file whose presence says that the user trusts a project.
// One file a project needs neither a lock nor parsing on the gate's path.
func trustRecord(m host.Machine, project string) (record, resolved string) {
	resolved, err := filepath.EvalSymlinks(project)
	if err != nil {
		resolved = project
	}
	return m.StateFor("trusted", resolved), resolved
}

// Trusted reports whether the user has trusted exactly this project folder.
func Trusted(m host.Machine, project string) bool {
	record, _ := trustRecord(m, project)
	_, err := os.Stat(record)
	return err == nil
}

// Trust lets a project's allows and settings count.
func Trust(m host.Machine, project string) error {
	record, resolved := trustRecord(m, project)
	return textfile.Write(record, []byte(resolved+"\n"), 0o600)
}

// Distrust undoes Trust.
func Distrust(m host.Machine, project string) error {
	record, _ := trustRecord(m, project)
	if err := os.Remove(record); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Files says which settings files apply in a project.
type Files struct {
	User    string // the user's own, if there is one
	Project string // the one given by --config, or a trusted project's
	Ignored string // an untrusted project's
}

// Find looks for the settings files. explicit is the value of --config.
func Find(m host.Machine, project, explicit string) Files {
	var files Files
	if user := m.State(FileName); textfile.Exists(user) {
		files.User = user
	}
	switch own := filepath.Join(project, FileName); {
	case explicit != "":
		files.Project = m.Abs(explicit)
	case own == files.User || !textfile.Exists(own):
	case Trusted(m, project):
		files.Project = own
	default:
		files.Ignored = own
	}
	if files.Project == files.User {
		files.Project = ""
	}
	return files
}

// Load reads the files that apply, the project's over the user's.
func (f Files) Load() (Config, error) {
	var paths []string
	for _, path := range []string{f.User, f.Project} {
		if path != "" {
			paths = append(paths, path)
		}
	}
	return Load(paths...)
}
