package registry

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
)

// spellings holds an identity and the ways in which an entry may spell it.
var spellings = map[string][]string{
	"https://wiki.example/mcp": {
		`"url": "https://wiki.example/mcp"`, `"url": "HTTPS://Wiki.Example:443/mcp/"`, `"url": "https:\/\/wiki.example\/mcp"`,
		`"url": "https://\u0077iki.example/mcp"`, `"\u0075rl": "https://wiki.example/mcp"`, `"url": "https://%77iki.example/m%63p"`,
		`"url": "https://ｗiki.example/mcp"`, `"url": "https://u@wiki.example./a/../mcp?x#y"`, `"url": "https://wi\tki.example/mcp"`,
	},
	"https://wiki.example:8080/a b/q7Rw2LmZ9tKc4VbN8dHs": {`"url": "https://wiki.example:08080/a b/*"`, `"url": "https://wiki.example:8080/a%20b/*"`},
	"http://localhost:3000/sse":                          {`"url": "http://127.1:3000/mcp"`, `"url": "http://[::1]"`, `"url": "http://host.docker.internal:3000"`, `"url": "http://u@0:3000"`},
	"https://www.a.corp.example/x/mcp":                   {`"url": "https://*.example/*"`, `"url": "http://a.corp.example"`, `"url": "https://a.corp.example/X/sse"`},
	"pkg:docker/mirror.gcr.io/mcp/a":                     {`"package": "pkg:docker/docker.io/mcp/a"`, `"package": "pkg:docker/mcp/*"`},
	"https://bücher.example/":                            {`"url": "https://xn--bcher-kva.example"`, `"url": "https://B\u00dccher.example"`},
	"pkg:npm/%40acme/files":                              {`"package": "pkg:npm/%40acme/files"`, `"package": "pkg:npm/@acme/files"`, `"package": "pkg:NPM/%40acme/%66iles"`},
	"pkg:pypi/my-tool":                                   {`"package": "pkg:pypi/My_Tool"`, `"package": "pkg:pypi/my.tool"`},
	"cmd:node ~/app/server.js":                           {`"command": "node ~/app/server.js"`, `"command": "node ./server.js"`, `"command": "\"node\"  ./server.js"`},
}

func subjectOf(t testing.TB, text string) identity.Subject {
	t.Helper()
	id, err := identity.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return identity.Subject{Name: "called", Use: identity.Use{Identity: id}}
}

func TestShortlistFindsEverySpellingOfADenial(t *testing.T) {
	m := testenv.Machine(t)
	project := filepath.Join(m.Home, "app")
	testenv.WriteFile(t, filepath.Join(project, "registry", AllowFile), `{"servers": {}}`)
	for text, fields := range spellings {
		for _, field := range fields {
			// The entry before it has the same skeleton, so only its identity can keep it.
			name, _, _ := strings.Cut(field, ":")
			testenv.WriteFile(t, filepath.Join(project, "registry", DenyFile),
				fmt.Sprintf(`{"servers": {"a": {"decision": "deny", %s: "x"}, "b": {"decision": "deny", %s}}}`, name, field))
			subject := subjectOf(t, text)
			r, err := LoadListsFor(OfProject(m, project), []identity.Subject{subject})
			testenv.Must(t, err)
			if standing := r.Alone().Judge(subject, time.Now()); standing.Status != Denied {
				t.Errorf("%s does not deny %s: status %d", field, text, standing.Status)
			}
		}
	}
}

