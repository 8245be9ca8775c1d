package secrets

import "testing"

func TestRedactGoesBySpellingOnlyInAnAddress(t *testing.T) {
	for text, want := range map[string]string{
		`Post "https://h.example/kzihwskdgjgeowod/mcp": EOF`: `Post "https://h.example/[redacted]/mcp": EOF`,
		"lookup kzihwskd-gjgeowod.h.example: no such host":   "lookup [redacted].h.example: no such host",
		"/srv/kzihwskd_gjgeowod/kzihwskd_gjgeowod.js":        "/srv/kzihwskd_gjgeowod/kzihwskd_gjgeowod.js",
	} {
		if got := Redact(text); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
}
