package risk_test

import (
	"strings"
	"testing"

	"github.com/doorman/doorman/discovery/risk"
)

func TestSecretAdviceHoldsForItsFile(t *testing.T) {
	local := `{"mcpServers": {"s": ` + withEnv("GITHUB_TOKEN", "RANDOM") + `}}`
	const codex, codexRemote = ".codex/config.toml", "[mcp_servers.s]\nurl = 'https://s.example/mcp"
	for _, c := range []struct{ file, text, want, never string }{
		{".mcp.json", local, "write ${GITHUB_TOKEN}", "env:"},
		{".gemini/settings.json", local, "write ${GITHUB_TOKEN}", "env:"},
		{".cursor/mcp.json", local, "write ${env:GITHUB_TOKEN}", "env_vars"},
		{".github/mcp.json", local, "write ${MCP_GITHUB_TOKEN}", "${GITHUB_TOKEN}"},
		{".kilocode/mcp.json", local, "write ${env:GITHUB_TOKEN}", "write {env:"},
		{".junie/mcp/mcp.json", local, "not known to expand", "${"},
		{"mcp.json.bak", local, "delete the entry", "${"},
		{"opencode.json", `{"mcp": {"s": {"command": ["a"], "environment": {"API_KEY": "RANDOM"}}}}`, "write {env:API_KEY}", "${"},
		{".mcp.json", `{"mcpServers": {"s": ` + remote("https://s.example/mcp", `, "oauth": {"clientSecret": "RANDOM"}`) + `}}`, "--client-secret", "${"},
		{codex, "[mcp_servers.s]\ncommand = 'a'\nenv.API_KEY = 'RANDOM'", "Export API_KEY, and list that name in env_vars", "${"},
		{codex, codexRemote + "?apiKey=RANDOM'", "expands nothing in a URL", "env_vars"},
		{codex, codexRemote + "'\nhttp_headers.Authorization = 'Bearer RANDOM'", "bearer_token_env_var", "env_http_headers"},
		{codex, codexRemote + "'\nhttp_headers.X-Api-Key = 'RANDOM'", "env_http_headers", "bearer"},
	} {
		var fixes string
		for _, f := range risk.Assess(project(t, c.file, c.text), risk.Options{Machine: machine}).Findings() {
			if f.Breaks(risk.LiteralSecret) {
				fixes += f.Fix
			}
		}
		if !strings.Contains(fixes, c.want) || strings.Contains(fixes, c.never) {
			t.Errorf("%s: got %q, want %q and never %q", c.file, fixes, c.want, c.never)
		}
	}
}
