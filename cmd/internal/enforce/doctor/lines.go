package doctor

import (
	"context"
	"os/exec"
	"slices"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/cmd/internal/enforce/install"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// examineGate gives a state to a file that holds the gate, after mending it if it may.
func (e *examination) examineGate(ctx context.Context, h *Hook, gate install.Command) error {
	h.State = Running
	if e.client.Wiring.Plugin != nil {
		return e.prove(ctx, h, gate)
	}
	if _, ok := e.program(h, h.Binary); !ok {
		return nil
	}
	e.mend(h)
	lines, err := install.Lines(e.session.Machine, e.client, h.Path)
	if err != nil {
		return err
	}
	var proved []string
	for _, entry := range e.client.Wiring.Entries {
		catching := install.Catching(lines, entry)
		e.examineEntry(h, entry, catching)
		for _, l := range catching {
			if slices.Contains(proved, l.String()) {
				continue
			}
			proved = append(proved, l.String())
			if err := e.prove(ctx, h, l.Command); err != nil {
				return err
			}
		}
	}
	return nil
}

// fault notes what is wrong with a hook, with the fix of wiring it again.
func (e *examination) fault(h *Hook, state State, format string, args ...any) {
	h.State = worse(h.State, state)
	e.note(e.reinstall(h.Scope), "%s "+format, append([]any{e.session.Machine.Tilde(h.Path)}, args...)...)
}

// program finds a line's binary, or else notes why doctor cannot or may not start it.
func (e *examination) program(h *Hook, binary string) (string, bool) {
	m := e.session.Machine
	program, _ := exec.LookPath(binary)
	isShared := h.Scope == clients.Project || h.Scope == clients.System
	switch {
	case program == "":
		e.fault(h, Broken, "runs %s, which is missing or cannot be started", m.Tilde(binary))
	case packageOf(program) != "":
		e.fault(h, Broken, "runs %s, which is the npm tool clembot-doorman", m.Tilde(program))
	case isShared && !sameFile(program, e.session.Binary):
		e.unproved(h, e.reinstall(h.Scope), "runs "+m.Tilde(program)+", which is not this doorman")
	case h.Scope == clients.Project && !e.session.Trusted() && !install.Recorded(m, h.Path):
		e.unproved(h, "Run `doorman trust` if you trust it.", "came with a project that is not trusted")
	default:
		return m.Abs(program), true
	}
	return "", false
}

func (e *examination) unproved(h *Hook, fix, reason string) {
	if !h.State.Faulty() {
		h.State = Unproved
	}
	e.note(fix, "%s %s, so it was not started", e.session.Machine.Tilde(h.Path), reason)
}

// mayMend is asked only of a hook that may be started. A project's link could lead to any file.
func (e *examination) mayMend(h *Hook) bool {
	if h.Scope != clients.Project {
		return h.Scope == clients.User
	}
	_, inside := host.Within(textfile.Resolved(e.session.Machine.Project()), textfile.Resolved(h.Path))
	return inside
}

func (e *examination) mend(h *Hook) {
	if !e.mayMend(h) {
		return
	}
	m := e.session.Machine
	plan, err := install.Mend(m, e.client, h.Path)
	if err == nil && !e.DryRun {
		err = plan.Apply()
	}
	switch {
	case err != nil:
		e.fault(h, Outdated, "could not be mended: %v", err)
	case len(plan.Steps) == 0:
	case e.DryRun:
		h.State = Outdated
		e.note("Run `doorman doctor` to mend it.", "%s has outdated hook lines", m.Tilde(h.Path))
	default:
		h.Mended = true
		e.note("", "mended the outdated hook lines in %s", m.Tilde(h.Path))
	}
}

// examineEntry checks that the client runs one of the lines that catch an entry's calls.
func (e *examination) examineEntry(h *Hook, entry hook.Entry, catching []install.Line) {
	m := e.session.Machine
	runs := func(l install.Line) bool { return !l.Missing && l.Disabled == nil }
	switch {
	case slices.ContainsFunc(catching, runs):
	case len(catching) == 0 && entry.Guard:
		e.fault(h, Running, "lacks the guard, so an agent can change the registry unasked")
	case len(catching) == 0:
		e.fault(h, Outdated, "has no hook for the calls that match %s", entry.Matcher)
	case catching[0].Disabled != nil:
		h.State = worse(h.State, SwitchedOff)
		e.note("Enable the hook in /hooks in "+e.Title+".", "%s", switchedOffBy(m, catching[0].Disabled).Message)
	default:
		h.State = worse(h.State, Unapproved)
		fix := "Start " + e.Title + " here, type /hooks, and approve each of doorman's hooks."
		e.note(fix, "%s skips the hook at %s:%d, which is not approved as it stands", e.Title, m.Tilde(h.Path), catching[0].Number)
	}
}

// prove starts a line, if that is safe. The hook keeps its first proof, unless a later one fails.
func (e *examination) prove(ctx context.Context, h *Hook, run install.Command) error {
	m := e.session.Machine
	program, ok := e.program(h, run.Binary)
	if !ok {
		return nil
	}
	if e.FilesOnly {
		e.unproved(h, "Run `doorman doctor`.", "was only read")
		return nil
	}
	run.Binary = program
	proof, err := install.Prove(ctx, m, e.client, run)
	if err != nil {
		return err
	}
	failure := proof.Failure()
	if h.Proof == nil || failure != nil {
		h.Proof = proof
	}
	if failure == nil {
		return nil
	}
	e.note(e.reinstall(h.Scope), "%s: %v", m.Tilde(h.Path), failure)
	// A line that fails only in another client is sound in its own, and breaks nothing until that one is installed.
	if proof.FailsIn(func(other string) bool { return other == "" || hook.ByID(other).Present(m) }) {
		h.State = Broken
	}
	return nil
}
