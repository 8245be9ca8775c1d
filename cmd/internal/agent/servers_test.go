package agent_test

import (
	"strings"
	"testing"

	"github.com/doorman/doorman/cmd/internal/agent"
)

func TestServersGate(t *testing.T) {
	const config, policy = "bot.mcp.json", "mcp_server_allowlist.yaml"
	const unpinned, pinned = `fail: \[notes\] [^|]*unpinned-package[^|]*$`, `"-y", "@acme/notes@1.2.3"`
	token := "ghp_" + strings.Repeat("aB3dE5gH7", 4)
	outcomes{
		"unchanged":          {"pass"},
		"under servers":      {"pass", config, "mcpServers", "servers"},
		"empty mcpServers":   {`fail: \[notes\]`, config, `"mcpServers"`, `"mcpServers": {}, "servers"`, config, "1.2.3", "latest"},
		"latest":             {unpinned, config, "1.2.3", "latest"},
		"range":              {unpinned, config, "1.2.3", "^1.2.3"},
		"scope is no pin":    {unpinned, config, "@1.2.3", "-x"},
		"image":              {unpinned, config, "npx", "docker", config, pinned, `"run", "-i", "acme/notes:latest"`},
		"uvx":                {"pass", config, "npx", "uvx", config, pinned, `"acme-notes==1.2"`},
		"pins not required":  {"pass", config, "1.2.3", "latest", policy, "", "require_pinned_version: false"},
		"not reviewed":       {`fail: \[local\] .*not been reviewed.*trust_review`, config, `"trust_review": {"reviewer": "kim"}`, `"x": 1`},
		"review is true":     {`fail: \[local\] .*not been reviewed`, config, `{"reviewer": "kim"}`, "true"},
		"review is nobody's": {`fail: \[local\] .*not been reviewed`, config, `"kim"`, `""`},
		"full path":          {`fail: \[notes\] the command /usr/bin/npx`, config, "npx", "/usr/bin/npx"},
		"other host":         {`fail: \[local\] the host localhost.example.net`, config, "http://localhost", "https://localhost.example.net"},
		"bridge":             {`fail: \[notes\] the host far.example.net`, config, pinned, `"mcp-remote@0.1.29", "https://far.example.net/mcp"`},
		"neither":            {`fail: \[local\] `, config, `"url"`, `"note"`},
		"short secret":       {`fail: \[notes\] env NOTES_TOKEN [^|]*$`, config, "${NOTES_TOKEN}", "abc"},
		"between references": {`fail: \[notes\] env NOTES_TOKEN [^|]*$`, config, "${NOTES_TOKEN}", "${A}literal${B}"},
		"secret, said once":  {`fail: \[notes\] env NOTES_TOKEN [^|]*literal-secret[^|]*$`, config, "${NOTES_TOKEN}", token},
		"secret in a header": {`fail: \[local\] header Authorization`, config, `"url"`, `"headers": {"Authorization": "Bearer ` + token + `"}, "url"`},
		"secret in args":     {`fail: \[notes\] argument`, config, pinned, pinned + `, "--token", "` + token + `"`},
		"no servers":         {"warn: .*defines no servers", config, `{"mcpServers": {`, `{"mcpServers": {}, "old": {"x": {`, config, "}}}}", "}}}}}"},
		"malformed":          {"fail: .*unreadable-config", config, "}}}}", "}"},
		"no config":          {"fail: .*does not exist", config, "", ""},
		"none named":         {"fail: the profile names no MCP config", "bot.yaml", "mcp_servers", "other"},
		"no policy":          {"error: .*is missing", policy, "", ""},
	}.test(t, agent.ServersGate)
}
