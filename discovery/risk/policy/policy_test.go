package policy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/risk/policy"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
)

func vet(t *testing.T, entry string, p config.Policy, opts policy.Options) policy.Verdict {
	opts.Machine = testenv.Machine(t)
	opts.Root = filepath.Join(opts.Machine.Home, "app")
	inv := discovery.FromFiles(opts.Machine, opts.Root, map[string][]byte{".mcp.json": []byte(`{"mcpServers": {"s": ` + entry + `}}`)})
	return policy.Vet(inv, p, opts)
}

func rules(findings []risk.Finding) string {
	var ids []string
	for _, f := range findings {
		ids = append(ids, f.Rule)
	}
	return strings.Join(ids, " ")
}

func TestVet(t *testing.T) {
	strict := config.Policy{
		AllowedCommands: []string{"npx", "uvx", "docker"}, AllowedRemoteDomains: []string{"Notes.example", "*.corp.example"},
		RequirePinned: true, ForbidLiteralSecrets: true,
	}
	token := "ghp_" + strings.Repeat("aB3dE5gH7", 4)
	for entry, want := range map[string]string{
		`{"url": "https://notes.example:8443/mcp"}`:                                      "",
		`{"url": "https://a.b.corp.example/mcp"}`:                                        "",
		`{"url": "https://evilcorp.example/mcp"}`:                                        "domain-not-allowed",
		`{"url": "https://sub.notes.example/mcp"}`:                                       "domain-not-allowed",
		`{"url": "https://${HOST}.corp.example/mcp"}`:                                    "domain-not-allowed",
		`{"url": "${URL}"}`:                                                              "domain-not-allowed",
		`{"url": "http://notes.example/mcp"}`:                                            "plaintext-transport",
		`{"url": "https://notes.example/mcp?api_key=` + token + `"}`:                     "literal-secret",
		`{"command": "./npx"}`:                                                           "command-not-allowed",
		`{"command": "npx", "args": ["-y", "@acme/files@1.2.3"]}`:                        "",
		`{"command": "npx", "args": ["-y", "@acme/files@latest"]}`:                       "unpinned-package",
		`{"command": "npx", "args": ["mcp-remote@0.1.29", "https://notes.example/mcp"]}`: "",
		`{"command": "npx", "args": ["mcp-remote@0.1.29", "https://far.example/mcp"]}`:   "domain-not-allowed",
		`{"command": "npx", "args": ["mcp-remote@0.1.29", "${URL}"]}`:                    "domain-not-allowed",
		`{"command": "uvx", "args": ["files==1.0"], "url": "https://far.example"}`:       "domain-not-allowed",
		`{"type": "http", "command": "./npx", "url": "https://notes.example"}`:           "command-not-allowed",
		`{"command": "uvx", "args": ["files==1.0"], "env": {"TOKEN": "${env:A}${B}"}}`:   "",
		`{"command": "uvx", "args": ["files==1.0"], "env": {"TOKEN": "${A:-x}"}}`:        "secret-variable",
		`{"command": "uvx", "args": ["files==1.0"], "env": {"TOKEN": "` + token + `"}}`:  "literal-secret",
		`{"url": 1`: "unreadable-config",
	} {
		got := vet(t, entry, strict, policy.Options{SecretVariable: func(name string) bool { return strings.Contains(name, "TOKEN") }})
		if rules(got.Violations) != want {
			t.Errorf("%s gave %+v; want %q", entry, got.Violations, want)
		}
		if strings.Contains(fmt.Sprint(got), token) {
			t.Errorf("%s leaked its token", entry)
		}
	}
}

func TestAnEmptyListAllowsNothing(t *testing.T) {
	if got := vet(t, `{"command": "node"}`, config.Policy{}, policy.Options{}); got.Violations != nil {
		t.Errorf("no list gave %+v", got)
	}
	if got := vet(t, `{"command": "node"}`, config.Policy{AllowedCommands: []string{}}, policy.Options{}); rules(got.Violations) != "command-not-allowed" {
		t.Errorf("an empty list gave %+v", got)
	}
}

func TestReview(t *testing.T) {
	p := config.Policy{RequireReview: true}
	if got := vet(t, `{"url": "https://a.example"}`, p, policy.Options{Options: risk.Options{Reviewed: func(discovery.Server) bool { return true }}}); got.Violations != nil {
		t.Errorf("a reviewed server gave %+v", got)
	}
	fingerprint := func(entry string) string {
		got := vet(t, entry, p, policy.Options{})
		if rules(got.Violations) != "unreviewed-server" {
			t.Fatalf("%s gave %+v", entry, got)
		}
		return got.Violations[0].Fingerprint
	}
	if fingerprint(`{"url": "https://a.example"}`) == fingerprint(`{"url": "https://b.example"}`) {
		t.Error("another server under the same name has the same fingerprint")
	}
	if local := `{"command": "node", "args": ["./server.js"]}`; fingerprint(local) != fingerprint("\n"+local) {
		t.Error("the fingerprint depends on the clone or the line")
	}
}

func TestWhatThePolicyDoesNotForbidIsAdvice(t *testing.T) {
	entry := `{"command": "npx", "args": ["files"], "env": {"TOKEN": "ghp_` + strings.Repeat("aB3dE5gH7", 4) + `"}}`
	if got := vet(t, entry, config.Policy{}, policy.Options{}); got.Violations != nil || rules(got.Advisories) != "literal-secret unpinned-package" {
		t.Errorf("got %+v", got)
	}
	waiver := config.Waiver{Rule: "unpinned-package", Identity: identity.FromPackage("npm", "files", nil), Reason: "ours"}
	got := vet(t, entry, config.Policy{RequirePinned: true}, policy.Options{Options: risk.Options{Waivers: []config.Waiver{waiver}}})
	if got.Violations != nil {
		t.Errorf("a waived finding gave %+v", got.Violations)
	}
}

func TestADomainIsOnlyAHost(t *testing.T) {
	for domain, valid := range map[string]bool{"a.example": true, "*.a.example": true, "::1": true, "https://a.example": false, "a.example:443": false, "*": false} {
		if _, err := config.Default().With("doorman.toml", fmt.Appendf(nil, "policy.allowed_remote_domains = [%q]", domain)); (err == nil) != valid {
			t.Errorf("%s gave %v", domain, err)
		}
	}
}

func TestRulesAreDocumented(t *testing.T) {
	page, err := os.ReadFile(testenv.Repo("docs", "agents.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range policy.Rules() {
		if !strings.Contains(string(page), "| `"+rule.ID+"` |") {
			t.Errorf("docs/agents.md has no row for %s", rule.ID)
		}
	}
}
