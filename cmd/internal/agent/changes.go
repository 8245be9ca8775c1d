package agent

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/identity"
)

// Changes is what Approve or Init did.
type Changes struct {
	Profile  string    `json:"profile"`
	SignOffs []SignOff `json:"sign_offs"`
	Written  []string  `json:"written"`
	// Guessed are the risks that were added to the policy, for a person to confirm.
	Guessed []GuessedRisk `json:"guessed_risks,omitempty"`
	// Found says where Init took the prompts and the tools from.
	Found []string `json:"found,omitempty"`

	// pending are the edits that the next save writes.
	pending []edit
}

// GuessedRisk is the risk that a tool's name and parameters suggest.
type GuessedRisk struct {
	Tool string `json:"tool"`
	Risk string `json:"risk"`
}

// SignOff is one thing that an approval recorded.
type SignOff struct {
	Gate Gate `json:"gate"`
	// Subject is the main prompt's baseline, another prompt's or a tool's name, or a server's identity.
	Subject       string `json:"subject"`
	SHA256        string `json:"sha256,omitempty"`
	DynamicSHA256 string `json:"dynamic_sha256,omitempty"`
}

func (c *Changes) stage(name string, data []byte) {
	c.pending = append(c.pending, edit{name: name, data: data})
}

// stageAddition stages a YAML file of the policy root with more items.
func (w *Workspace) stageAddition(c *Changes, file string, add addition) error {
	if add.items == nil {
		return nil
	}
	saved, err := w.root.readBytes(file)
	if err != nil {
		return err
	}
	data, err := add.appendTo(w.root.path(file), saved)
	if err != nil {
		return err
	}
	c.stage(file, data)
	return nil
}

// save writes the pending edits.
func (w *Workspace) save(c *Changes) error {
	edits := c.pending
	c.pending = nil
	for _, e := range edits {
		c.Written = append(c.Written, w.root.path(e.name))
	}
	slices.Sort(c.Written)
	c.Written = slices.Compact(c.Written)
	return w.root.write(edits...)
}

// lock keeps other writers out of the policy root. Its file is in the user's folder, so that none is left to be committed.
func (w *Workspace) lock() (unlock func(), err error) {
	root, err := filepath.EvalSymlinks(w.machine.Abs(w.root.Name()))
	if err != nil {
		return nil, err
	}
	lock := flock.New(w.machine.State("locks", "agent-"+identity.Digest(root)), flock.SetFlag(textfile.LockFlags))
	if err := os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err != nil {
		return nil, &textfile.WriteError{Path: lock.Path(), Err: err}
	}
	if err := lock.Lock(); err != nil {
		return nil, &textfile.WriteError{Path: lock.Path(), Err: err}
	}
	return func() { _ = lock.Unlock() }, nil
}
