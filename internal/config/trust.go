package config

import (
	"errors"
	"io/fs"
	"os"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// trustRecord is the file whose presence says that the user trusts a project.
// One file a project needs neither a lock nor parsing on the gate's path.
func trustRecord(m host.Machine, project string) (record, resolved string) {
	resolved = textfile.Resolved(project)
	return m.StateFor("trusted", resolved), resolved
}

// Trusted reports whether the user has trusted exactly this project folder, or the one that it is a git worktree of.
func Trusted(m host.Machine, project string) bool {
	if hasRecord(m, project) {
		return true
	}
	main, linked := m.InMainCheckout(project)
	return linked && hasRecord(m, main)
}

func hasRecord(m host.Machine, project string) bool {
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
