package host_test

import (
	"path/filepath"
	"testing"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/testenv"
)

func TestHoldsRegistry(t *testing.T) {
	const entry = `"wiki": {"decision": "allow"}`
	cases := []struct {
		allowlist, denylist string
		want                bool
	}{
		{allowlist: `{"version": 1, "servers": {}}`, want: true},
		{allowlist: `{"note": {"servers": 1}, "servers": {"a": {}, ` + entry + `}}`, want: true},
		{allowlist: "\ufeff" + `{"servers": {` + entry + `}}`, want: true},
		{allowlist: `{"version": 1, "serv`, want: true},
		{allowlist: "<<<<<<< HEAD\n" + `{"servers": {` + entry + `}}`, want: true},
		{allowlist: "// ours\n" + `{"servers": {` + entry + `}}`, want: true},
		{allowlist: `[]`, denylist: `{"servers": {"bad": {"url": "https://bad.example"}}}`, want: true},
		{allowlist: ``, denylist: `{"servers": {}}`, want: true},

		{allowlist: ``},
		{allowlist: `null`},
		{allowlist: `{}`},
		{allowlist: `["left-pad"]`, denylist: `["event-stream"]`},
		{allowlist: "left-pad\nlodash\n"},
		{allowlist: `{"version": 3, "packages": {"a": {"decision": "allow"}}}`},
		{allowlist: `{"servers": ["a.example"], "decision": "allow"}`},
		{allowlist: `{"servers": {"db": {"url": "https://db.example", "rule": {"decision": 1}}}}`},
		{allowlist: `{"servers": {"db": "decision"}}`},
		{allowlist: "{\n// hosts\n\"servers\": [\"a.example\",],\n}"},
		{allowlist: "{\"a\": 1}\n{\"a\": 2}\n"},
	}
	for _, c := range cases {
		dir := t.TempDir()
		testenv.WriteFile(t, filepath.Join(dir, "allowlist.json"), c.allowlist)
		if c.denylist != "" {
			testenv.WriteFile(t, filepath.Join(dir, "denylist.json"), c.denylist)
		}
		if got := host.HoldsRegistry(dir); got != c.want {
			t.Errorf("%q beside %q: got %v, want %v", c.allowlist, c.denylist, got, c.want)
		}
	}
}
