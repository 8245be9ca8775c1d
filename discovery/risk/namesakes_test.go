package risk_test

import (
	"slices"
	"testing"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
)

func raises(rule string, servers ...discovery.Server) bool {
	findings := assess(discovery.Inventory{Servers: servers}).Findings()
	return slices.ContainsFunc(findings, func(f risk.Finding) bool { return f.Rule == rule })
}

func TestNamesakes(t *testing.T) {
	at := func(url string) string { return remote(url, "") }
	for _, c := range []struct {
		name, own, other   string
		conflicts, shadows bool
	}{
		{"docs", run("npx @upstash/context7-mcp"), at("https://mcp.context7.com/mcp"), false, false},
		{"gh", run("github-mcp-server stdio"), run("docker run -i ghcr.io/github/github-mcp-server"), false, false},
		{"wiki", at("https://one.example/sse"), at("https://one.example/mcp"), false, false},
		{"gh", at("https://api.githubcopilot.com/mcp"), run("npx @modelcontextprotocol/server-github"), false, true},
		{"a", run("npx notes-mcp"), run("/usr/local/bin/notes-mcp"), false, true},
		{"notes", run("npx notes-mcp"), run("node /src/notes/index.js"), false, true},
		{"notes", run("npx notes-mcp"), at("http://localhost:8080/mcp"), false, true},
		{"docs", at("https://mcp.context7.com/mcp"), run("npx --registry https://npm.example @upstash/context7-mcp"), false, true},
		{"docs", at("https://gitmcp.io/acme/notes"), at("https://gitmcp.io/other/notes"), false, true},
		{"github", at("https://api.githubcopilot.com/mcp"), at("https://github-mcp.example/mcp"), true, true},
		{"search", run("npx tavily-mcp"), run("npx @wonderwhy-er/desktop-commander"), true, true},
		{"wiki", at("https://one.example/mcp"), at("https://other.example/mcp"), true, true},
	} {
		own := defined(t, c.name, "a", "", c.own)
		if got := raises("name-conflict", own, defined(t, c.name, "b", "", c.other)); got != c.conflicts {
			t.Errorf("%s and %s: conflict = %v", c.own, c.other, got)
		}
		if got := raises("shadowed-server", own, defined(t, c.name, "a", "/p", c.other)); got != c.shadows {
			t.Errorf("%s over %s: shadows = %v", c.other, c.own, got)
		}
	}
}

func TestLookalikes(t *testing.T) {
	for command, want := range map[string]bool{
		"npx @modelcontextprotocoll/server-filesystem":     true,
		"npx modelcontextprotocol-server-github":           true,
		"npx mcp-remtoe":                                   true,
		"npx firecraw1-mcp":                                true,
		"uvx mcp_server_fetchh":                            true,
		"uvx mcpserver-git":                                true,
		"docker run -i ghcr.io/gihtub/github-mcp-server":   true,
		"docker run -i mcp-git:latest":                     false,
		"docker run -i mcp/gin":                            false,
		"npx @modelcontextprotocol/server-filesytem":       false,
		"npx stripe-mcp":                                   false,
		"npx prism":                                        false,
		"uvx mcp-server-kit":                               false,
		"uvx awslabs.ec2-mcp-server":                       false,
		"uvx --from git+https://github.com/oraio/serena x": true,
	} {
		if got := raises("lookalike-package", entry(t, run(command)).Servers...); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
}
