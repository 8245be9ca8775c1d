package report_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/discovery/riskmap/fleet"
	"github.com/doorman/doorman/discovery/riskmap/report"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
)

var noon = time.Date(2027, 3, 31, 12, 0, 0, 0, time.UTC)

func sessionOn(m host.Machine) standing.Session {
	return standing.Session{Machine: m, Now: func() time.Time { return noon }}
}

// reviewed returns a machine whose registry allows version 1.0.0 of acme-notes, and denies 1.0.1.
func reviewed(t testing.TB) host.Machine {
	t.Helper()
	m := testenv.Machine(t)
	dir := registry.User(m).Dir
	const entry = `{"version": 1, "servers": {"notes": {"decision": %q, "package": "pkg:npm/acme-notes", "versions": [%q]}}}`
	testenv.WriteFile(t, filepath.Join(dir, registry.AllowFile), fmt.Sprintf(entry, "allow", "1.0.0"))
	testenv.WriteFile(t, filepath.Join(dir, registry.DenyFile), fmt.Sprintf(entry, "deny", "1.0.1"))
	return m
}

func npx(name string, args ...string) string {
	list, _ := json.Marshal(args)
	return fmt.Sprintf(`%q: {"command": "npx", "args": %s}`, name, list)
}

func servers(entries ...string) string {
	return `{"mcpServers": {` + strings.Join(entries, ", ") + `}}`
}

// kinds are packages whose reach is known, inferred and unknown.
var kinds = []string{
	"@playwright/mcp", "@modelcontextprotocol/server-memory", "@stripe/mcp", "@upstash/context7-mcp",
	"acme-postgres-mcp", "acme-slack-mcp", "acme-widgets",
}

// laptopMap has more servers than the diagram names, and clients that give one server different roots, risks and states.
func laptopMap(t testing.TB) (riskmap.Map, report.Options) {
	t.Helper()
	m := reviewed(t)
	const files = "@modelcontextprotocol/server-filesystem@2026.1.14"
	github := `"github": {"command": "github-mcp-server", "env": {"GITHUB_TOKEN": "` + secret + `"}}`
	claude := []string{github, npx("files", files, "/"), npx("notes", "acme-notes@1.0.0")}
	cursor := []string{github, npx("files", files, "~/notes"), npx("notes", "acme-notes@1.0.1")}
	for i := range 30 {
		claude = append(claude, npx(fmt.Sprint("tool-", i), fmt.Sprint("acme-tool-", i)))
	}
	for i := range 14 {
		cursor = append(cursor, npx(fmt.Sprint("alias-", i), "acme-aliased@1.0.0"))
	}
	var gemini []string
	for i, kind := range kinds {
		gemini = append(gemini, npx(fmt.Sprint("kind-", i), kind+"@1.0.0"))
	}
	for file, text := range map[string]string{
		".claude.json":                      servers(claude...),
		".claude/settings.json":             `{"permissions": {"defaultMode": "bypassPermissions"}}`,
		".cursor/mcp.json":                  servers(cursor...),
		".gemini/settings.json":             servers(gemini...),
		".codex/config.toml":                "[mcp_servers.github]\ncommand = 'github-mcp-server'\nenv.GITHUB_TOKEN = '" + secret + "'\n",
		".codeium/windsurf/mcp_config.json": servers(`"files": {"command": "npx", "args": ["` + files + `", "/srv"], "disabled": true}`),
		"notes/.env":                        "",
	} {
		testenv.WriteFile(t, filepath.Join(m.Home, file), text)
	}
	return mapOf(t, m)
}

func mapOf(t testing.TB, m host.Machine) (riskmap.Map, report.Options) {
	t.Helper()
	rated, _, err := riskmap.Scan(t.Context(), riskmap.Request{Options: riskmap.Options{Session: sessionOn(m)}})
	testenv.Must(t, err)
	return rated, report.Options{Machine: m, Version: "1.0.0", Time: noon}
}

