package report_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/clipperhouse/displaywidth"
	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/discovery/riskmap/report"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/test/testenv"
)

const (
	secret  = "Zq7x" + "w2LmZ9tKc4VbN8dHs"
	hostile = "</script><img src=x onerror=alert(1)> [a](https://h.example) @ann #1 | `b` \x1b[31m\u202e\n# 日本語"
)

// sample rates a project with every kind of row, and n plain servers besides.
func sample(t testing.TB, n int) (riskmap.Map, report.Options) {
	t.Helper()
	m := testenv.Machine(t)
	m.Cwd = filepath.Join(m.Home, "my app")
	name, _ := json.Marshal(hostile)
	var more strings.Builder
	for i := range n {
		fmt.Fprintf(&more, `"s%d": {"command": "npx", "args": ["notes-%d"]},`+"\n", i, i)
	}
	for file, text := range map[string]string{
		".mcp.json": `{"mcpServers": {` + more.String() + `
			"files": {"command": "npx", "args": ["@modelcontextprotocol/server-filesystem@1.0.0", "."]},
			"web": {"command": "uvx", "args": ["mcp-server-fetch"]},
			"bridge": {"command": "npx", "args": ["mcp-remote@0.1.0", "http://h.example/` + secret + `/mcp?key=` + secret + `"]},
			"vague": {"type": "http", "url": "${URL}"},
			` + string(name) + `: {"command": "/` + strings.Repeat("long/", 40) + `x", "args": ["--token", "` + secret + `"], "env": {` + string(name) + `: "Bearer ` + secret + `"}}}}`,
		".cursor/mcp.json": "{\n\"mcpServers\": {\"a\": " + secret,
		".vscode/mcp.json": `{"mcpServers": {"stray": {"command": "notes"}}}`,
		".env":             secret,
		"setup.ds.md":      "no header",
	} {
		testenv.WriteFile(t, filepath.Join(m.Cwd, file), text)
	}
	settings, err := config.Default().With("doorman.toml", []byte("[[waive]]\nrule='unpinned-package'\nidentity='pkg:pypi/mcp-server-fetch'\nreason='<b>ours</b>'\nexpires=2999-01-01"))
	testenv.Must(t, err)
	inv, err := discovery.Project(t.Context(), m, m.Cwd)
	testenv.Must(t, err)
	rated, err := riskmap.Build(inv, riskmap.Options{Session: standing.Session{Machine: m, Now: time.Now}, Settings: settings, Root: m.Cwd})
	testenv.Must(t, err)
	return rated, report.Options{Machine: m, Root: m.Cwd, Version: "1.0.0"}
}

func render(t testing.TB, format string, m riskmap.Map, opts report.Options) string {
	t.Helper()
	var b bytes.Buffer
	for _, f := range report.Formats() {
		if f.Name == format {
			testenv.Must(t, f.Write(&b, m, opts))
		}
	}
	return b.String()
}

func TestEveryFormatIsRepeatableAndHoldsNoSecretOrControl(t *testing.T) {
	m, opts := sample(t, 30)
	for _, f := range report.Formats() {
		out := render(t, f.Name, m, opts)
		if !strings.Contains(out, "literal-secret") || strings.Contains(out, "Zq7x") || strings.ContainsAny(out, "\x1b\u202e") {
			t.Errorf("%s lacks the finding, or holds a secret or a control character", f.Name)
		}
		if out != render(t, f.Name, m, opts) {
			t.Errorf("%s differs from run to run", f.Name)
		}
		if render(t, f.Name, riskmap.Map{}, opts) == "" {
			t.Errorf("%s renders nothing for an empty map", f.Name)
		}
	}
}

func TestJSONFollowsItsSchema(t *testing.T) {
	text, err := os.ReadFile(testenv.Repo("docs", "scan.schema.json"))
	testenv.Must(t, err)
	// The published schema lets fields be added; here an undocumented one fails.
	text = bytes.ReplaceAll(text, []byte(`"type": "object",`), []byte(`"type": "object", "additionalProperties": false,`))
	var schema jsonschema.Schema
	testenv.Must(t, schema.UnmarshalJSON(text))
	resolved, err := schema.Resolve(nil)
	testenv.Must(t, err)
	m, opts := sample(t, 1)
	for _, m := range []riskmap.Map{m, {Schema: 1}} {
		var report any
		testenv.Must(t, json.Unmarshal([]byte(render(t, "json", m, opts)), &report))
		testenv.Must(t, resolved.Validate(report))
	}
}

