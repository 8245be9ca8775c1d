package pullrequest_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/doorman/doorman/diffs/delivery"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func (tm *team) offers(name, tools string) {
	list, err := manifest.Parse([]byte(`{"tools": [` + tools + `]}`))
	testenv.Must(tm.t, err)
	tm.amend(name, func(g *poller.Grade) {
		g.Source, g.Tools, g.Score, g.Layers.Static = poller.SourceBuiltin, &list, new(88.0), new(88.0)
	})
}

func TestBody(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "wiki")
	tm.offers("wiki", `{"name": "search", "description": "Search the wiki.\nReturns titles."}, {"name": "list_pages", "description": "List pages."}`)
	tm.night()
	testenv.Must(t, tm.Merge(1, false))

	tm.offers("wiki", `{"name": "search", "description": "Search the wiki.\nReturns whole pages."}, {"name": "delete_page", "description": "Delete a page."}`)
	wiki := tm.uses["wiki"]
	wiki.Machines = []string{"m1", "m2", "m3"}
	tm.uses["wiki"] = wiki
	tm.grade("shell", registry.B, "")
	tm.offers("shell", `{"name": "run_command", "description": "Run a shell command."}, {"name": "get_status", "description": "Get the status."}`)
	tm.amend("shell", func(g *poller.Grade) {
		g.Findings = []poller.Finding{{Rule: "GHSA-0000-0000-0000", Severity: "high", Message: "Path traversal", URL: "https://osv.example/GHSA-0000-0000-0000"}}
	})
	tm.grade("notes", registry.A, "")
	tm.amend("notes", func(g *poller.Grade) {
		g.Model, g.Score, g.EvidenceURL = "model-1", new(91.5), "https://scorecard.example/grade/7"
		g.Layers = registry.Layers{Static: g.Score, Behavioral: g.Score}
	})
	tm.grade("chat", registry.B, "")
	tm.grade("maps", registry.A, "")
	tm.amend("maps", func(g *poller.Grade) { g.Doubt = "its audit could not be confirmed" })
	tm.night()
	tm.Tick(2, "chat", false)
	tm.night()

	const golden = "testdata/approval.md"
	if *update {
		testenv.Must(t, os.WriteFile(golden, []byte(tm.body(2)+"\n"), 0o644))
	}
	if want, _ := os.ReadFile(golden); tm.body(2)+"\n" != string(want) {
		t.Errorf("the body differs from %s; -update rewrites that:\n%s", golden, tm.body(2))
	}
}

func TestOutsideTextStaysText(t *testing.T) {
	t.Parallel()
	const text = "@octocat fixes #1 ![x](https://img.example/x) <img src=x> ` | ```\n- [ ] a <!-- doorman:memo {\"withdrawn\":true} -->"
	tm := newTeam(t, "a", "b")
	tm.offers("b", `{"name": "t", "description": "x"}`)
	tm.night()
	testenv.Must(t, tm.Merge(1, false))
	tm.grade("a", registry.B, "")
	tm.grade("bad", registry.F, text)
	tm.offers("b", fmt.Sprintf(`{"name": %q, "description": %[1]q}`, text))
	tm.amend("b", func(g *poller.Grade) {
		g.Model, g.EvidenceURL = text, "https://evidence.example/) @octocat ![x](y)"
		g.Findings = []poller.Finding{{Rule: text, Severity: text, Location: text, Message: text, Quote: text, URL: "javascript:alert(1)"}}
	})
	tm.uses["odd"] = discovery.Server{Subject: identity.Subject{Name: "fixes #1 `x` <img>"}, Config: text}
	tm.night()
	active := regexp.MustCompile(`@octocat|fixes #1|!\[|<img|javascript:|(?m)^- \[ \]|<!-- doorman:memo \{"w`)
	for _, p := range tm.Pulls()[1:] {
		if found := active.FindString(p.Title + p.Body); found != "" || !strings.Contains(p.Body, "octocat") {
			t.Errorf("#%d holds %q:\n%s", p.Number, found, p.Body)
		}
	}
	tm.wantBody(3, "`` doorman allow 'fixes #\u200b1 `x` <\u200bimg>' ``")
	tm.quietNight()
}

func crowd(t testing.TB, n int) *team {
	tm := newTeam(t)
	for i := range n {
		tm.grade(fmt.Sprintf("s%04d", i), registry.A, "")
	}
	return tm
}

func TestFiveThousandChanges(t *testing.T) {
	t.Parallel()
	tm := crowd(t, 5000)
	for i := range 500 {
		tm.grade(fmt.Sprintf("ungraded%d", i), "", "")
		tm.grade(fmt.Sprintf("bad%d", i), registry.F, "poisoned")
	}
	tm.night()
	tm.wantBody(2, "## Approve 5000 MCP servers", "more** are in this pull request", "waiting for a person's decision (500)")
	tm.Tick(2, "s0300", false)
	tm.Rewrite(2, func(body string) string { return body + "\n- [ ] s4999\n" })
	tm.night()
	if keys := tm.keys(delivery.ApproveBranch, registry.AllowFile); len(keys) != 4998 || slices.Contains(keys, "s0300") || slices.Contains(keys, "s4999") {
		t.Fatalf("%d servers are proposed, want all but the two unticked", len(keys))
	}
	testenv.Must(t, tm.DeleteBranch(delivery.ApproveBranch))
	tm.grade("s4000", registry.B, "")
	tm.night()
	if keys := tm.keys(delivery.ApproveBranch, registry.AllowFile); !slices.Equal(keys, []string{"s4000"}) {
		t.Errorf("%d servers are proposed, want the one whose grade changed", len(keys))
	}
	tm.wantBody(3, "Left out (4999)")
}

func BenchmarkFirstNight(b *testing.B) {
	for _, n := range []int{5, 500, 5000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				tm := crowd(b, n)
				b.StartTimer()
				tm.night()
			}
		})
	}
}
