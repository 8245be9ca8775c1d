package identity_test

import (
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/identity"
)

const token = "q7Rw2LmZ9tKc4VbN8dHs"

func parse(t testing.TB, text string) identity.Identity {
	t.Helper()
	id, err := identity.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return id
}

func TestSpellingsOfOneServerShareAnIdentity(t *testing.T) {
	for want, spellings := range map[string][]string{
		"https://wiki.example/mcp": {
			"HTTPS://Wiki.Example:443/mcp/", "https://u:p@wiki.example./mcp?key=1#top", " https://wiki.example/a/../m%63p",
			`https://wiki.example\mcp`, "https://wiki.example:0443/./mcp",
		},
		"https://xn--bcher-kva.example": {"https://Bücher.example/"},
		"http://[::1]:3000":             {"http://[::1]:3000/"},
		"https://${HOST}/mcp":           {"https://${HOST}/mcp?k=${KEY}"},
		"pkg:npm/%40acme/files":         {"pkg:npm/@acme/files", "pkg:npm/%40acme/files@1.2.0"},
		"pkg:pypi/my-tool":              {"pkg:pypi/My_Tool", "pkg:pypi/my.tool"},
		`cmd:node "~/my notes/s.js"`:    {`cmd:"node"  "~/my notes/s.js"`},
	} {
		for _, spelling := range append(spellings, want) {
			if got := parse(t, spelling).String(); got != want {
				t.Errorf("%s is %s, want %s", spelling, got, want)
			}
		}
	}
}

func TestDifferentServersHaveDifferentSlugs(t *testing.T) {
	seen := map[string]string{}
	for _, text := range []string{
		"https://a.b.example", "https://a-b.example", "http://a.b.example", "https://a.b.example:8443", "https://a.b.example/MCP",
		"https://a.b.example/mcp", "pkg:npm/files", "pkg:pypi/files", "pkg:npm/files?with=extra", "cmd:files",
	} {
		slug := parse(t, text).Slug()
		if other, taken := seen[slug]; taken {
			t.Errorf("%s and %s share %s", text, other, slug)
		}
		seen[slug] = text
	}
}

func TestATokenInAPathBecomesADigest(t *testing.T) {
	address := "https://hooks.example/s/" + token + "/mcp"
	id := parse(t, address)
	if _, hasSpelling := identity.Spelling(address); strings.Contains(id.String(), token) || !id.HasToken() || hasSpelling {
		t.Errorf("%s keeps or hides its token wrongly", id)
	}
	pattern := parse(t, "https://hooks.example/s/*/mcp")
	if !pattern.Matches(id) || pattern.Family() != id.Family() || id.Matches(pattern) {
		t.Errorf("%s should match %s, and not the reverse", pattern, id)
	}
	if plain := parse(t, "https://hooks.example/s/admin/mcp"); pattern.Matches(plain) {
		t.Errorf("%s matches the ordinary path %s", pattern, plain)
	}
}

func TestQualifiersEscapeAnAllowButNotADenial(t *testing.T) {
	plain, qualified := parse(t, "pkg:npm/files"), parse(t, "pkg:npm/files?with=pkg%3Anpm%2Fextra")
	if plain.Matches(qualified) || !plain.Covers(qualified) || qualified.Covers(plain) {
		t.Error("Matches or Covers is wrong")
	}
	if extras := qualified.Extras(); len(extras) != 1 || extras[0].Identity.String() != "pkg:npm/extra" {
		t.Errorf("extras are %v", extras)
	}
	if id, version, err := identity.ParsePurl(qualified.WithVersion("1.0.0+b")); id != qualified || version != "1.0.0+b" {
		t.Errorf("WithVersion reads back as %s at %q, %v", id, version, err)
	}
}

func TestCommandsMoveWithTheirProject(t *testing.T) {
	id := parse(t, "cmd:node ~/app/server.js ~/application/x.js")
	portable := id.RelativeTo("~/app")
	if portable.String() != "cmd:node ./server.js ~/application/x.js" || portable.ResolvedIn("~/app") != id {
		t.Errorf("got %s", portable)
	}
}

func TestWhereAHostIs(t *testing.T) {
	for text, want := range map[string][3]bool{ // loopback, private, plaintext
		"http://localhost:3000": {true, true, false}, "http://127.0.0.2": {true, true, false},
		"http://localhost.example": {false, false, true}, "http://10.0.0.5": {false, true, true},
		"https://wiki": {false, true, false}, "https://wiki.internal": {false, true, false},
		"https://2130706433": {false, true, false}, "wss://wiki.example": {false, false, false},
	} {
		if id := parse(t, text); [3]bool{id.Loopback(), id.Private(), id.Plaintext()} != want {
			t.Errorf("%s: loopback %t, private %t, plaintext %t", text, id.Loopback(), id.Private(), id.Plaintext())
		}
	}
}

func FuzzIdentityReadsBackAndHoldsNoSecret(f *testing.F) {
	for _, seed := range []string{"https://u:SECRET@a.example/x?k=SECRET#SECRET", "pkg:npm/@a/b@1?with=c", `cmd:a "b c" ?loader=d`, "https://a.example/%2e%2e/b",
		"https://a.example/ 000A00 00A0/b", "https://a.example/%%34%31", "https://a.example/b\v/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, err := identity.Parse(text)
		if err != nil {
			return
		}
		if again, err := identity.Parse(id.String()); again != id {
			t.Fatalf("%q is %q, which reads back as %q, %v", text, id, again, err)
		}
		if id.Kind() == identity.Remote {
			if with, _ := identity.FromURL(strings.TrimSpace(text) + "?key=" + token); strings.Contains(with.String(), token) && !strings.Contains(text, token) {
				t.Fatalf("%q keeps its query", text)
			}
		}
	})
}
