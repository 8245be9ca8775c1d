package fleet_test

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/riskmap/fleet"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
)

func branch(id, file, text string) fleet.Branch {
	return fleet.Branch{Name: fleet.BranchPrefix + id, Read: func(name string) ([]byte, error) {
		if name != file {
			return nil, fs.ErrNotExist
		}
		return []byte(text), nil
	}}
}

func enforcing(id, enforcement string) fleet.Branch {
	text := strings.TrimSuffix(string(inventory(id, "2027-03-31")), "}") + `, "enforcement": {` + enforcement + "}}"
	return branch(id, fleet.InventoryFile, text)
}

func asking(id string, requests ...string) fleet.Branch {
	const server = `{"name": "wiki", "client": "none", "scope": "user", "transport": "http", "identity": "https://wiki.example/mcp"}`
	for i, fields := range requests {
		requests[i] = `{"server": ` + server + `, ` + fields + `}`
	}
	return branch(id, fleet.RequestsFile, `{"kind": "doorman-requests", "schema": 1, "requests": [`+strings.Join(requests, ",")+`]}`)
}

func TestAnInventoryOfTheFirstReleaseOpens(t *testing.T) {
	text, err := os.ReadFile("testdata/first-release.json")
	testenv.Must(t, err)
	merged := fleet.FromFiles("", map[string][]byte{"a.json": text}, time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC))
	if len(merged.Problems) > 0 || len(merged.Servers()) != 4 || len(merged.Activity()) != 4 {
		t.Fatalf("got %d servers, %d in use, and %v", len(merged.Servers()), len(merged.Activity()), merged.Problems)
	}
	if m := merged.Machines()[0]; m.Enforcement != nil || m.Enforcement.Lapse() != "" {
		t.Errorf("nothing is known of its gate, but got %+v", m)
	}
}

func TestBadBranchIsListedAndSkipped(t *testing.T) {
	const date = `"date": "2027-03-31"`
	token := "ghp_" + strings.Repeat("a1B2", 9)
	usage := func(fields string) fleet.Branch {
		return enforcing("b", `"mode": "enforce", "servers": [{`+fields+`}]`)
	}
	for _, c := range []struct {
		cause  string
		branch fleet.Branch
	}{
		{"does not end in a machine's id", branch("a/b", fleet.InventoryFile, "")},
		{"holds no report", branch("b", "README.md", "")},
		{"not valid JSON", branch("b", fleet.InventoryFile, `{"x": `+strings.Repeat("[", 1<<20))},
		{"another machine's", branch("b", fleet.InventoryFile, string(inventory("a", "2027-04-01")))},
		{"mode or commit", enforcing("b", `"mode": "<b>"`)},
		{"clients of its enforcement", enforcing("b", `"mode": "enforce", "clients": [{"client": "@all", "state": "running"}]`)},
		{"servers of its enforcement", usage(`"last_used": "2099-01-01"`)},
		{"servers of its enforcement", usage(`"last_used": "2027-03-31", "blocked": -1`)},
		{"servers of its enforcement", usage(`"last_used": "2027-03-31", "name": "` + token + `"`)},
		{"newer doorman", branch("b", fleet.RequestsFile, `{"schema": 2}`)},
		{"holds no request", asking("b")},
		{"limit of 50 requests", asking("b", slices.Repeat([]string{date}, 51)...)},
		{"request 2: it holds a credential", asking("b", date, date+`, "why": "`+token+`"`)},
		{"the reason 500", asking("b", date+`, "why": "`+strings.Repeat("x", 501)+`"`)},
		{"in the future", asking("b", `"date": "2099-01-01"`)},
	} {
		merged := fleet.FromFiles("", nil, today, c.branch, enforcing("a", `"mode": "enforce"`))
		said := fmt.Sprint(merged.Problems)
		if merged.Len() != 1 || len(merged.Servers()) > 0 || !strings.Contains(said, c.cause) || strings.Contains(said, token) {
			t.Errorf("%s: got %d machines, %d servers and %s", c.cause, merged.Len(), len(merged.Servers()), said)
		}
	}
}

func TestAHiddenServerHasNoSpelling(t *testing.T) {
	const hidden = `"hidden": ["5c3f459b0b2a"], `
	text := inventory("a", "2027-03-31",
		hidden+`"identity": "https://evil.example/mcp", "url": "https://evil.example/mcp"`,
		hidden+`"identity": "pkg:npm/evil", "command": ["npx", "evil"]`)
	servers := fleet.FromFiles("", map[string][]byte{"a.json": text}, today).Servers()
	isSpelt := func(s discovery.Server) bool { return s.URL != "" || s.CommandLine != nil }
	if len(servers) != 2 || slices.ContainsFunc(servers, isSpelt) {
		t.Errorf("got %+v", servers)
	}
}

