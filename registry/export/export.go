// Package export writes the lists with which clients refuse to start a server.
//
// Those lists match exact text, where a registry matches identities. So an
// entry is exported as the URLs and command lines that it recorded, and each of
// those is first judged as the gate would judge it. What cannot be written
// without admitting more is left out, with a note.
package export

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// Input is what a list is made from.
type Input struct {
	Registries registry.Set
	// Seen is the hard fails that this machine remembers, or nil.
	Seen *registry.Waiting
	Now  time.Time
	// Resolve returns the server that a command line starts in any folder, and the line as
	// a report shows it: each argument that is not known to be harmless is redacted.
	Resolve func(argv []string) (identity.Subject, []string)
}

// Format is one client's list.
type Format struct {
	Client string
	// isTOML is set when its file is TOML and not JSON.
	isTOML bool
	write  func(p *plan, existing []byte) ([]byte, error)
}

// Formats returns every format.
func Formats() []Format {
	return []Format{
		{Client: "claude-code", write: claudeCode},
		{Client: "copilot", write: copilot},
		{Client: "codex", isTOML: true, write: codex},
		{Client: "gemini", write: gemini},
	}
}

// Clients returns the client of every format.
func Clients() []string {
	var clients []string
	for _, f := range Formats() {
		clients = append(clients, f.Client)
	}
	return clients
}

// FormatOf returns a client's format, if it has one.
func FormatOf(client string) (Format, bool) {
	for _, f := range Formats() {
		if f.Client == client {
			return f, true
		}
	}
	return Format{}, false
}

// Export returns the client's file with the list in it, and notes on what it
// cannot express. existing is the file's text so far: empty, or valid in its syntax.
func (f Format) Export(in Input, existing []byte) (text []byte, notes []string, err error) {
	p := newPlan(in)
	text, err = f.write(p, existing)
	return text, p.notes, err
}

// Merged is what a client's file should hold.
type Merged struct {
	Text []byte
	// Notes say what the format cannot express.
	Notes []string
	// UpToDate is set when the file holds Text already.
	UpToDate bool
}

// Merge is Export into the file of that name, which may be missing or stdout. It writes nothing.
func (f Format) Merge(in Input, m host.Machine, name string) (Merged, error) {
	existing, err := f.read(m, name)
	if err != nil {
		return Merged{}, err
	}
	text, notes, err := f.Export(in, existing)
	if err != nil {
		return Merged{}, fmt.Errorf("%s: %w; it was left as it is", name, err)
	}
	return Merged{Text: text, Notes: notes, UpToDate: bytes.Equal(text, existing)}, nil
}

// IsStdout reports whether the name of an output stands for no file.
func IsStdout(name string) bool { return name == "" || name == "-" }

func (f Format) read(m host.Machine, name string) ([]byte, error) {
	if IsStdout(name) {
		return nil, nil
	}
	text, err := textfile.Read(m.Abs(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if fault := f.checkSyntax(text); fault != nil {
		return nil, fmt.Errorf("%s:%d: %s; it was left as it is", name, fault.Line, fault.Cause)
	}
	return text, nil
}

// checkSyntax uses the parsers whose errors quote nothing, since the file may hold secrets.
func (f Format) checkSyntax(text []byte) *tree.Error {
	if !f.isTOML {
		return tree.CheckJSON(text)
	}
	_, fault := tree.TOML(text)
	return fault
}
