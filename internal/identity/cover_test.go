package identity_test

import (
	"slices"
	"testing"

	"github.com/doorman/doorman/internal/identity"
)

// A reach is the servers that an entry is about, and near ones that it is not.
type reach struct{ yes, no []string }

var denials = map[string]reach{
	"https://h.example/mcp": {
		[]string{"https://h.example/sse", "http://www.h.example/MCP/x", "wss://h.example", "https://h.example//mcp", "http://h.example:443/mcp"},
		[]string{"https://h.example/other/mcp", "https://h.example/mcp2", "https://a.h.example/mcp", "https://h.example:8443/mcp"},
	},
	"https://h.example/acme/sse": {
		[]string{"https://h.example/acme", "https://h.example/acme/mcp/x"},
		[]string{"https://h.example/mcp", "https://h.example/other/sse", "https://h.example/acme/other"},
	},
	"https://h.example": {[]string{"https://h.example/a/mcp", "http://h.example:8080"}, []string{"https://a.h.example", "https://h.example.org"}},
	"http://localhost:3000": {
		[]string{"http://127.0.0.1:3000/mcp", "http://[::1]:3000", "http://0.0.0.0:3000", "http://127.1:3000", "http://0x7f000001:3000"},
		[]string{"http://localhost:3001", "http://10.0.0.1:3000"},
	},
	"http://10.0.0.1/mcp": {[]string{"http://167772161/mcp", "http://[::ffff:10.0.0.1]/sse"}, []string{"http://10.0.0.2/mcp"}},
	"https://*.corp.example/*": {
		[]string{"https://a.corp.example", "http://a.b.corp.example:8080/x/y", "https://www.corp.example/mcp"},
		[]string{"https://evilcorp.example/mcp", "https://a.corp.example.org/mcp"},
	},
	"https://h.example/*/mcp": {[]string{"https://h.example/admin/sse"}, []string{"https://h.example/a/b/mcp"}},
	"pkg:npm/@acme/*":         {[]string{"pkg:npm/@acme/a?args=1", "pkg:npm/@ACME/b"}, []string{"pkg:npm/@acme2/a", "pkg:pypi/acme"}},
	"pkg:docker/docker.io/mcp/a": {
		[]string{"pkg:docker/mcp/a", "pkg:docker/mirror.gcr.io/mcp/a", "pkg:docker/mcp/a?repository_url=docker.io"},
		[]string{"pkg:docker/ghcr.io/mcp/a", "pkg:docker/mcp/a?repository_url=ghcr.io"},
	},
	"pkg:docker/ghcr.io/a/b:v1": {[]string{"pkg:docker/ghcr.io/a/b"}, nil},
	"cmd:python ~/a/s.py":       {[]string{"cmd:~/a/.venv/bin/python3 ~/a/s.py"}, []string{"cmd:python ~/b/s.py"}},
	"pkg:npm/a?args=1":          {[]string{"pkg:npm/a?args=1&loader=x"}, []string{"pkg:npm/a", "pkg:npm/a?args=2"}},
}

var allows = map[string]reach{
	"https://h.example/mcp": {nil, []string{"https://h.example/sse", "http://h.example/mcp", "https://www.h.example/mcp", "https://h.example/mcp/x"}},
	"https://*.corp.example/*": {
		[]string{"https://a.corp.example", "https://a.b.corp.example/x/y"},
		[]string{"https://corp.example/mcp", "http://a.corp.example", "https://a.corp.example:8443", "https://${H}.corp.example/mcp"},
	},
	"http://localhost:*/*":     {[]string{"http://localhost:3000/mcp", "http://localhost"}, []string{"http://localhost.example:3000/mcp"}},
	"https://h.example/team/*": {[]string{"https://h.example/team/a/mcp"}, []string{"https://h.example/team2/mcp", "https://h.example/mcp"}},
	"pkg:npm/@acme/*": {
		[]string{"pkg:npm/@acme/a"},
		[]string{"pkg:npm/@acme2/a", "pkg:npm/@acme/a?repository_url=https://r.example", "pkg:npm/@acme/a?args=1"},
	},
	"pkg:npm/a?args=*": {[]string{"pkg:npm/a", "pkg:npm/a?args=1&target=x"}, []string{"pkg:npm/b", "pkg:npm/a?args=1&loader=x"}},
}

func checkReach(t *testing.T, all map[string]reach, isAbout func(entry, server identity.Identity) bool) {
	t.Helper()
	finds := func(sought, filed identity.Identity) bool {
		return slices.ContainsFunc(sought.LookupKeys(), func(key string) bool { return slices.Contains(filed.IndexKeys(), key) })
	}
	for text, r := range all {
		entry := parse(t, text)
		if again := parse(t, entry.String()); again != entry {
			t.Errorf("%s reads back as %s", entry, again)
		}
		for _, text := range r.yes {
			if server := parse(t, text); !isAbout(entry, server) || !finds(entry, server) || !finds(server, entry) {
				t.Errorf("%s misses %s, or an index would", entry, server)
			}
		}
		for _, text := range r.no {
			if isAbout(entry, parse(t, text)) {
				t.Errorf("%s reaches %s", entry, text)
			}
		}
	}
}

func TestDenialsAreWide(t *testing.T) { checkReach(t, denials, identity.Identity.Covers) }

func TestAllowsAreNarrow(t *testing.T) { checkReach(t, allows, identity.Identity.Matches) }

func TestAPatternOverlapsEverySpellingOfADeniedServer(t *testing.T) {
	for _, c := range []struct {
		pattern, denied string
		want            bool
	}{
		{"http://localhost:*/*", "http://127.0.0.1:8001/mcp", true},
		{"https://*.corp.example/sse", "https://a.corp.example/mcp", true},
		{"https://*.corp.example/mcp/x", "https://a.corp.example/mcp", true},
		{"https://*.corp.example:8443/x/mcp", "https://a.corp.example", true},
		{"pkg:npm/@acme/*", "pkg:npm/@acme/a?args=1", true},
		{"https://*.corp.example/x/mcp", "https://a.corp.example/mcp", false},
		{"https://*.corp.example/*", "https://other.example", false},
		{"pkg:npm/@acme/*", "pkg:npm/@other/a", false},
	} {
		if parse(t, c.pattern).Overlaps(parse(t, c.denied)) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestAPatternThatAdmitsStrangers(t *testing.T) {
	for pattern, want := range map[string]bool{
		"https://*/*": true, "https://*.com": true, "https://*corp.example": true, "https://corp.*": true,
		"https://*.co.uk": true, "https://*.vercel.app": true, "pkg:npm/@acme*": true, "pkg:npm/@acme/*": false,
		"https://*.corp.example": false, "https://mcp-*.corp.example": false, "https://*.internal": false, "http://localhost:*/*": false,
	} {
		if parse(t, pattern).AdmitsStrangers() != want {
			t.Errorf("%s: want %t", pattern, want)
		}
	}
}
