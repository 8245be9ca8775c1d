package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/cmd/internal/enforce/install"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/host"
)

// State is how far the gate is at work in a client.
type State string

// The states.
const (
	// NoHook is for a client whose hooks doorman does not speak.
	NoHook       State = "no_hook"
	NotInstalled State = "not_installed"
	Running      State = "running"
	// Unproved is for a project that wires some other program, which is not started.
	Unproved    State = "unproved"
	NotWired    State = "not_wired"
	SwitchedOff State = "switched_off"
	Broken      State = "broken"
)

func (s State) rank() int {
	return slices.Index([]State{NoHook, NotInstalled, Unproved, Running, NotWired, SwitchedOff, Broken}, s)
}

// Faulty reports whether the gate was installed and does not work.
func (s State) Faulty() bool { return s.rank() > Running.rank() }

// Client is the gate's state in one client.
type Client struct {
	ID    string `json:"client"`
	Title string `json:"title"`
	State State  `json:"state"`
	// Enforced is false for a client whose servers a scan sees but nothing blocks.
	Enforced bool `json:"enforced"`
	Servers  int  `json:"servers"`
	// Proxied counts the servers that start through `doorman proxy`.
	Proxied int    `json:"proxied"`
	Hooks   []Hook `json:"hooks"`
	Notes   []Note `json:"notes"`
}

// Hook is one place where the gate is, or should be, wired.
type Hook struct {
	Path   string        `json:"path"`
	Line   int           `json:"line,omitzero"`
	Scope  clients.Scope `json:"scope"`
	Binary string        `json:"binary,omitempty"`
	State  State         `json:"state"`
	Proof  install.Proof `json:"proof,omitempty"`
}

// An examination gathers one client's state.
type examination struct {
	Client
	at     standing.Session
	client hook.Client
}

func examineClient(ctx context.Context, at standing.Session, c hook.Client) (Client, error) {
	e := &examination{Client: Client{ID: string(c), Title: clients.Title(string(c)), State: NotInstalled}, at: at, client: c}
	for _, f := range settingsOf(at.Machine, c) {
		if err := e.file(ctx, f); err != nil {
			return e.Client, err
		}
	}
	if c == hook.ClaudeCode {
		if err := e.plugins(ctx); err != nil {
			return e.Client, err
		}
	}
	e.settle()
	return e.Client, nil
}

// A settingsFile is one that a client takes hooks from.
type settingsFile struct {
	path  string
	scope clients.Scope
	// own is set unless a project could have written it.
	own bool
}

// settingsOf returns a client's files, the one that takes precedence first.
func settingsOf(m host.Machine, c hook.Client) []settingsFile {
	var files []settingsFile
	for _, scope := range []clients.Scope{clients.System, clients.Project, clients.User} {
		if scope == clients.Project && m.Project() == m.Home {
			continue
		}
		for _, path := range (install.Target{Client: c, Scope: scope}).Files(m) {
			files = append(files, settingsFile{path, scope, scope != clients.Project})
		}
	}
	return files
}

func (e *examination) note(fix, format string, args ...any) {
	e.Notes = append(e.Notes, Note{fmt.Sprintf(format, args...), fix})
}

func (e *examination) reinstall(scope clients.Scope) string {
	switch scope {
	case clients.Project:
		return "Run `doorman install " + e.ID + " --scope project`."
	case clients.Plugin:
		return "Put this doorman first on PATH, or run `doorman install " + e.ID + "` and remove the plugin."
	case clients.System:
		return "Ask whoever manages this machine to repair it."
	}
	return "Run `doorman install " + e.ID + "`."
}

func (e *examination) file(ctx context.Context, f settingsFile) error {
	m := e.at.Machine
	wired, err := install.Read(m, e.client, f.path)
	h, shown := Hook{Path: f.path, Line: wired.Line, Scope: f.scope}, m.Tilde(f.path)
	expected := f.scope == clients.Plugin || install.Recorded(m, f.path)
	switch {
	case err != nil:
		h.State = Broken
		if e.note("Repair that file.", "%v", err); !expected {
			return nil
		}
	case wired.Gate == nil && (expected || wired.Guard):
		h.State = NotWired
		e.note(e.reinstall(f.scope)+" If it was meant to go, `doorman uninstall` records that.", "%s no longer sends MCP calls to the gate", shown)
	case wired.Gate == nil:
		return nil
	default:
		if err := e.prove(ctx, &h, *wired.Gate, f); err != nil {
			return err
		}
		if !wired.Guard {
			e.note(e.reinstall(f.scope), "%s lacks the guard, so an agent can change the registry unasked", shown)
		}
	}
	e.Hooks = append(e.Hooks, h)
	return nil
}

func (e *examination) prove(ctx context.Context, h *Hook, run install.Command, f settingsFile) (err error) {
	m := e.at.Machine
	h.Binary, h.State = run.Binary, Broken
	program, _ := exec.LookPath(run.Binary)
	switch {
	case program == "":
		e.note(e.reinstall(f.scope), "%s runs %s, which is missing or cannot be started", m.Tilde(f.path), m.Tilde(run.Binary))
		return nil
	case packageOf(program) != "":
		e.note(e.reinstall(f.scope), "%s runs %s, which is the npm tool clembot-doorman", m.Tilde(f.path), m.Tilde(program))
		return nil
	case !f.own && !sameFile(program, e.at.Binary):
		h.State = Unproved
		e.note(e.reinstall(f.scope), "%s runs %s, which is not this doorman, so it was not started", m.Tilde(f.path), m.Tilde(program))
		return nil
	}
	run.Binary = m.Abs(program)
	if h.Proof, err = install.Prove(ctx, m, e.client, run); err != nil {
		return err
	}
	if failure := h.Proof.Failure(); failure != nil {
		e.note(e.reinstall(f.scope), "%s: %v", m.Tilde(f.path), failure)
	} else {
		h.State = Running
	}
	return nil
}

// settle applies the client's switches, and derives its state from its hooks'.
func (e *examination) settle() {
	for i, h := range e.Hooks {
		if off, found := OffSwitch(e.at.Machine, e.client, h.Scope); found && h.State != NotWired {
			if e.Hooks[i].State = SwitchedOff; !slices.Contains(e.Notes, off) {
				e.Notes = append(e.Notes, off)
			}
		}
		if e.Hooks[i].State.rank() > e.State.rank() {
			e.State = e.Hooks[i].State
		}
	}
	// One hook that works is enough, unless a broken one blocks every call.
	if e.State != Broken && slices.ContainsFunc(e.Hooks, func(h Hook) bool { return h.State == Running }) {
		e.State = Running
	}
	if caveat := install.Caveat(e.client); caveat != "" && e.State == Running {
		e.Notes = append(e.Notes, Note{Message: caveat})
	}
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

func isNamedDoorman(program string) bool {
	return strings.TrimSuffix(filepath.Base(program), ".exe") == "doorman"
}
