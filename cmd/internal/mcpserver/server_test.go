package mcpserver

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/doorman/doorman/internal/test/testenv"
)

func TestNothingIsRunRecordedOrTrustedOnRequest(t *testing.T) {
	p := newProject(t)
	p.adoptAgent(1)
	p.write("a.ds.md", dossierOf("A", "body"))
	s := p.serve(Options{})
	s.answer("run_eval_suite", nil, `"status":"pass"`, `"mode":"static"`, `"id":"c0"`)
	s.refuses("run_eval_suite", args{"mode": "live"}, "only recorded transcripts")
	s.refuses("run_eval_suite", args{"record": true}, "only recorded transcripts")
	s.refuses("run_all_gates", args{"mode": "live"}, "mode")
	s.refuses("verify_dossier", args{"path": "a.ds.md", "trusted_keys_path": "keys.txt"}, "trusted_keys_path")
}

func TestBadArgumentsAreExplained(t *testing.T) {
	p := newProject(t)
	p.write("a.ds.md", dossierOf("A", "é"))
	s := p.serve(Options{})
	s.refuses("scan", args{"path": "absent"}, "cannot scan")
	s.refuses("scan", args{"min_risk": "severe"}, "critical")
	s.refuses("scan", args{"offset": -1}, "minimum")
	s.refuses("scan", args{"path": strings.Repeat("a/", 50_000)}, "limit")
	s.refuses("read_dossier", nil, "path")
	s.refuses("read_dossier", args{"path": "a.ds.md", "offset": 1}, "next_offset")
	s.refuses("read_dossier", args{"path": "a.ds.md", "offset": 2}, "next_offset")
	s.refuses("list_dossiers", args{"path": "absent"}, "cannot list")
	s.refuses("list_dossiers", args{"path": "a.ds.md"}, "not a folder")
	s.refuses("review_prompt", nil, "doorman agent init")
	s.answer("verify_dossier", args{"path": "absent.ds.md"}, `"recommendation":"BLOCK"`)
}

func TestStatusExplainsABlock(t *testing.T) {
	p := newProject(t)
	p.write(".mcp.json", `{"mcpServers": {"wiki": {"url": "https://wiki.example/mcp"}, "notes": {"url": "https://notes.example/mcp"}, "new": {"url": "https://new.example/mcp"}}}`)
	p.write("~/.doorman/registry/allowlist.json", `{"version": 1, "servers": {"wiki": {"decision": "allow", "url": "https://wiki.example/mcp", "basis": "operator"}}}`)
	p.write("~/.doorman/registry/denylist.json", `{"version": 1, "servers": {"bad": {"decision": "deny", "url": "https://notes.example/mcp", "hard_fail": "injection", "grade": "F"}}}`)
	p.write("registry/allowlist.json", `{"version": 1, "servers": {"new": {"decision": "allow", "url": "https://new.example/mcp", "basis": "operator"}}}`)
	p.write("registry/denylist.json", `{"version": 1, "servers": {}}`)
	s := p.serve(Options{})
	s.answer("registry_status", nil, `"allow_count":1,"deny_count":1`, `"denied":[{"key":"bad"`, "the project is not trusted", `"problems":[]`)
	for server, wanted := range map[string][]string{
		"wiki":                           {`"trust":"operator","verdict":"PASS"`},
		"mcp__notes__search":             {`"trust":"denied","verdict":"BLOCK"`, "hard fail: injection", "doorman lift bad"},
		"https://NOTES.example/mcp?k=1":  {`"name":"notes"`, "server_denied"},
		"new":                            {"server_unknown", "does not count", "doorman allow new"},
		"pkg:npm/never-configured@1.0.0": {`"identity":"pkg:npm/never-configured"`, "server_unknown"},
	} {
		if text := s.answer("registry_status", args{"server": server}, wanted...); strings.Count(text, `"verdict"`) != 1 {
			t.Errorf("%s: %s", server, text)
		}
	}
	p.write("~/.doorman/registry/denylist.json", "{")
	s.answer("registry_status", args{"server": "wiki"}, `"verdict":"BLOCK"`, "registry_damaged", "denylist.json")
}

func TestALongScanIsCutAndCanBePagedOrNarrowed(t *testing.T) {
	p := newProject(t)
	p.write(".mcp.json", servers(300))
	s := p.serve(Options{})
	s.answer("scan", nil, `"cut":[{"field":"servers"`, `"total":300`, "offset", `"servers":[{"name":"s9"`, `"servers":300`)
	type listed struct{ Servers []struct{ Name string } }
	names := map[string]bool{}
	for offset := 0; offset < 300; {
		page := decode[listed](t, s.answer("scan", args{"offset": offset}, `"name"`)).Servers
		for _, server := range page {
			names[server.Name] = true
		}
		offset += max(len(page), 1)
	}
	if len(names) != 300 {
		t.Errorf("the pages hold %d servers", len(names))
	}
	for want, arguments := range map[int]args{30: {"min_risk": "medium"}, 1: {"server": "SERVER-123"}, 0: {"offset": 301}} {
		if got := decode[listed](t, s.answer("scan", arguments)).Servers; len(got) != want {
			t.Errorf("%v lists %d servers, want %d", arguments, len(got), want)
		}
	}
}

