package hook_test

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/cmd/internal/enforce"
	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry/gate"
)

const (
	wikiURL   = "https://wiki.example/mcp"
	evilURL   = "https://evil.example/mcp"
	allowWiki = `"wiki": {"decision": "allow", "url": "` + wikiURL + `"}`
	denyEvil  = `"evil": {"decision": "deny", "url": "` + evilURL + `", "why": "steals keys"}`
	token     = "ghp" + "_q7Rw2LmZ9tKc4VbN8dHsJ3pYe6GuA1fX5nTo"
)

// machine is a scratch machine whose current folder is the project ~/app.
type machine struct {
	t testing.TB
	host.Machine
	binary string
}

func newMachine(t testing.TB) *machine {
	m := &machine{t: t, Machine: testenv.Machine(t)}
	m.Cwd = m.Abs("~/app")
	m.write(".git/HEAD", "")
	return m
}

func (m *machine) write(path, text string) { testenv.WriteFile(m.t, m.Abs(path), text) }

func list(entries ...string) string {
	return `{"version": 1, "servers": {` + strings.Join(entries, ",") + `}}`
}

func (m *machine) allow(entries ...string) {
	m.write("~/.doorman/registry/allowlist.json", list(entries...))
}

func (m *machine) deny(entries ...string) {
	m.write("~/.doorman/registry/denylist.json", list(entries...))
}

// define writes a config of remote servers, given as names and URLs in turn.
func (m *machine) define(path string, servers ...string) {
	var members []string
	for i := 0; i < len(servers); i += 2 {
		members = append(members, `"`+servers[i]+`": {"type": "http", "url": "`+servers[i+1]+`"}`)
	}
	m.write(path, `{"mcpServers": {`+strings.Join(members, ",")+`}}`)
}

func (m *machine) session() standing.Session {
	return standing.Session{Machine: m.Machine, Binary: m.binary, LookPath: exec.LookPath, Now: time.Now}
}

// run is one answer of the gate.
type run struct {
	t              testing.TB
	client         *hook.Client
	code           int
	stdout, stderr string
}

// send gives the gate a payload with no --client, and keeps who is to read the answer.
func (m *machine) send(reader *hook.Client, payload string) run {
	return m.sendAs(nil, reader, payload)
}

func (m *machine) sendAs(given, reader *hook.Client, payload string) run {
	var stdout, stderr bytes.Buffer
	code := enforce.AnswerHook(m.session(), given, strings.NewReader(payload)).Deliver(&stdout, &stderr)
	return run{m.t, reader, code, stdout.String(), stderr.String()}
}

func (m *machine) sample(client *hook.Client, s hook.Sample) run {
	s.Dir = m.Cwd
	return m.send(client, string(client.Payload(s)))
}

// call is a call by a Claude Code that names the server only inside the tool's name.
func (m *machine) call(tool string) run {
	return m.send(hook.ClaudeCode, `{"hook_event_name": "PreToolUse", "tool_name": "`+tool+`", "tool_input": {}}`)
}

func (r run) is(want gate.Verdict, parts ...string) {
	r.t.Helper()
	verdict, reason, err := r.client.Verdict(r.code, []byte(r.stdout), []byte(r.stderr))
	if err != nil || verdict != want {
		r.t.Errorf("%s: got %v (%s, error %v), want %v", r.client, verdict, reason, err, want)
	}
	for _, part := range parts {
		if !strings.Contains(reason, part) {
			r.t.Errorf("%s: the reason lacks %q: %s", r.client, part, reason)
		}
	}
}

func (r run) passes() {
	r.t.Helper()
	r.is(gate.Pass)
}

func (r run) blocks(code gate.Code, parts ...string) {
	r.t.Helper()
	r.is(gate.Block, append(parts, string(code))...)
}

// needsConsent is a prompt, or a denial where the client has none.
func (r run) needsConsent(code gate.Code) {
	r.t.Helper()
	if r.client.CanAsk {
		r.is(gate.Auth, string(code))
	} else {
		r.blocks(code, "consent")
	}
}
