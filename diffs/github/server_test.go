package github

import (
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/host"
)

func TestServerOf(t *testing.T) {
	for variable, want := range map[string]string{
		"X=":                                    "https://github.com https://api.github.com",
		"GITHUB_API_URL=https://api.github.com": "https://github.com https://api.github.com",
		"GITHUB_API_URL=https://git.example/api/v3":     "https://git.example https://git.example/api/v3",
		"GITHUB_API_URL=https://api.git.example/api/v3": "https://api.git.example https://api.git.example/api/v3",
		"GITHUB_SERVER_URL=https://acme.ghe.com":        "https://acme.ghe.com https://api.acme.ghe.com",
		"GH_HOST=git.example:8443":                      "https://git.example:8443 https://git.example:8443/api/v3",
		"GITHUB_API_URL=http://git.example/api/v3":      "refused",
		"GITHUB_API_URL=https://u:p@git.example/api/v3": "refused",
	} {
		name, value, _ := strings.Cut(variable, "=")
		got := "refused"
		if s, err := serverOf(host.Machine{Env: map[string]string{name: value}}); err == nil {
			got = s.web.String() + " " + s.api.String()
		}
		if got != want {
			t.Errorf("%s: %s, want %s", variable, got, want)
		}
	}
}