func TestACommandMaySpellOutTheHomeFolder(t *testing.T) {
	m := testenv.Machine(t)
	full := identity.FromCommand([]string{"node", filepath.ToSlash(m.Home) + "/x.js"}, nil)
	subject := subjectOf(t, "cmd:node ~/x.js")
	project := filepath.Join(m.Home, "app")
	for _, at := range []Location{OfProject(m, project), User(m)} {
		testenv.WriteFile(t, at.path(AllowFile), `{"servers": {}}`)
		testenv.WriteFile(t, at.path(DenyFile),
			fmt.Sprintf(`{"servers": {"a": {"decision": "deny", "command": "x"}, "b": {"decision": "deny", "command": %q}}}`, full.CommandLine()))
		r, err := LoadListsFor(at, []identity.Subject{subject})
		testenv.Must(t, err)
		if standing := r.Alone().Judge(subject, time.Now()); standing.Status != Denied {
			t.Errorf("%s: status %d", at.Dir, standing.Status)
		}
		if got := at.Resolve(full); got != subject.Identity {
			t.Errorf("%s: typed text resolves to %s", at.Dir, got)
		}
	}
	if neighbour := subjectOf(t, "cmd:node /home/user2/x.js").Identity; neighbour.AtHome("/home/user") != neighbour {
		t.Error("another user's folder was taken for the home folder")
	}
}

func TestAListOfTooManyEntriesIsRefusedWholeOrShort(t *testing.T) {
	text := []byte(`{"servers": {"first": {}`)
	for i := range maxEntries {
		text = fmt.Appendf(text, `,"%d":{}`, i)
	}
	text = newShortlist(nil, Location{}).shorten(append(text, "}}"...))
	if _, err := parseList("", text, decisionDeny, Location{}); !errors.Is(err, errTooManyEntries) {
		t.Errorf("got %v", err)
	}
}

func TestAListOfTooManyValuesIsRefusedWholeOrShort(t *testing.T) {
	entry := `{"command_lines": [` + strings.Repeat("[],", 3_000_000) + `[]]}`
	text := newShortlist(nil, Location{}).shorten([]byte(`{"servers": {"a": ` + entry + `, "b": ` + entry + `}}`))
	if _, err := parseList("", text, decisionDeny, Location{}); !errors.Is(err, errTooManyValues) {
		t.Errorf("got %v", err)
	}
}

func TestShortlistNamesTheLineOfAFault(t *testing.T) {
	m := testenv.Machine(t)
	testenv.WriteFile(t, User(m).path(DenyFile), "{\"servers\": {\n\"a\": {\"score\": 1},\n\"b\": {\"score\": 2},\n\"c\": {\"score\": []}}}")
	if _, err := LoadListsFor(User(m), []identity.Subject{{Name: "wiki"}}); err == nil || !strings.Contains(err.Error(), DenyFile+":4:") {
		t.Errorf("got %v", err)
	}
}

