package diffs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

const wiki = "https://wiki.example/mcp"

func configured(name, server string) discovery.Server {
	s := discovery.Server{Subject: identity.Subject{Name: name}, Config: ".mcp.json"}
	s.Identity, _ = identity.Parse(server)
	_, s.Version, _ = identity.ParsePurl(server)
	s.URL, _ = identity.Spelling(server)
	return s
}

func grade(server string, band registry.Band, more ...func(*poller.Grade)) poller.Grade {
	s := configured("", server)
	g := poller.Grade{Identity: s.Identity, Version: s.Version, Band: band, Source: poller.SourceBuiltin}
	for _, change := range more {
		change(&g)
	}
	return g
}

func tools(list string) func(*poller.Grade) {
	return func(g *poller.Grade) {
		m, _ := manifest.Parse([]byte(list))
		g.Tools = &m
	}
}

func fromScorecard(g *poller.Grade) { g.Source = poller.SourceScorecard }

func malicious(unpinned bool) func(*poller.Grade) {
	return func(g *poller.Grade) {
		g.Source, g.HardFail, g.Versions, g.Unpinned = poller.SourceOSV, "malicious", []string{g.Version}, unpinned
	}
}

func outline(p diffs.Plan) string {
	var parts []string
	for _, c := range append(p.Revocations, p.Approvals...) {
		keys := strings.ReplaceAll(c.Name(), c.Identity.Slug(), "SLUG")
		parts = append(parts, strings.ReplaceAll(fmt.Sprint(c.Kind, " ", keys, " ", c.Versions, " -", c.Removes), " -[]", ""))
	}
	for _, n := range p.Refused {
		parts = append(parts, "refuse: "+n.Reason)
	}
	return strings.ReplaceAll(strings.Join(parts, "; "), " []", "")
}

