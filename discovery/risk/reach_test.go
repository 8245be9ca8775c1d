package risk_test

import (
	"fmt"
	"testing"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/listed"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry/manifest"
)

func certainty(r risk.Reach) string {
	switch {
	case r.Known && len(r.Inferred) > 0:
		return "both"
	case r.Known:
		return fmt.Sprint("known ", r.Capabilities)
	case len(r.Inferred) > 0:
		return fmt.Sprint("inferred ", r.Inferred)
	}
	return fmt.Sprint("unknown ", r.Capabilities)
}

func TestReachOfCopiesAndNamesakes(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a", run("github-mcp-server stdio"), "known [code-hosting]"},
		{"a", run(`C:\tools\GitHub-MCP-Server.exe stdio`), "known [code-hosting]"},
		{"a", run("/usr/local/bin/mcp-server-fetch"), "known [network]"},
		{"a", run("python -m mcp_server_git"), "known [files]"},
		{"a", run("node /opt/node_modules/@playwright/mcp/cli.js"), "known [browser network]"},
		{"a", run("uvx --from git+https://github.com/oraios/serena serena start-mcp-server"), "known [files shell]"},
		{"a", run("go run github.com/github/github-mcp-server/cmd/github-mcp-server@v1.0.0"), "known [code-hosting]"},
		{"a", run("docker run -i registry.corp.example/hub/mcp/fetch"), "known [network]"},
		{"a", remote("https://radar.mcp.cloudflare.com/mcp", ""), "known [cloud]"},

		{"a", run("npx @acme/mcp-postgres"), "inferred [database]"},
		{"a", run("node /src/slack-mcp/dist/index.js"), "inferred [messaging]"},
		{"a", run("npx slack-file-upload"), "inferred [messaging]"},
		{"GitLab", run("notes"), "inferred [code-hosting]"},
		{"a", withEnv("STRIPE_SECRET_KEY", "${KEY}"), "inferred [payments]"},
		{"a", remote("https://jira.corp.example/mcp", ""), "inferred [cloud]"},

		{"a", run("notes --client claude"), "unknown []"},
		{"a", run("node /home/u/github/notes/index.js"), "unknown []"},
		{"a", run("npx slackline"), "unknown []"},
		{"a", withEnv("LOG_FILE", "on"), "unknown []"},
		{"a", remote("https://notes.vercel.app/mcp", ""), "unknown []"},
		{"a", remote("https://mcp.context7.com.example/mcp", ""), "inferred [network]"},
		{"github.com/acme/notes", run("notes"), "unknown []"},
		{"memory", run("notes"), "unknown []"},
	} {
		inv := discovery.Inventory{Servers: []discovery.Server{defined(t, c.name, "a", "", c.text)}}
		if got := certainty(assess(inv).Servers[0].Reach); got != c.want {
			t.Errorf("%s %s: got %s, want %s", c.name, c.text, got, c.want)
		}
	}
}

func TestAGuessRaisesAndSilencesNothing(t *testing.T) {
	timeCopy := defined(t, "time", "a", "", run("./mcp-server-time"))
	timeCopy.AutoApproval = &discovery.AutoApproval{Key: "alwaysAllow", Tools: []string{"delete_file"}}
	guessed := []discovery.Server{defined(t, "postgres", "a", "", run("one")), defined(t, "fetch", "a", "", run("other")), timeCopy}
	if got := summary(assess(discovery.Inventory{Servers: guessed}).Findings()); got != "auto-approval:medium" {
		t.Errorf("got %q", got)
	}
}

func TestReachFromTheGradersList(t *testing.T) {
	shell := []manifest.Capability{manifest.Shell}
	for _, c := range []struct {
		text  string
		tools listed.Tools
		want  string
	}{
		{run("npx notes"), listed.Tools{Capabilities: shell}, "known [shell]"},
		{run("npx notes"), listed.Tools{Capabilities: shell, Partial: true}, "unknown [shell]"},
		{remote("https://notes.example/mcp", ""), listed.Tools{}, "known [network]"},
	} {
		opts := risk.Options{ListedTools: func(identity.Identity) *listed.Tools { return &c.tools }}
		if got := certainty(risk.Assess(entry(t, c.text), opts).Servers[0].Reach); got != c.want {
			t.Errorf("%s: got %s, want %s", c.text, got, c.want)
		}
	}
}