func TestShortlistDropsWhatCannotConcernTheCall(t *testing.T) {
	var entries []string
	for i := range 100 {
		entries = append(entries, fmt.Sprintf(`"s%d": {"decision": "allow", "url": "https://s%[1]d.example", "score": %[1]d.5, "why": "caf\u00e9", "versions": ["%[1]d"]}`, i))
	}
	text := `{"servers": {` + strings.Join(entries, ",") + `}, "note": "x"}`
	got := newShortlist([]identity.Subject{subjectOf(t, "https://s7.example"), {Name: "s42"}}, Location{}).shorten([]byte(text))
	if want := `{"servers": {` + entries[0] + "," + entries[7] + "," + entries[42] + `}, "note": "x"}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestPlainRunStopsAtTheFirstByteThatIsNotPlain(t *testing.T) {
	for c := range 256 {
		for at := range 20 {
			text := []byte(strings.Repeat("a", 20))
			text[at] = byte(c)
			want := at
			if isPlain(byte(c)) {
				want = len(text)
			}
			if got := plainRun(text); got != want {
				t.Fatalf("%q: %d, want %d", text, got, want)
			}
		}
	}
}

// A list that is damaged anywhere stays invalid, and a sound one gives the same standing.
func TestShortlistAgreesWithTheParser(t *testing.T) {
	var ids, fields []string
	for text, each := range spellings {
		ids, fields = append(ids, text), append(fields, each...)
	}
	ids, fields = Union(ids), Union(fields, `"url": "https://other.example"`, `"why": "}\"{"`, `"package": "pkg:npm/x?with=%40acme%2Ffiles"`)
	extras := []string{`"score": 88.1`, `"score": 0`, `"score": null`, `"grade": "F"`, `"versions": ["1"]`, `"x": {"y": [true, -1e3]}`, `"why": "é"`}
	damage := []string{"", `"`, `\`, ",", "{", "}", "[", ":", "0", ".", "e999", "\x00", "\n", "\xff", `\ud800`, " ", "-", `"url": 1,`}
	testenv.Seed()
	rapid.Check(t, func(t *rapid.T) {
		pool := rapid.SliceOfN(rapid.SampledFrom(fields), 1, 2).Draw(t, "fields")
		extra := rapid.SampledFrom(extras).Draw(t, "extra")
		var entries []string
		for i := range rapid.IntRange(1, 6).Draw(t, "entries") {
			key := rapid.SampledFrom([]string{fmt.Sprint("k", i), fmt.Sprint("j", i), fmt.Sprint("é", i), "called", `c\u0061lled`}).Draw(t, "key")
			entries = append(entries, fmt.Sprintf("\n\"%s\": {\"decision\": \"allow\", %s, %s}", key, rapid.SampledFrom(pool).Draw(t, "field"), extra))
		}
		sound := `{"version": 1, "servers": {` + strings.Join(entries, ",") + "\n}}"
		id, _ := identity.Parse(rapid.SampledFrom(ids).Draw(t, "identity"))
		subject := identity.Subject{Name: "called", Use: identity.Use{Identity: id}}
		insert, cut := rapid.SampledFrom(damage).Draw(t, "insert"), rapid.IntRange(0, 1).Draw(t, "cut")
		short := newShortlist([]identity.Subject{subject}, Location{projectInIdentity: "~/app"})
		for at := len(sound) / 2; at < len(sound); at++ {
			for _, text := range []string{sound[:at] + insert + sound[at+cut:], sound[:at]} {
				if want, got := standingIn([]byte(text), subject), standingIn(short.shorten([]byte(text)), subject); got != want {
					t.Fatalf("%s instead of %s for\n%s", got, want, text)
				}
			}
		}
	})
}

func standingIn(text []byte, subject identity.Subject) string {
	r := Empty(Location{})
	var err error
	if r.allow, err = parseList("", text, decisionAllow, Location{projectInIdentity: "~/app"}); err != nil {
		return "invalid"
	}
	standing := r.Alone().Judge(subject, time.Time{})
	return fmt.Sprint("status ", standing.Status, " by ", standing.Entry.Key)
}

// FuzzShortlist holds the skimmer to the real parser: the same texts are refused, and the rest rule alike.
func FuzzShortlist(f *testing.F) {
	for _, fields := range spellings {
		f.Add(fmt.Sprintf(`{"servers": {"a": {"decision": "allow", "url": "x", "score": 1.5}, "b": {"decision": "allow", %s, "score": 2}, "called": {"x": [{}]}}}`, fields[len(fields)-1]))
	}
	f.Add(`{"servers": {"a": {"decision": "allow", "url": "https://a.example"}, "b": {"decision": "allow", "url": "https://wiki.example/mcp"}, "c": {"decision": "allow", "url": "https://c.example"}}}`)
	subjects := []identity.Subject{subjectOf(f, "https://wiki.example/mcp"), subjectOf(f, "pkg:pypi/my-tool")}
	f.Fuzz(func(t *testing.T, text string) {
		for _, subject := range subjects {
			rule := func(list []byte) string {
				r, err := parseLists(Location{}, func(name string) ([]byte, error) {
					if name != AllowFile {
						return []byte(`{"servers": {}}`), nil
					}
					return list, nil
				})
				if err != nil {
					return "refused"
				}
				standing := r.Alone().Judge(subject, time.Time{})
				return fmt.Sprint(standing.Status, " by ", standing.Entry.Key)
			}
			if whole, short := rule([]byte(text)), rule(newShortlist([]identity.Subject{subject}, Location{}).shorten([]byte(text))); whole != short {
				t.Errorf("%s: the whole list gives %s, the short one %s", subject.Identity, whole, short)
			}
		}
	})
}