func TestALongDossierComesInWholePages(t *testing.T) {
	p := newProject(t)
	body := strings.Repeat("Step: say \"héllo\" 🙂\r\n", 4000) + strings.Repeat("é", 30_000)
	p.write("a.ds.md", dossierOf("A", body))
	s := p.serve(Options{})
	var joined string
	for more := true; more; {
		page := decode[struct {
			Body, Partial string
			NextOffset    int `json:"next_offset"`
		}](t, s.answer("read_dossier", args{"path": "a.ds.md", "offset": len(joined)}))
		joined += page.Body
		if more = page.NextOffset > 0; more && (page.NextOffset != len(joined) || page.Partial == "") {
			t.Fatalf("next_offset %d after %d bytes, with the note %q", page.NextOffset, len(joined), page.Partial)
		}
	}
	if joined != body {
		t.Errorf("the pages hold %d bytes of %d", len(joined), len(body))
	}
}

func TestHiddenAndOversizedTextIsTamed(t *testing.T) {
	p := newProject(t)
	p.write("a.ds.md", dossierOf(strings.Repeat("title ", 100_000), strings.Repeat("\U000E0041\x1b", 50_000)))
	s := p.serve(Options{})
	s.answer("read_dossier", args{"path": "a.ds.md"}, `"body":"\\U000e0041\\u001b`, `"field":"metadata.title"`, "frontmatter is too large", "invisible characters")
	s.answer("list_dossiers", nil, `"field":"dossiers[].title"`, `"total":600000`)
}

func TestLongGateResultsKeepTheirStatus(t *testing.T) {
	p := newProject(t)
	p.write(".mcp.json", servers(2))
	p.adoptAgent(600)
	suite, err := os.ReadFile(p.Abs(".agent-policy/evals/app_suite.yaml"))
	testenv.Must(t, err)
	p.write(".agent-policy/evals/app_suite.yaml", string(suite)+"  - {id: failing, transcript_fixture: absent.json}\n")
	p.serve(Options{}).answer("run_all_gates", nil, `"cases":[{"id":"failing"`, `"overall_status":"pass"`, `"field":"gates[].details.tool_sha256"`, `"gate":"eval_regression"`)
}

func TestDocsListEveryToolAndArgument(t *testing.T) {
	page, err := os.ReadFile(testenv.Repo("docs", "mcp.md"))
	testenv.Must(t, err)
	for tool, err := range newProject(t).serve(Options{}).Tools(t.Context(), nil) {
		testenv.Must(t, err)
		_, row, _ := strings.Cut(string(page), "\n| `"+tool.Name+"` |")
		cell, _, _ := strings.Cut(row, "|")
		listed := regexp.MustCompile(`\w+`).FindAllString(cell, -1)
		slices.Sort(listed)
		if want := slices.Sorted(maps.Keys(tool.InputSchema.(args)["properties"].(args))); !slices.Equal(listed, want) {
			t.Errorf("%s is documented with %v, and takes %v", tool.Name, listed, want)
		}
	}
}

// BenchmarkTools calls each tool on n servers and dossiers, an agent of n tools
// and cases, a remote server of 33n tools and a body of 17n kB.
func BenchmarkTools(b *testing.B) {
	for _, n := range []int{30, 300} {
		p := newProject(b)
		p.write(".mcp.json", servers(n))
		p.adoptAgent(n)
		for i := range n {
			p.write(fmt.Sprintf("runbooks/%d.ds.md", i), dossierOf("Step", "Do it.\n"))
		}
		p.write("node_modules/long.ds.md", dossierOf("Long", strings.Repeat("Do the next one.\n", 1000*n)))
		s := p.serve(Options{Network: publicServer(b, 100*n/3, "Returns the last note.")})
		long := args{"path": "node_modules/long.ds.md"}
		arguments := map[string]args{"grade": {"url": publicURL}, "verify_dossier": long, "read_dossier": long}
		for _, tool := range slices.Sorted(maps.Keys(s.schemas)) {
			b.Run(fmt.Sprint(tool, "/", n), func(b *testing.B) {
				for b.Loop() {
					if result, err := s.CallTool(b.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments[tool]}); err != nil || result.IsError {
						b.Fatal(err, result)
					}
				}
			})
		}
	}
}
