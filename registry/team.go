package registry

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/doorman/doorman/internal/host"
)

// TeamPointer is the file in TeamDir that names the copy in force. A pull writes a
// new copy beside the old and then replaces this file, so a reader, who looks
// here once, gets every file from the same copy.
const TeamPointer = "current"

// TeamDir holds the copies of the team's registry.
func TeamDir(m host.Machine) string { return m.State("team") }

// Team is the copy that `doorman pull` keeps. Until the first pull it is TeamDir itself.
func Team(m host.Machine) Location {
	name, _ := os.ReadFile(filepath.Join(TeamDir(m), TeamPointer))
	return Location{Dir: filepath.Join(TeamDir(m), string(name)), home: m.Home}
}

// Writable refuses the team's copy, which the next pull would overwrite.
func Writable(m host.Machine, at Location) error {
	if at == Team(m) {
		return errors.New("the team's registry changes only through its repository and `doorman pull`")
	}
	return nil
}
