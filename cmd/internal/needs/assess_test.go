package needs

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
)

func candidates(t *testing.T, text string) ([]Offer, error) {
	path := filepath.Join(t.TempDir(), "servers.json")
	testenv.WriteFile(t, path, text)
	return readCandidates(path)
}

func server(t *testing.T, name, address string) []discovery.Server {
	id, err := identity.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return []discovery.Server{{Subject: identity.Subject{Name: name, Use: identity.Use{Identity: id}}}}
}

func TestAssess(t *testing.T) {
	const browse, chat, code = "check it in a real browser", "tell the team on Slack", "open a pull request"
	for _, c := range []struct {
		name, prompt string
		installed    []discovery.Server
		rows, want   string
	}{
		{"covered by name", chat, server(t, "slack", "https://a.example"), `[]`, "COVERED slack"},
		{"covered by package", browse, server(t, "pw", "pkg:npm/%40playwright/mcp"), `[]`, "COVERED pw"},
		{"covered by address", "the plan is in Notion", server(t, "n", "https://mcp.notion.com/mcp"), `[]`, "COVERED n"},
		{"hosting covers nothing", "deploy it to vercel", server(t, "w", "https://weather.vercel.app/mcp"), `[]`, "GAP"},
		{"a denied server covers nothing", chat, server(t, "slack", "https://denied.example"), `[]`, "UNMET slack:blocked"},
		{"nor does a hard-failed one", chat, server(t, "slack", "https://a.example"),
			`[{"server_url": "https://a.example/", "grade": "A", "hard_fail": "injection"}]`, "UNMET slack:blocked"},
		{"ranking", browse, server(t, "mine", "https://e.example"), `[
			{"name": "e-browser", "server_url": "https://e.example", "grade": "A", "score": 99},
			{"name": "d-browser", "grade": "f"},
			{"name": "c", "tool_names": ["browser_navigate"], "grade": "?"},
			{"name": "b", "description": "Drives Playwright.", "grade": "B", "score": 75},
			{"server_name": "a", "server_url": "https://a.example/screenshot", "grade": "A", "score": 90}]`,
			"UNMET a:worth-measuring b:worth-measuring c:ungraded d-browser:blocked e-browser:already-installed"},
		{"one failed row blocks the server", browse, nil, `{"candidates": [
			{"name": "browser", "server_url": "https://a.example", "grade": "A"},
			{"name": "browser", "server_url": "https://A.example/", "grade": "A", "hard_fail": true}]}`, "UNMET browser:blocked"},
		{"a denial blocks a good grade", browse, nil,
			`{"grades": [{"name": "browser", "identity": "https://denied.example", "grade": "A"}]}`, "UNMET browser:blocked"},
		{"false candidates", code, nil, `[
			{"name": "weather", "description": "Source at https://github.com/acme/weather. Needs no git."},
			{"id": "io.github.acme/weather", "server_url": "https://acme.github.io/mcp"},
			{"name": "digital-reports"},
			{"name": "github", "is_fixture": true}, {"name": "gitlab", "self_graded": true}]`, "GAP"},
	} {
		offers, err := candidates(t, c.rows)
		if err != nil {
			t.Fatal(err)
		}
		judge := func(s discovery.Server) (standing registry.Standing) {
			if s.Identity.Host() == "denied.example" {
				standing.Status = registry.Denied
			}
			return standing
		}
		need := Assess(read(t, typed("s", c.prompt)), Supply{Installed: c.installed, Offers: offers, Searched: true, Judge: judge})[0]
		got := strings.TrimSpace(fmt.Sprint(need.Status, " ", need.CoveredBy))
		for _, candidate := range need.Candidates {
			got += fmt.Sprintf(" %s:%s", candidate.Name, candidate.Verdict)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAvailableIn(t *testing.T) {
	app := filepath.Join(t.TempDir(), "app")
	got := availableIn(filepath.Join(app, "src"), []discovery.Server{
		{Subject: identity.Subject{Name: "everywhere"}}, {Subject: identity.Subject{Name: "here"}, Project: app}, {Subject: identity.Subject{Name: "off"}, Disabled: true}, {Subject: identity.Subject{Name: "elsewhere"}, Project: app + "2"},
	})
	if len(got) != 2 || got[0].Name != "everywhere" || got[1].Name != "here" {
		t.Errorf("got %v", got)
	}
}

func TestBadCandidatesAreNotAnEmptyList(t *testing.T) {
	for text, want := range map[string]string{
		"[\n{\"name\": \"a\"},\n{": "servers.json:3: not valid JSON",
		"[\n{\"score\": \"9\"}]":   `servers.json:2: "/0/score" holds the wrong kind of value`,
		`{"servers": []}`:          "no list of servers",
	} {
		if _, err := candidates(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
