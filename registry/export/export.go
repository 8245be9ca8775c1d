// Package export writes the lists with which clients refuse to start a server.
//
// Those lists match exact text, where a registry matches identities. So an
// entry is exported as the URLs and command lines that it recorded, and each of
// those is first judged as the gate would judge it. What cannot be spelt
// without admitting more is left out, with a note.
package export

import (
	"fmt"
	"time"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// Input is what a list is made from.
type Input struct {
	Registries registry.Set
	Now        time.Time
	// Resolve returns the server that a command line starts in any folder, and the line with all redacted that is not known to be harmless.
	Resolve func(argv []string) (identity.Subject, []string)
}

// Format is one client's list.
type Format struct {
	Client string
	// TOML is set when its file is TOML and not JSON.
	TOML  bool
	write func(p *plan, existing []byte) ([]byte, error)
}

// Formats returns every format.
func Formats() []Format {
	return []Format{{"claude-code", false, claudeCode}, {"copilot", false, copilot}, {"codex", true, codex}, {"gemini", false, gemini}}
}

// Export returns the client's file with the list in it, and notes on what it
// cannot express. existing is the file's text so far: empty, or valid in its syntax.
func (f Format) Export(in Input, existing []byte) (text []byte, notes []string, err error) {
	p := newPlan(in)
	text, err = f.write(p, existing)
	return text, p.notes, err
}

func (p *plan) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}
