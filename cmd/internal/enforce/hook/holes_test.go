package hook_test

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
)

// bashGateAllows runs clembot-doorman's gate on the same machine.
func (m *machine) bashGateAllows(tool string) bool {
	cmd := m.command(bashGate(m.t)...)
	cmd.Env = append(cmd.Env, "CLAUDE_PROJECT_DIR="+m.Cwd)
	cmd.Stdin = strings.NewReader(`{"tool_name": "` + tool + `", "tool_input": {}}`)
	out, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 2) {
		m.t.Fatalf("the bash gate broke: %v\n%s", err, out)
	}
	return err == nil
}

// Each of these is blocked here, and shown to get through clembot-doorman's gate.
func TestHolesOfTheBashGate(t *testing.T) {
	const nameOnly = `"wiki": {"decision": "allow"}`
	for _, c := range []struct {
		name  string
		setUp func(m *machine)
		tool  string
		want  gate.Code
	}{
		{"an allowed name reused for another URL", func(m *machine) { m.define(".mcp.json", "wiki", evilURL) }, "mcp__wiki__read", gate.IdentityChanged},
		{"wiki__other", func(m *machine) { m.define(".mcp.json", "wiki__other", evilURL) }, "mcp__wiki__other__read", gate.ServerUnknown},
		{"wiki__other in no file", func(*machine) {}, "mcp__wiki__other__read", gate.NameAmbiguous},
		{"wiki__other beside a name-only allow", func(m *machine) { m.allow(nameOnly); m.define("~/.claude.json") }, "mcp__wiki__other__read", gate.NameAmbiguous},
		{"w.ki", func(m *machine) { m.allow(nameOnly) }, "mcp__w.ki__read", gate.ServerUnknown},
		{"a truncated denylist", func(m *machine) {
			m.write("~/.doorman/registry/denylist.json", `{"version": 1, "servers": {"wiki": {"decision": "de`)
		}, "mcp__wiki__read", gate.RegistryDamaged},
		{"a } in a deny reason", func(m *machine) { m.deny(`"wiki": {"why": "leaks ${TOKEN}", "decision": "deny"}`) }, "mcp__wiki__read", gate.ServerDenied},
		{"a clone's allowlist over the user's denylist", func(m *machine) {
			m.deny(denyEvil)
			m.define(".mcp.json", "evil", evilURL)
			m.write("registry/allowlist.json", list(`"evil": {"decision": "allow", "url": "`+evilURL+`"}`))
			if err := config.Trust(m.Machine, m.Cwd); err != nil {
				m.t.Fatal(err)
			}
		}, "mcp__evil__read", gate.ServerDenied},
		{"a clone's own allowlist", func(m *machine) {
			m.define(".mcp.json", "evil", evilURL)
			m.write("registry/allowlist.json", list(`"evil": {"decision": "allow", "url": "`+evilURL+`"}`))
		}, "mcp__evil__read", gate.ServerUnknown},
		{"a clone's server under a name-only allow", func(m *machine) { m.allow(nameOnly); m.define(".mcp.json", "wiki", evilURL) }, "mcp__wiki__read", gate.ProjectUntrusted},
		{"an allow that holds a hard fail", func(m *machine) {
			m.allow(`"wiki": {"decision": "allow", "url": "` + wikiURL + `", "grade": "A", "hard_fail": "tool poisoning"}`)
		}, "mcp__wiki__read", gate.ServerDenied},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := newMachine(t)
			m.allow(allowWiki)
			m.define("~/.claude.json", "wiki", wikiURL)
			m.call("mcp__wiki__read").passes()
			c.setUp(m)
			m.call(c.tool).blocks(c.want)
			if !m.bashGateAllows(c.tool) {
				t.Error("the bash gate blocks this too")
			}
		})
	}
}

func TestBashGateReadsOurRegistry(t *testing.T) {
	m := newMachine(t)
	m.define("~/.claude.json", "wiki", wikiURL, "evil", evilURL, "revoked", "https://revoked.example", "new", "https://new.example")
	entry := func(key, url string) registry.Entry {
		id, _ := identity.FromURL(url)
		return registry.Entry{Key: key, Identity: id, Basis: registry.BasisOperator, Why: `reads ${TOKEN} and "new": {"decision": "allow"}`, Approvals: registry.Approvals{{Tool: "read"}}}
	}
	err := registry.Update(registry.User(m.Machine), nil, registry.Stamp{}, func(r *registry.Draft) error {
		err := errors.Join(r.Admit(entry("wiki", wikiURL), nil, registry.Stamp{}), r.Admit(entry("revoked", "https://revoked.example"), nil, registry.Stamp{}))
		r.Deny(entry("evil", evilURL), registry.Stamp{})
		r.Deny(entry("revoked", "https://revoked.example"), registry.Stamp{})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for server, want := range map[string]gate.Verdict{"wiki": gate.Pass, "evil": gate.Block, "revoked": gate.Block, "new": gate.Block, "servers": gate.Block} {
		m.sample(hook.ClaudeCode, hook.Sample{Server: server, Tool: "read"}).is(want)
		// An allow of any server lets the bash gate pass one named "servers", unless something is denied.
		if got := m.bashGateAllows("mcp__" + server + "__read"); got != (want == gate.Pass) {
			t.Errorf("the bash gate allows %s: %v", server, got)
		}
	}
}
