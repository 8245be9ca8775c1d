package risk_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

// defined is a server of a client, in a project or, with none, in the user's own config.
func defined(t testing.TB, name, client, project, text string) discovery.Server {
	t.Helper()
	s := entry(t, text).Servers[0]
	s.Name, s.Client, s.Project, s.Config = name, client, project, project+"/"+client+".json"
	if project == "" {
		s.Scope = clients.User
	}
	return s
}

func TestRulesAcrossServers(t *testing.T) {
	one, other := remote("https://one.example/mcp", ""), remote("https://other.example/mcp", "")
	data, web := run(files+"/srv"), run("uvx mcp-server-fetch==1.0")
	unprompted := defined(t, "web", "a", "/p", web)
	unprompted.AutoApproval = &discovery.AutoApproval{Key: "trust", All: true}
	for name, c := range map[string]struct {
		servers []discovery.Server
		want    string
	}{
		"same server twice":      {[]discovery.Server{defined(t, "s", "a", "", one), defined(t, "s", "a", "/p", one)}, ""},
		"two projects":           {[]discovery.Server{defined(t, "s", "a", "/p", one), defined(t, "s", "a", "/q", other)}, ""},
		"two clients":            {[]discovery.Server{defined(t, "s", "a", "", one), defined(t, "s", "b", "", other)}, "name-conflict:low name-conflict:low"},
		"project over user":      {[]discovery.Server{defined(t, "s", "a", "", one), defined(t, "s", "a", "/p", other)}, "shadowed-server:high"},
		"one server has it all":  {[]discovery.Server{defined(t, "gh", "a", "", remote("https://api.githubcopilot.com/mcp", "")), defined(t, "docs", "a", "", remote("https://mcp.context7.com/mcp", ""))}, ""},
		"in different clients":   {[]discovery.Server{defined(t, "data", "a", "", data), defined(t, "web", "b", "", web)}, ""},
		"in different projects":  {[]discovery.Server{defined(t, "data", "a", "/p", data), defined(t, "web", "a", "/q", web)}, ""},
		"said once for a client": {[]discovery.Server{defined(t, "data", "a", "", data), defined(t, "web", "a", "", web), defined(t, "more", "a", "/p", web)}, "toxic-combination:info"},
		"without a prompt":       {[]discovery.Server{defined(t, "data", "a", "", data), unprompted}, "auto-approval:high toxic-combination:high"},
	} {
		if got := summary(assess(discovery.Inventory{Servers: c.servers}).Findings()); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestStanding(t *testing.T) {
	inv := entry(t, remote("https://h.example/mcp", bearer("${BILLING_TOKEN}")))
	for want, standing := range map[string]registry.Standing{
		"": {Status: registry.Operator, Entry: registry.Entry{Identity: inv.Servers[0].Identity}},
		"denied-server:high forwarded-secret:medium":          {Status: registry.Denied},
		"forwarded-secret:medium hard-failed-server:critical": {Status: registry.Denied, Entry: registry.Entry{Evidence: registry.Evidence{HardFail: "poisoned"}}},
	} {
		if got := summary(risk.Assess(inv, risk.Options{Standings: []registry.Standing{standing}}).Findings()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWaivers(t *testing.T) {
	now := time.Date(2027, 3, 31, 23, 0, 0, 0, time.UTC)
	const own = "identity = 'pkg:npm/@acme/notes'\n"
	for waiver, waived := range map[string]bool{
		own: true, own + "expires = 2027-03-31": true, own + "expires = '2027-03-30'": false,
		"identity = 'pkg:npm/notes'": false, "config = '~/app/.mcp.json'": false,
	} {
		settings, err := config.Default().With("doorman.toml", []byte("[[waive]]\nrule = 'unpinned-package'\nreason = 'ours'\n"+waiver))
		if err != nil {
			t.Fatal(err)
		}
		got := summary(risk.Assess(entry(t, run("sudo npx @acme/notes")), risk.Options{Machine: machine, Waivers: settings.Waivers, Now: now}).Findings())
		if want := "runs-as-root:high unpinned-package:" + map[bool]string{true: "none", false: "medium"}[waived]; got != want {
			t.Errorf("%s: got %q, want %q", waiver, got, want)
		}
	}
	for _, rule := range []string{"no-such-rule", "hard-failed-server", "denied-server"} {
		if risk.CheckWaivers([]config.Waiver{{Rule: rule}}) == nil {
			t.Errorf("a waiver of %s is accepted", rule)
		}
	}
}

func TestFingerprintsSurviveMovedLinesAndCheckouts(t *testing.T) {
	fingerprint := func(dir, before, variable string) string {
		text := before + `{"mcpServers": {"s": {"command": "node", "args": ["s.js"], "env": {"` + variable + `": "` + random + `"}}}}`
		inv := discovery.FromFiles(machine, dir, map[string][]byte{".mcp.json": []byte(text)})
		return risk.Assess(inv, risk.Options{Root: dir}).Findings()[0].Fingerprint
	}
	if first := fingerprint("/a", "", "A_TOKEN"); first != fingerprint("/b/c", "\n\n", "A_TOKEN") || first == fingerprint("/a", "", "B_TOKEN") {
		t.Error("the fingerprint follows the place, or does not follow the secret's name")
	}
}

func TestReach(t *testing.T) {
	for text, want := range map[string]string{
		run("notes"):            "false [] [] []",
		run(files + "~/a /srv"): "true [files] [~/a /srv] []",
		run("docker run -e NOTES_TOKEN -v /srv:/data mcp/filesystem /data"): "true [files] [/srv] [NOTES_TOKEN]",
		withEnv("DATABASE_URL", "postgres://app:RANDOM@db/app"):             "false [database] [] [DATABASE_URL]",
		remote("https://api.githubcopilot.com/mcp", bearer("${GH_PAT}")):    "true [code-hosting] [] [GH_PAT]",
	} {
		r := assess(entry(t, text)).Servers[0].Reach
		var roots []string
		for _, root := range r.Roots {
			roots = append(roots, root.Path)
		}
		if got := fmt.Sprint(r.Known, r.Capabilities, roots, r.Credentials); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	pinned := func(registry.Standing) manifest.Manifest {
		return manifest.Manifest{Tools: []manifest.Tool{{Name: "send_email"}}}
	}
	r := risk.Assess(entry(t, run("notes")), risk.Options{PinnedTools: pinned}).Servers[0].Reach
	if got := fmt.Sprint(r.Known, r.Capabilities); got != "true [messaging]" {
		t.Errorf("pinned tools: got %s", got)
	}
}

func TestRulesPage(t *testing.T) {
	var b strings.Builder
	b.WriteString("| Rule | Usual severity | Finds |\n|---|---|---|\n")
	for _, r := range risk.Rules() {
		fmt.Fprintf(&b, "| [`%s`](#%s) | %s | %s |\n", r.ID, r.ID, r.Severity, r.Title)
	}
	for _, r := range risk.Rules() {
		fmt.Fprintf(&b, "\n## %s\n\n%s. %s\n\n**Fix:** %s\n", r.ID, r.Title, r.Why, r.Fix)
	}
	path := testenv.Repo("docs", "rules.md")
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(page), "| Rule |")
	testenv.Generated(t, path, introduction+b.String())
}

func BenchmarkAssess(b *testing.B) {
	for _, n := range []int{300, 3_000, 30_000} {
		var inv discovery.Inventory
		for i := range n {
			text := []string{run(fmt.Sprint("npx -y notes-", i)), run(files + "/srv"), shell("cd /srv && notes --token RANDOM"), remote("https://mcp.exa.ai/mcp", bearer("${KEY}"))}[i%4]
			inv.Servers = append(inv.Servers, defined(b, fmt.Sprint("s", i%7), "a", fmt.Sprint("/p", i/4), text))
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				assess(inv)
			}
		})
	}
}