func TestPropose(t *testing.T) {
	const (
		gradedA  = `"wiki": {"decision": "allow", "url": "` + wiki + `", "grade": "A", "source": "builtin"}`
		nameOnly = `"wiki": {"decision": "allow", "basis": "operator"}`
	)
	type (
		grades  = []poller.Grade
		servers = []discovery.Server
	)
	untrusted := configured("wiki", wiki)
	untrusted.Untrusted = true
	for name, c := range map[string]struct {
		allow, deny string
		in          diffs.Input
		want        string
	}{
		"the same band is no change": {allow: gradedA, in: diffs.Input{Grades: grades{grade(wiki, "A")}}},
		"the lowest band decides":    {allow: gradedA, in: diffs.Input{Grades: grades{grade(wiki, "A"), grade(wiki, "C", fromScorecard)}}, want: "update wiki"},
		"a server that is down keeps its band": {
			allow: gradedA, in: diffs.Input{Grades: grades{grade(wiki, ""), grade(wiki, "B", fromScorecard)}},
		},
		"one F outweighs an A": {allow: gradedA, in: diffs.Input{Grades: grades{grade(wiki, "A"), grade(wiki, "F", fromScorecard)}}, want: "deny wiki -[wiki]"},
		"below the minimum":    {in: diffs.Input{MinGrade: "B", Grades: grades{grade(wiki, "C")}}, want: "refuse: graded C, below the minimum of B"},
		"an outage approves nothing": {
			in: diffs.Input{Outage: true, Grades: grades{grade(wiki, "A"), grade("https://bad.example", "F")}}, want: "deny SLUG",
		},
		"an outage withdraws nothing":  {in: diffs.Input{Outage: true, Pending: grades{grade(wiki, "A")}}, want: "allow SLUG"},
		"nor does a server's downtime": {in: diffs.Input{Grades: grades{grade(wiki, "")}, Pending: grades{grade(wiki, "A")}}, want: "allow SLUG"},
		"but a failure does":           {in: diffs.Input{Outage: true, Grades: grades{grade(wiki, "F")}, Pending: grades{grade(wiki, "A")}}, want: "deny SLUG"},
		"a name of another server is not taken": {
			allow: gradedA, in: diffs.Input{Servers: servers{configured("wiki", "https://new.example")}, Grades: grades{grade("https://new.example", "A")}},
			want: "allow SLUG",
		},
		"nor denied for it": {
			allow: gradedA, in: diffs.Input{Servers: servers{configured("wiki", "https://new.example")}, Grades: grades{grade("https://new.example", "F")}},
			want: "deny SLUG",
		},
		"a name that two servers share goes to neither": {
			in: diffs.Input{Servers: servers{configured("wiki", wiki), configured("wiki", "https://new.example")}, Grades: grades{grade(wiki, "A")}}, want: "allow SLUG",
		},
		"a name-only allow is bound":   {allow: nameOnly, in: diffs.Input{Servers: servers{configured("wiki", wiki)}, Grades: grades{grade(wiki, "A")}}, want: "update wiki"},
		"a name-only allow is revoked": {allow: nameOnly, in: diffs.Input{Servers: servers{configured("wiki", wiki)}, Grades: grades{grade(wiki, "F")}}, want: "deny wiki -[wiki]"},
		"but not by a cloned project":  {allow: nameOnly, in: diffs.Input{Servers: servers{untrusted}, Grades: grades{grade(wiki, "F")}}, want: "deny SLUG"},
		"an allow beside its denial goes": {
			allow: gradedA, deny: `"wiki-example": {"decision": "deny", "url": "` + wiki + `/", "grade": "F"}`, want: "deny wiki, wiki-example -[wiki]",
		},
		"so does one that holds a hard fail": {allow: `"wiki": {"decision": "allow", "hard_fail": "x"}`, want: "deny wiki -[wiki]"},
		"a denied name is not allowed by another key": {
			deny: `"wiki": {"decision": "deny", "why": "no"}`, in: diffs.Input{Servers: servers{configured("wiki", wiki)}, Grades: grades{grade(wiki, "A")}},
			want: `refuse: graded A now, but it is denied as "wiki" (no)`,
		},
		"a graded version is allowed alone": {
			in: diffs.Input{Servers: servers{configured("mail", "pkg:npm/mail@1")}, Grades: grades{grade("pkg:npm/mail@1", "A")}}, want: "allow mail [1]",
		},
		"a malicious version spares the others": {
			allow: `"mail": {"decision": "allow", "package": "pkg:npm/mail", "versions": ["1", "2"]}`,
			in:    diffs.Input{Grades: grades{grade("pkg:npm/mail@2", "F", malicious(true))}}, want: "deny SLUG [2] -[mail]",
		},
		"but not an allow of any version": {
			allow: `"mail": {"decision": "allow", "package": "pkg:npm/mail"}`,
			in:    diffs.Input{Grades: grades{grade("pkg:npm/mail@2", "F", malicious(true))}}, want: "deny mail [2] -[mail]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			base := files{registry.AllowFile: []byte(`{"servers": {` + c.allow + `}}`), registry.DenyFile: []byte(`{"servers": {` + c.deny + `}}`)}
			if c.in.Registry = base.open(t).Draft(nil); c.in.MinGrade == "" {
				c.in.MinGrade = registry.C
			}
			plan := diffs.Propose(c.in)
			if got := outline(plan); got != c.want {
				t.Fatalf("got  %s\nwant %s", got, c.want)
			}
			c.in.Registry = base.applying(t, registry.Stamp{}, append(plan.Revocations, plan.Approvals...)).open(t).Draft(nil)
			if again := diffs.Propose(c.in); !again.Empty() || c.in.Registry.Defects(c.in.Now) != nil {
				t.Errorf("then %s, with defects %v", outline(again), c.in.Registry.Defects(c.in.Now))
			}
		})
	}
}

func TestChangedToolsAreShownAndReorderedOnesAreNot(t *testing.T) {
	propose := func(base files, list string) diffs.Plan {
		return diffs.Propose(diffs.Input{Registry: base.open(t).Draft(nil), MinGrade: "C", Grades: []poller.Grade{grade(wiki, "A", tools(list))}})
	}
	base := files{}.applying(t, registry.Stamp{}, propose(nil, `[{"name": "a", "description": "Reads."}, {"name": "b"}]`).Approvals)
	if plan := propose(base, `[{"name": "b"}, {"description": "Reads.", "name": "a"}]`); !plan.Empty() {
		t.Errorf("reordering gave %s", outline(plan))
	}
	var text strings.Builder
	if err := propose(base, `[{"name": "a", "description": "Reads\u001b more."}, {"name": "run_shell"}]`).WriteText(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"its tools changed", "tool added: run_shell (critical)", "tool removed: b", "tool changed: a", `Reads\u001b more.`} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("no %q in\n%s", want, &text)
		}
	}
}