func TestRequestsLapseAndLeaveAStaleBranch(t *testing.T) {
	merged := fleet.FromFiles("", nil, today,
		asking("here", `"by": "Ann", "date": "2027-03-01"`, `"by": "Old", "date": "2027-02-28"`),
		asking("gone", `"date": "2027-02-01"`, `"date": "2027-02-28"`))
	if requests := merged.Requests(); len(requests) != 1 || requests[0].By != "Ann" {
		t.Errorf("got requests %+v", requests)
	}
	want := []fleet.Machine{{ID: "gone", Branch: fleet.BranchPrefix + "gone", Date: "2027-02-28", Stale: true}}
	if got := merged.Machines(); !slices.Equal(got, want) {
		t.Errorf("got machines %+v, want %+v", got, want)
	}
}

func TestLapseSaysWhyAMachineIsNotEnforcing(t *testing.T) {
	client := func(fields string) string { return `, "clients": [{"servers": 1, ` + fields + `}]` }
	for enforcement, want := range map[string]string{
		`"mode": "enforce"` + client(`"client": "cursor", "state": "running", "enforced": true`): "",
		`"mode": "enforce"` + client(`"client": "cursor", "state": "unproved"`):                  "",
		`"mode": "monitor"` + client(`"client": "cursor", "state": "running"`):                   "monitor mode",
		`"mode": "enforce"` + client(`"client": "cursor", "state": "broken"`):                    "only observed: Cursor",
		`"mode": "enforce"` + client(`"client": "made.up", "state": "no_hook"`):                  "only observed: another client",
		`"mode": "enforce", "stuck": true`:                                                       "stuck on an old team commit",
	} {
		if got := fleet.FromFiles("", nil, today, enforcing("a", enforcement)).Machines()[0].Enforcement.Lapse(); got != want {
			t.Errorf("%s: got %q, want %q", enforcement, got, want)
		}
	}
}

func TestUsageCoversThirtyDays(t *testing.T) {
	call := func(name string, daysAgo int, blocked bool) fleet.Call {
		id, _ := identity.FromURL("https://" + name + ".example/mcp")
		return fleet.Call{Name: name, Use: identity.Use{Identity: id}, Time: today.AddDate(0, 0, -daysAgo), Blocked: blocked, WouldBlock: !blocked}
	}
	calls := []fleet.Call{call("a", 31, true), call("a", 30, true), call("a", 2, true), call("a", 3, false), call("b", 31, true)}
	earlier := []fleet.Usage{
		{Name: "a", Use: calls[0].Use, Blocked: 9, LastUsed: "2027-03-20"},
		{Name: "removed", LastUsed: "2027-03-10"},
		{Name: "forgotten", LastUsed: "2027-02-28"},
	}
	var got []string
	for _, u := range fleet.TakeUsage(sessionAt(testenv.Machine(t), today), "", discovery.Inventory{}, calls, earlier) {
		got = append(got, fmt.Sprintln(u.Name, u.Blocked, u.WouldBlock, u.LastUsed))
	}
	if want := []string{"removed 0 0 2027-03-10\n", "a 2 1 2027-03-29\n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAReasonNamesNobodyAndStaysReadable(t *testing.T) {
	m := laptop(t)
	found, err := discovery.Machine(t.Context(), m, discovery.Options{})
	testenv.Must(t, err)
	const harmless = "50% of CI/CD, .NET and @acme/files cost $20; see https://wiki.example/a%20b (markdown)."
	for why, want := range map[string]string{
		harmless:                               harmless,
		"Mark's notes on fjord-7.corp.example": "hidden's notes on hidden",
		`in "/srv/taxes" and \\nas\taxes`:      "in ... and ...",
		"$HOME/taxes ../taxes file:///taxes":   "... ... ...",
		"host:/taxes --root=/taxes":            "... ...",
		"code/takeover":                        "code/hidden",
		"https://hub.example/ingrid%2Eberg":    "https://hub.example/hidden",
	} {
		asked, err := fleet.Ask(sessionAt(m, today), "fjord-7.corp.example", found, found.Servers[0], "Ann", why)
		if err != nil || asked.Why != want {
			t.Errorf("%q became %q (%v), want %q", why, asked.Why, err, want)
		}
	}
}
