package weburl

import (
	"net/url"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
)

func TestOriginsAndPrivacy(t *testing.T) {
	for address, want := range map[string]struct {
		origin  string
		private bool
	}{
		"https://Git.Example/a":   {"https://git.example:443", true},
		"https://git.example:443": {"https://git.example:443", true},
		"http://git.example":      {"http://git.example:80", false},
		"http://[::1]:8080/x":     {"http://[::1]:8080", true},
		"http://localhost":        {"http://localhost:80", true},
		"http://a.localhost":      {"http://a.localhost:80", false},
	} {
		u, err := url.Parse(address)
		testenv.Must(t, err)
		if Origin(u) != want.origin || Private(u) != want.private {
			t.Errorf("%s: got %s, %v", address, Origin(u), Private(u))
		}
	}
}