// fleetMap has 200 machines. One in ten runs acme-notes, and only the first runs the version that is denied.
func fleetMap(t testing.TB) (riskmap.Map, report.Options) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	inventories := map[string][]byte{}
	for i := range 200 {
		m := testenv.Machine(t)
		for _, file := range []string{".claude.json", ".cursor/mcp.json"} {
			var entries []string
			for _, n := range random.Perm(60)[:random.IntN(4)] {
				version := []string{"1.0.0", "2.0.0", "latest"}[random.IntN(3)]
				name := fmt.Sprint("acme-tool-", n)
				if n < 4*len(kinds) {
					name = kinds[n%len(kinds)]
				}
				entries = append(entries, npx(fmt.Sprint("s", n), name+"@"+version))
			}
			if i == 0 {
				entries = append(entries, npx("notes", "acme-notes@1.0.1"))
			} else if i%10 == 0 {
				entries = append(entries, npx("notes", "acme-notes@1.0.0"))
			}
			testenv.WriteFile(t, filepath.Join(m.Home, file), servers(entries...))
		}
		if i%50 == 1 {
			testenv.WriteFile(t, filepath.Join(m.Home, ".claude/settings.json"), `{"permissions": {"defaultMode": "bypassPermissions"}}`)
		}
		m.Env = map[string]string{fleet.IDVariable: fmt.Sprint(i)}
		inv, err := fleet.Take(sessionOn(m), "host", discovery.User(m))
		testenv.Must(t, err)
		inv.Enforcement = []*fleet.Enforcement{{Mode: "enforce"}, {Mode: "enforce"}, {Mode: "monitor"}, nil}[random.IntN(4)]
		inventories[fmt.Sprintf("laptop-%d.json", i)], err = json.Marshal(inv)
		testenv.Must(t, err)
	}
	admin := reviewed(t)
	m, err := fleet.FromFiles("inventory", inventories, noon).Map(riskmap.Options{Session: sessionOn(admin)})
	testenv.Must(t, err)
	m.Searched = []string{"inventory"}
	return m, report.Options{Machine: admin, Version: "1.0.0", Time: noon}
}

// TestPageInABrowser has testdata/browse.js hold each page to its JSON report.
// With $DOORMAN_PICTURES naming a folder, the pages and pictures of them are left there.
func TestPageInABrowser(t *testing.T) {
	titles := map[string]string{}
	for _, c := range clients.All() {
		titles[c.ID] = c.Title
	}
	encodedTitles, err := json.Marshal(titles)
	testenv.Must(t, err)
	for name, build := range map[string]func(testing.TB) (riskmap.Map, report.Options){
		"laptop":  laptopMap,
		"fleet":   fleetMap,
		"hostile": func(t testing.TB) (riskmap.Map, report.Options) { return sample(t, 3) },
		"long":    func(t testing.TB) (riskmap.Map, report.Options) { return sample(t, 300) },
		"empty":   func(t testing.TB) (riskmap.Map, report.Options) { return mapOf(t, testenv.Machine(t)) },
		"unreadable": func(t testing.TB) (riskmap.Map, report.Options) {
			m := testenv.Machine(t)
			testenv.WriteFile(t, filepath.Join(m.Home, ".cursor", "mcp.json"), "{")
			return mapOf(t, m)
		},
	} {
		t.Run(name, func(t *testing.T) {
			playwright, chromium := testenv.NPM(t, "playwright-core"), testenv.Program(t, "chromium")
			m, opts := build(t)
			stem := filepath.Join(cmp.Or(os.Getenv("DOORMAN_PICTURES"), t.TempDir()), name)
			testenv.WriteFile(t, stem+".html", render(t, "html", m, opts))
			testenv.WriteFile(t, stem+".json", render(t, "json", m, opts))
			browse := exec.CommandContext(t.Context(), "node", filepath.Join("testdata", "browse.js"), playwright, chromium, stem, string(encodedTitles))
			if out, err := browse.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
		})
	}
}