func TestTextFitsEightyColumns(t *testing.T) {
	for _, n := range []int{0, 300} {
		m, opts := sample(t, n)
		for _, opts.Verbose = range []bool{false, true} {
			plain := render(t, "text", m, opts)
			for line := range strings.SplitSeq(plain, "\n") {
				if displaywidth.String(line) > 80 || strings.HasPrefix(line, "#") || strings.HasSuffix(line, " ") {
					t.Errorf("bad line %q", line)
				}
			}
			for i := range n {
				if count := strings.Count(plain, fmt.Sprintf("pkg:npm/notes-%d\n", i)); count != 1 {
					t.Errorf("identity %d is shown %d times", i, count)
				}
			}
			coloured := opts
			coloured.Colour = true
			if out := render(t, "text", m, coloured); out == plain || regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(out, "") != plain {
				t.Error("colour changes nothing, or more than the colour")
			}
		}
	}
}

func TestMarkdownKeepsHostileTextInCodeSpans(t *testing.T) {
	m, opts := sample(t, 0)
	out := render(t, "markdown", m, opts)
	if outside := regexp.MustCompile("`[^`\n]+`").ReplaceAllString(out, ""); strings.ContainsAny(outside, "<>[]@`\\") || strings.Contains(outside, "#1") || strings.Contains(outside, "://") {
		t.Errorf("markup outside code spans:\n%s", outside)
	}
	for line := range strings.SplitSeq(out, "\n") {
		if bars := strings.Count(line, "|") - strings.Count(line, `\|`); strings.HasPrefix(line, "|") && bars != 7 {
			t.Errorf("a row has %d bars: %s", bars, line)
		}
	}
}

func TestSARIFIsAsGitHubTakesIt(t *testing.T) {
	m, opts := sample(t, 2)
	findings := append(m.Findings(), risk.Finding{Rule: "other-tool", Severity: risk.Low, Path: "a b/c.py", Message: "plain"})
	var b bytes.Buffer
	testenv.Must(t, report.SARIF(&b, report.Run{Findings: findings, Problems: m.Problems}, opts))
	log, err := sarif.FromBytes(b.Bytes())
	testenv.Must(t, err)
	run, seen := log.Runs[0], map[string]bool{}
	for _, r := range run.Results {
		rule, at := run.Tool.Driver.Rules[r.RuleIndex], r.Locations[0].PhysicalLocation
		hash := r.PartialFingerprints["primaryLocationLineHash"]
		if *rule.ID != *r.RuleID || *rule.ShortDescription.Text == "" || *rule.FullDescription.Text == "" || *rule.Help.Text == "" ||
			hash == "" || seen[hash] || *at.Region.StartLine < 1 || *at.Region.EndColumn < 1 {
			t.Errorf("incomplete result for %s", *r.RuleID)
		}
		if uri := *at.ArtifactLocation.URI; uri != ".mcp.json" && uri != "a%20b/c.py" {
			t.Errorf("uri %q", uri)
		}
		seen[hash] = true
	}
	if len(run.Results) != len(findings)-1 || *run.Invocations[0].ExecutionSuccessful {
		t.Errorf("%d results of %d findings with one waived, or the broken config is not reported", len(run.Results), len(findings))
	}
	if !strings.Contains(b.String(), "Waived, and left out: 1 finding.") {
		t.Error("the waived finding is left out in silence")
	}
}

func TestCycloneDXListsPackagesAndServices(t *testing.T) {
	m, opts := sample(t, 0)
	var bom cdx.BOM
	testenv.Must(t, cdx.NewBOMDecoder(strings.NewReader(render(t, "cyclonedx", m, opts)), cdx.BOMFileFormatJSON).Decode(&bom))
	var purls []string
	for _, c := range *bom.Components {
		purls = append(purls, c.PackageURL)
	}
	want := "pkg:npm/%40modelcontextprotocol/server-filesystem@1.0.0 pkg:npm/mcp-remote@0.1.0 pkg:pypi/mcp-server-fetch"
	if got := strings.TrimSpace(strings.Join(purls, " ")); got != want || len(*bom.Services) != 1 {
		t.Errorf("got %s and %d services", got, len(*bom.Services))
	}
}

func TestGroupedFindingsKeepTheirOwnFixes(t *testing.T) {
	m, opts := laptopMap(t)
	for _, format := range []string{"text", "markdown"} {
		opts.Verbose = true
		words := strings.Join(strings.Fields(strings.ReplaceAll(render(t, format, m, opts), "`", "")), " ")
		for _, want := range []string{"In ~/.claude.json:1 only: ", "${env:GITHUB_TOKEN}", "env_vars", "~/notes holds .env (in Cursor)", "denied in 1 of 2 places"} {
			if !strings.Contains(words, want) {
				t.Errorf("%s lacks %q:\n%s", format, want, words)
			}
		}
	}
}

func BenchmarkFormats(b *testing.B) {
	for _, n := range []int{300, 3000} {
		m, opts := sample(b, n)
		for _, f := range report.Formats() {
			b.Run(fmt.Sprint(f.Name, "/", n), func(b *testing.B) {
				for b.Loop() {
					testenv.Must(b, f.Write(io.Discard, m, opts))
				}
			})
		}
	}
}
