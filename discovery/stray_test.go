package discovery_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/test/testenv"
)

func TestStrayFilesAreListedAndStartNothing(t *testing.T) {
	for path, text := range map[string]string{
		"app/mcp.json":                        file("db", "x"),
		"app/bare/mcp.json":                   `{"db": {"command": "x"}}`,
		"app/.windsurf/mcp.json":              file("db", "x"),
		"app/.claude/mcp_servers.json":        file("db", "x"),
		"app/.cursor/settings.json":           file("db", "x"),
		"app/docs/claude_desktop_config.json": file("db", "x"),
		"app/config/MCP-dev.jsonc":            `{"servers": {"db": {"url": "https://db.example/mcp"}}} // dev`,
		"app/.codex/mcp.toml":                 "[mcp_servers.db]\ncommand = 'x'",
		"app/mcp-agent.yaml":                  "mcp:\n  servers:\n    db: {command: x}",
		"app/.mcp.json.example":               file("db", "x"),
		".cursor/mcp.json~":                   file("db", "x"),
		".codex/config.toml.bak":              "[mcp_servers.db]\ncommand = 'x'",
		".config/goose/config.yaml.old":       "extensions:\n  db: {cmd: x}",
	} {
		t.Run(path, func(t *testing.T) {
			m := home(t, path, text)
			inv := scan(t, m)
			equal(t, paths(m, inv), path)
			equal(t, each(inv.Configs, func(c discovery.Config) any { return []any{c.Stray, c.Client, c.Error, len(c.Dormant)} }), "[true unknown <nil> 1]")
			equal(t, each(inv.Servers, func(s discovery.Server) any { return s.Name }), "")
		})
	}
}

func TestFilesThatOnlySoundStray(t *testing.T) {
	m := home(t,
		"app/mcp-openapi.json", `{"servers": [{"url": "https://api.example"}]}`,
		"app/mcp-package.json", `{"repository": {"url": "https://git.example/mcp"}}`,
		"app/mcp-broken.json", `{"mcpServers": `,
		"app/.github/workflows/mcp.yml", "jobs:\n  mcp:\n    steps: []",
		"app/settings.json", file("db", "x"),
		".claude/.credentials.json", file("db", "x"),
		".claude/plugins/cache/m/kit/1/examples/mcp.json", file("db", "x"),
		"app/node_modules/kit/mcp.json", file("db", "x"),
	)
	equal(t, paths(m, scan(t, m)), "")
}

func TestALoadedFileIsNotAlsoStray(t *testing.T) {
	m := home(t, "dotfiles/cursor-mcp.json", file("linked", "x"),
		"kit/.claude-plugin/plugin.json", `{"mcpServers": "./my-mcp.json"}`, "kit/my-mcp.json", file("named", "x"))
	testenv.Must(t, os.Mkdir(m.Abs(".cursor"), 0o755))
	testenv.Must(t, os.Symlink(m.Abs("dotfiles/cursor-mcp.json"), m.Abs(".cursor/mcp.json")))
	inv := scan(t, m)
	equal(t, paths(m, inv), ".cursor/mcp.json kit/.claude-plugin/plugin.json kit/my-mcp.json")
	equal(t, each(inv.Servers, func(s discovery.Server) any { return s.Name }), "linked named")
}

func TestABackupWhereTheWalkDoesNotGo(t *testing.T) {
	const desktop = "Library/Application Support/Claude/claude_desktop_config.json"
	m := home(t, desktop, "{}", desktop+".bak", file("db", "x"))
	m.OS = "darwin"
	equal(t, paths(m, scan(t, m)), desktop+" "+desktop+".bak")
}

func TestAStrayFileInAGitTree(t *testing.T) {
	m := home(t)
	inv := discovery.FromFiles(m, filepath.Join(m.Home, "app"), map[string][]byte{".mcp.json.bak": []byte(file("db", "x"))})
	equal(t, each(inv.Configs, func(c discovery.Config) any { return []any{c.Stray, c.Tracked} }), "[true true]")
}

func TestAgentsAndHubsHaveServers(t *testing.T) {
	m := home(t,
		"app/.codex/agents/reader.toml", "name = 'reader'\n[mcp_servers.manuals]\nurl = 'https://manuals.example/mcp'",
		"app/.codex/agents/plain.toml", "name = 'plain'",
		"app/.codex/config.toml", "agents.reader.config_file = 'agents/reader.toml'\nagents.far.config_file = '../roles/far.toml'",
		"app/roles/far.toml", "[mcp_servers.far]\ncommand = 'x'",
		"app/.gemini/agents/helper.md", "---\nname: helper\nmcp_servers:\n  wiki:\n    http_url: https://wiki.example/sse\n---\n",
		".config/mcphub/servers.json", `{mcpServers: {hub: {command: 'x', env: {KEY: '${cmd: pass show key}'}, autoApprove: true}}}`,
	)
	inv := scan(t, m)
	equal(t, each(inv.Servers, func(s discovery.Server) any { return []any{s.Client, s.Plugin, s.Name, s.Transport} }),
		"[mcphub  hub stdio] [codex reader manuals http] [gemini helper wiki http] [codex far far stdio]")
	hub := inv.Servers[0]
	equal(t, hub.Definition.Helpers[0].Value.Reveal(), " pass show key")
	if hub.AutoApproval == nil || !hub.AutoApproval.All {
		t.Errorf("autoApprove: true gives %+v", hub.AutoApproval)
	}
}
