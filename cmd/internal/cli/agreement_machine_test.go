package cli_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
)

// definition is one entry of a config, with a URL or else a command line.
type definition struct {
	client, config, name string
	url                  string
	argv                 []string
}

// What a random machine is made of. The names include those that clients spell alike.
var (
	randomConfigs = []definition{
		{client: "claude-code", config: "~/.claude.json"},
		{client: "claude-code", config: "~/app/.mcp.json"},
		{client: "codex", config: "~/.codex/config.toml"},
		{client: "cursor", config: "~/app/.cursor/mcp.json"},
		{client: "gemini", config: "~/.gemini/settings.json"},
		{client: "windsurf", config: "~/.codeium/windsurf/mcp_config.json"},
	}
	randomNames   = []string{"wiki", "my.db", "my_db", "my-db", "My DB", "My_DB"}
	randomServers = []definition{
		{url: "https://a.example/mcp"},
		{url: "https://b.example/mcp"},
		{argv: []string{"npx", "-y", "files"}},
		{argv: []string{"npx", "-y", "files@1.0.0"}},
		{argv: []string{"npx", "-y", "mcp-remote", "https://a.example/mcp"}},
		{argv: []string{"doorman", "mcp"}},
	}
	randomEntries = []string{
		``,
		``,
		`, "url": "https://a.example/mcp"`,
		`, "url": "https://b.example/mcp", "grade": "A"`,
		`, "url": "https://b.example/mcp", "expires_at": "2020-01-01"`,
		`, "package": "pkg:npm/files"`,
		`, "package": "pkg:npm/files", "versions": ["1.0.0"]`,
		`, "package": "pkg:npm/mcp-remote"`,
	}
)

// scratchMachine is a home folder whose current folder is the project ~/app.
type scratchMachine struct {
	host.Machine
	t *testing.T
	// flags go to every command.
	flags       []string
	definitions []definition
}

func newScratchMachine(t *testing.T) *scratchMachine {
	m := &scratchMachine{Machine: testenv.Machine(t), t: t}
	m.Cwd = m.Abs("~/app")
	m.write(".git/HEAD", "")
	m.write("doorman.toml", "")
	return m
}

// randomMachine has servers in several clients, several registries, and one of the ways to trust its project.
func randomMachine(t *testing.T, random *rand.Rand) *scratchMachine {
	m := newScratchMachine(t)
	// Two servers that one client spells alike would make a call to either mean both.
	taken := map[string]bool{}
	spelling := strings.NewReplacer(".", "_", "-", "_", " ", "_")
	for range 6 {
		d, server := pick(random, randomConfigs), pick(random, randomServers)
		d.name, d.url, d.argv = pick(random, randomNames), server.url, server.argv
		if key := d.client + spelling.Replace(d.name); !taken[key] {
			taken[key] = true
			m.define(d)
		}
	}
	for _, dir := range []string{"~/.doorman/registry", "~/.doorman/team", "~/app/registry", "~/named"} {
		if random.IntN(4) > 0 {
			m.write(dir+"/allowlist.json", randomList(random, "allow", 3))
			m.write(dir+"/denylist.json", randomList(random, "deny", 12))
		}
	}
	switch random.IntN(8) {
	case 0:
		m.Env[registry.DirVariable] = m.Abs("~/named")
	case 1:
		m.write("~/.doorman/team/denylist.json", "{damaged")
	}
	switch random.IntN(3) {
	case 0:
		testenv.Must(t, config.Trust(m.Machine, m.Cwd))
	case 1:
		m.flags = []string{"--config", "doorman.toml"}
	}
	return m
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// randomList gives one name in rarity an entry.
func randomList(random *rand.Rand, decision string, rarity int) string {
	var entries []string
	for _, name := range randomNames {
		if registry.ValidKey(name) == nil && random.IntN(rarity) == 0 {
			entries = append(entries, fmt.Sprintf(`%q: {"decision": %q%s}`, name, decision, pick(random, randomEntries)))
		}
	}
	return fmt.Sprintf(`{"exclusive": %t, "servers": {%s}}`, random.IntN(8) == 0, strings.Join(entries, ", "))
}

func (m *scratchMachine) write(path, text string) { testenv.WriteFile(m.t, m.Abs(path), text) }

// define adds an entry to its config.
func (m *scratchMachine) define(added definition) {
	added.config = m.Abs(added.config)
	m.definitions = append(m.definitions, added)
	var members, tables []string
	for _, d := range m.definitions {
		if d.config != added.config {
			continue
		}
		if d.url != "" {
			members = append(members, fmt.Sprintf(`%q: {"type": "http", "url": %q}`, d.name, d.url))
			tables = append(tables, fmt.Sprintf("[mcp_servers.%q]\nurl = %q\n", d.name, d.url))
		} else {
			members = append(members, fmt.Sprintf(`%q: {"command": %q, "args": %s}`, d.name, d.argv[0], jsonList(d.argv[1:])))
			tables = append(tables, fmt.Sprintf("[mcp_servers.%q]\ncommand = %q\nargs = %s\n", d.name, d.argv[0], jsonList(d.argv[1:])))
		}
	}
	if filepath.Ext(added.config) == ".toml" {
		m.write(added.config, strings.Join(tables, ""))
	} else {
		m.write(added.config, `{"mcpServers": {`+strings.Join(members, ", ")+`}}`)
	}
}

func jsonList(words []string) string {
	text, _ := json.Marshal(words)
	return string(text)
}

// payload is what a definition's client gives its hook for a call of the tool "search".
func (d definition) payload(dir string) string {
	spelt := regexp.MustCompile(`[^\w-]`).ReplaceAllString(d.name, "_")
	switch d.client {
	case "codex":
		return fmt.Sprintf(`{"cwd": %q, "tool_name": "mcp__%s__search"}`, dir, strings.ReplaceAll(spelt, "-", "_"))
	case "cursor":
		return fmt.Sprintf(`{"hook_event_name": "beforeMCPExecution", "workspace_roots": [%q], "tool_name": "search",
			"mcp_server_name": %q, "url": %q, "command": %q}`, dir, d.name, d.url, strings.Join(d.argv, " "))
	case "gemini":
		connection := fmt.Sprintf(`"url": %q`, d.url)
		if d.url == "" {
			connection = fmt.Sprintf(`"command": %q, "args": %s`, d.argv[0], jsonList(d.argv[1:]))
		}
		return fmt.Sprintf(`{"cwd": %q, "mcp_context": {"server_name": %q, "tool_name": "search", %s}}`, dir, d.name, connection)
	case "windsurf":
		return fmt.Sprintf(`{"agent_action_name": "pre_mcp_tool_use", "tool_info": {"mcp_server_name": %q, "mcp_tool_name": "search"}}`, d.name)
	}
	return fmt.Sprintf(`{"cwd": %q, "tool_name": "mcp__%s__search"}`, dir, spelt)
}

func (m *scratchMachine) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.t.Context(), "doorman", slices.Concat(args, m.flags)...)
	cmd.Dir = m.Cwd
	cmd.Env = []string{"HOME=" + m.Home, "USERPROFILE=" + m.Home, "PATH=" + filepath.Dir(cmd.Path), "GORACE=atexit_sleep_ms=0"}
	for name, value := range m.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// report runs a command, whatever its exit code, and reads its JSON.
func (m *scratchMachine) report(into any, args ...string) {
	m.t.Helper()
	out, ran := m.command(append(args, "--format", "json")...).Output()
	if err := json.Unmarshal(out, into); err != nil {
		m.t.Fatalf("doorman %s: %v, %v", args[0], ran, err)
	}
}
