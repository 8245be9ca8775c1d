package hook

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/doorman/doorman/cmd/internal/enforce"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry/gate"
)

// Limits on one run.
const (
	maxPayload   = 64 << 20
	payloadWait  = 3 * time.Second
	decisionWait = 4 * time.Second
	logWait      = 500 * time.Millisecond
)

// outcome is a decision with what it was made on.
type outcome struct {
	client   Client
	at       standing.Session
	action   gate.Action
	decision gate.Decision
	// note goes with a refusal. A pass has to be silent.
	note string
}

// Run judges the payload on stdin. given is the value of --client, or "". Whatever goes wrong, the answer blocks.
func Run(at standing.Session, given Client, stdin io.Reader) Answer {
	o := outcome{client: given, at: at}
	data, err := within(payloadWait, func() ([]byte, error) { return readPayload(stdin) })
	if err != nil {
		o.decision = unreadable(err)
	} else if judged, err := within(decisionWait, func() (outcome, error) { return judge(at, given, data), nil }); err != nil {
		o.decision = gate.Refuse(gate.Because(gate.GateFailed, "the gate could not decide: %v", err).WithFix("A person can run `doorman doctor`."))
	} else {
		o = judged
	}
	// The client's own tools are logged only when there is something to say about them.
	if o.action.Server.Name != "" || !o.action.Server.Identity.IsZero() || len(o.decision.Reasons) > 0 {
		_, _ = within(logWait, func() (struct{}, error) {
			enforce.Record(o.at, string(o.client), o.action, o.decision)
			return struct{}{}, nil
		})
	}
	return o.client.answer(o.decision, o.note)
}

// within turns a panic, or work that outlasts its limit, into an error.
func within[T any](limit time.Duration, work func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		r := result{err: errors.New("an internal error stopped it")}
		defer func() {
			_ = recover() // its value could quote an argument
			done <- r
		}()
		r.value, r.err = work()
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-time.After(limit):
		return *new(T), errors.New("it took longer than the limit of " + limit.String())
	}
}

func readPayload(stdin io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stdin, maxPayload+1))
	if len(data) > maxPayload {
		return nil, errors.New("it is larger than the limit of 64 MiB")
	}
	return data, err
}

func unreadable(err error) gate.Decision {
	return gate.Refuse(gate.Because(gate.PayloadUnreadable, "the hook's payload cannot be read: %v", err).
		WithFix("A person can run `doorman doctor` to check how the hook is wired."))
}

func judge(at standing.Session, given Client, data []byte) outcome {
	c, err := parse(data, given)
	c.settle(at.Machine)
	at.Machine.Cwd = c.dirs[0]
	o := outcome{client: c.client, at: at, action: gate.Action{Kind: c.kind, Tool: c.tool, Arguments: c.arguments, Dir: c.cwd}}
	switch {
	case err != nil:
		o.decision = unreadable(err)
	case c.other, c.imported && hasCursorHook(at.Machine):
	case c.kind != gate.MCP:
		// Broken settings must not take away the tools that can repair them. They leave the mode at enforce.
		policy, _ := enforce.Policy(at)
		o.decision = policy.Decide(o.action)
	default:
		o.judgeServers(c)
	}
	return o
}

// settle makes the call's folders absolute, and gives it those that its payload lacks.
func (c *call) settle(m host.Machine) {
	if dir := m.Getenv("CLAUDE_PROJECT_DIR"); dir != "" && c.client == ClaudeCode {
		c.dirs = []string{dir}
	}
	if len(c.dirs) == 0 {
		c.dirs = []string{c.cwd}
	}
	for i, dir := range c.dirs {
		if len(dir) > 2 && dir[0] == '/' && dir[2] == ':' {
			dir = dir[1:] // Cursor on Windows sends /c:/work
		}
		c.dirs[i] = m.Abs(dir)
	}
	if m.Cwd = c.dirs[0]; !filepath.IsAbs(c.cwd) {
		c.cwd = m.Abs(c.cwd)
	}
}

// judgeServers takes the strictest decision among the servers that the call may be for.
func (o *outcome) judgeServers(c call) {
	found := c.lookUp(o.at)
	// In a workspace of several folders, the project is the one that defines the server.
	if len(found.Matches) > 0 && slices.Contains(c.dirs, found.Matches[0].Server.Project) {
		o.at.Machine.Cwd = found.Matches[0].Server.Project
	}
	actions := c.actions(o.at, found.Matches)
	var servers []*gate.Server
	for i := range actions {
		servers = append(servers, &actions[i].Server)
	}
	o.at.JudgeCall(servers...)
	policy, err := enforce.Policy(o.at)
	for i, action := range actions {
		if decision := policy.Decide(action); i == 0 || decision.Stricter(o.decision) {
			o.action, o.decision = action, decision
		}
	}
	if o.decision.Monitor = policy.Monitor; len(actions) == 0 {
		o.decision.Reasons = []gate.Reason{gate.Because(gate.NameAmbiguous, "the call does not say which server it is for").
			WithFix("A person can run `doorman install` for this client, or start the server through `doorman proxy`.")}
	}
	for _, problem := range found.Unreadable {
		reason := gate.Because(gate.ConfigUnreadable, "a config that could define the server cannot be read: %v", problem).WithFix("A person can repair that file.")
		o.decision.Reasons = append([]gate.Reason{reason}, o.decision.Reasons...)
	}
	if err != nil {
		o.decision = enforce.InvalidSettings(err)
	}
	if o.decision.Verdict() != gate.Pass {
		o.note = enforce.IgnoredSettings(o.at)
	}
}

// hasCursorHook reports whether Cursor also runs the gate on its own event, which does name the server.
func hasCursorHook(m host.Machine) bool {
	return slices.ContainsFunc([]string{m.Home, m.Cwd}, func(dir string) bool {
		text, _ := textfile.Read(filepath.Join(dir, ".cursor", "hooks.json"))
		return bytes.Contains(text, []byte(eventCursorMCP)) && bytes.Contains(text, []byte("gate --client "+Cursor))
	})
}

// isDiscarded reports whether a stream is the null device, which Go also puts in the place of a closed one.
func isDiscarded(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return err != nil || nullErr == nil && info.Mode()&os.ModeCharDevice != 0 && os.SameFile(info, null)
}
