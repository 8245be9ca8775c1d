package wrap

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/configedit"
	"github.com/doorman/doorman/internal/host"
)

// Request says whose servers to wrap or restore.
type Request struct {
	Machine host.Machine
	// Clients are ids in the atlas.
	Clients []string
	// Scope is User or Project.
	Scope clients.Scope
	// Binary is doorman's absolute path.
	Binary string
}

// Action is what a plan does with one server.
type Action string

// The actions.
const (
	Wrap Action = "wrap"
	// Repoint gives a wrapped server the path of this doorman.
	Repoint   Action = "repoint"
	Unchanged Action = "unchanged"
	Restore   Action = "restore"
	Skip      Action = "skip"
)

// Step is what becomes of one server. It holds no secret.
type Step struct {
	Client string `json:"client"`
	Action Action `json:"action"`
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Server string `json:"server"`
	// Reason says why a server is skipped.
	Reason string `json:"reason,omitempty"`
}

// Plan is changes that are ready to be written.
type Plan struct {
	Steps []Step
	// Unread are the configs that cannot be read and that the plan would not have changed.
	Unread []error
	writes []configedit.Next
}

// A choice is what to do with an entry, and the edit for it if there is one.
type choice struct {
	action Action
	reason string
	edit   edit
}

func skip(reason string) choice { return choice{action: Skip, reason: reason} }

// eachFile visits every config of the clients once, however many of them read it.
func (r Request) eachFile(visit func(discovery.File) error) error {
	if r.Scope == clients.Project && r.Machine.Project() == r.Machine.Home {
		return errors.New("the home folder is not a project; go to one, or use --scope user")
	}
	seen := map[string]bool{}
	for _, f := range discovery.FilesOf(r.Machine, r.Clients) {
		target, err := filepath.EvalSymlinks(f.Path)
		if err == nil && seen[target] {
			continue
		}
		seen[target] = true
		if err := visit(f); err != nil {
			return fmt.Errorf("%w; nothing was changed. Repair that and run this again", err)
		}
	}
	return nil
}

// inScope counts the .mcp.json in the home folder as the user's.
func (r Request) inScope(f discovery.File) bool {
	inProject := f.Project != "" && f.Project != r.Machine.Home
	return inProject == (r.Scope == clients.Project)
}

// add plans what choose says for each entry of a config. An entry without an action gets no step.
func (p *Plan) add(c config, choose func(discovery.Entry) choice) error {
	entries := c.Entries
	choices := make([]choice, len(entries))
	var edits []configedit.Edit
	for i, e := range entries {
		choices[i] = choose(e)
		if choices[i].edit.argv != nil {
			edits = append(edits, choices[i].edit.of(i))
		}
	}
	isSound := c.Apply(edits)
	for i, e := range entries {
		chosen := choices[i]
		if chosen.edit.argv != nil && !isSound[i] {
			chosen = skip(notSound)
		}
		if chosen.action != "" {
			step := Step{Client: c.File.Client, Action: chosen.action, Path: c.File.Path, Line: e.Line, Server: e.Name, Reason: chosen.reason}
			p.Steps = append(p.Steps, step)
		}
	}
	if !c.Edited() {
		return nil
	}
	next, err := c.Next()
	p.writes = append(p.writes, next)
	return err
}

// Writes reports whether the plan changes any file.
func (p Plan) Writes() bool { return len(p.writes) > 0 }

// Apply carries the plan out.
func (p Plan) Apply() error { return configedit.Replace(p.writes...) }
