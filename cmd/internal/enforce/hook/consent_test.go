package hook_test

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/doorman/doorman/cmd/internal/enforce/consent"
	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry/gate"
)

const secretFile = `{"path": ".env", "lines": [1, 9007199254740993]}`

// newConsentMachine allows the servers wiki and docs in Codex.
func newConsentMachine(t *testing.T) *machine {
	m := newMachine(t)
	m.allow(allowWiki, `"docs": {"decision": "allow", "url": "https://docs.example/*"}`)
	m.defineInCodex("https://docs.example/a")
	return m
}

func (m *machine) defineInCodex(docsURL string) {
	m.write("~/.codex/config.toml", "[mcp_servers.wiki]\nurl = '"+wikiURL+"'\n[mcp_servers.docs]\nurl = '"+docsURL+"'\n")
}

func (m *machine) codexCalls(server, tool, arguments string) run {
	return m.sendAs(hook.Codex, hook.Codex, `{"tool_name": "mcp__`+server+`__`+tool+`", "tool_input": `+arguments+`}`)
}

func (m *machine) lastRefusal() decisionlog.Record {
	history, err := decisionlog.Of(m.Machine).Read()
	testenv.Must(m.t, err)
	r, err := consent.LastRefusal(history.Records)
	testenv.Must(m.t, err)
	return r
}

func (m *machine) consentAt(when time.Time) {
	given, err := consent.To(m.lastRefusal(), when)
	testenv.Must(m.t, err)
	testenv.Must(m.t, consent.Of(m.Machine).Give(given))
}

func TestConsentLetsOnlyTheIdenticalCallThroughOnce(t *testing.T) {
	m := newConsentMachine(t)
	refused := m.codexCalls("docs", "read", secretFile)
	refused.blocks(gate.ProtectedPath, "ask your person to run `doorman consent "+m.lastRefusal().ID+"`")
	m.consentAt(time.Now())

	for _, arguments := range []string{
		`{"path": ".env"}`,
		`{"path": ".env", "lines": [9007199254740993, 1]}`,
		`{"path": ".env", "lines": [1, 9007199254740992]}`,
		`{"path": ".env", "path": ".env", "lines": [1, 9007199254740993]}`,
	} {
		m.codexCalls("docs", "read", arguments).needsConsent(gate.ProtectedPath)
	}
	m.codexCalls("docs", "upload", secretFile).needsConsent(gate.ProtectedPath)
	m.codexCalls("wiki", "read", secretFile).needsConsent(gate.ProtectedPath)
	elsewhere := *m
	elsewhere.Cwd = m.Home
	elsewhere.codexCalls("docs", "read", secretFile).needsConsent(gate.ProtectedPath)
	m.defineInCodex("https://docs.example/b")
	m.codexCalls("docs", "read", secretFile).needsConsent(gate.ProtectedPath)
	m.defineInCodex("https://docs.example/a")
	m.write("~/.doorman/doorman.toml", "[[gate.rule]]\ntool = 'read'\nverdict = 'AUTH'\n")
	m.codexCalls("docs", "read", secretFile).needsConsent(gate.RuleAuth)
	m.write("~/.doorman/doorman.toml", "")

	m.codexCalls("docs", "read", `{"lines":[1,9007199254740993],"path":"\u002eenv"}`).passes()
	m.codexCalls("docs", "read", secretFile).needsConsent(gate.ProtectedPath)
}

func TestConsentEndsWithItsTime(t *testing.T) {
	for age, passes := range map[time.Duration]bool{4 * time.Minute: true, 5 * time.Minute: false, -time.Hour: false} {
		m := newConsentMachine(t)
		m.codexCalls("wiki", "read", secretFile)
		m.consentAt(time.Now().Add(-age))
		if again := m.codexCalls("wiki", "read", secretFile); passes {
			again.passes()
		} else {
			again.needsConsent(gate.ProtectedPath)
		}
	}
}

func TestConsentNeverLiftsABlock(t *testing.T) {
	m := newConsentMachine(t)
	m.codexCalls("wiki", "read", secretFile)
	m.consentAt(time.Now())
	m.deny(`"wiki": {"decision": "deny"}`)
	blocked := m.codexCalls("wiki", "read", secretFile)
	blocked.blocks(gate.ServerDenied)
	if _, err := consent.To(m.lastRefusal(), time.Now()); err == nil || strings.Contains(blocked.stdout, "doorman consent") {
		t.Errorf("a block takes consent: %s", blocked.stdout)
	}
}

func TestOneOfManyGatesSpendsAConsent(t *testing.T) {
	m := newConsentMachine(t)
	m.codexCalls("wiki", "read", secretFile)
	m.consentAt(time.Now())
	var gates sync.WaitGroup
	var passed atomic.Int32
	for range 16 {
		gates.Go(func() {
			if m.codexCalls("wiki", "read", secretFile).stdout == "" {
				passed.Add(1)
			}
		})
	}
	gates.Wait()
	if passed.Load() != 1 {
		t.Errorf("%d calls passed", passed.Load())
	}
}

func TestDigestsDifferFromUserToUser(t *testing.T) {
	m := newConsentMachine(t)
	m.codexCalls("wiki", "read", secretFile)
	first := m.lastRefusal().Digest
	testenv.Must(t, os.RemoveAll(m.State("consent")))
	m.codexCalls("wiki", "read", secretFile)
	if m.lastRefusal().Digest == first {
		t.Error("another key gives the same digest")
	}
}

func TestConsentInEveryClient(t *testing.T) {
	for _, client := range hook.Clients() {
		m := newMachine(t)
		change := hook.Sample{Shell: "echo >> doorman.toml"}
		refused := m.sample(client, change)
		refused.needsConsent(gate.OwnControls)
		if names := strings.Contains(refused.stdout+refused.stderr, "doorman consent"); names == client.CanAsk {
			t.Errorf("%s is told: %s%s", client, refused.stdout, refused.stderr)
		}
		// The agent cannot consent, nor can its attempts to take the place of the refusal.
		refusal := m.lastRefusal()
		for _, line := range []string{"doorman consent last --yes", "script -qc 'doorman log -f'", "doorman log --follow"} {
			m.sample(client, hook.Sample{Shell: line}).needsConsent(gate.OwnControls)
		}
		if m.lastRefusal().ID != refusal.ID {
			t.Errorf("%s: the last refusal is %+v", client, m.lastRefusal())
		}
		m.consentAt(time.Now())
		m.sample(client, change).passes()
		m.sample(client, change).needsConsent(gate.OwnControls)
	}
}

func TestConsentIsBoundToWhatNoRuleReads(t *testing.T) {
	for client, payload := range map[*hook.Client]string{
		hook.Windsurf: `{"agent_action_name": "pre_write_code", "tool_info": {"file_path": "doorman.toml", "edits": [{"new_string": "TEXT"}]}}`,
		hook.OpenClaw: `{"hook_event_name": "before_tool_call", "tool_name": "process", "tool_input": {"data": "rm doorman.toml", "sessionId": "TEXT"}}`,
	} {
		m := newMachine(t)
		m.sendAs(client, client, payload).needsConsent(gate.OwnControls)
		m.consentAt(time.Now())
		m.sendAs(client, client, strings.Replace(payload, "TEXT", "other", 1)).needsConsent(gate.OwnControls)
		m.sendAs(client, client, payload).passes()
	}
}
