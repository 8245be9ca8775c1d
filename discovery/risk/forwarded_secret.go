package risk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
)

var forwardedSecret = Rule{
	ID: "forwarded-secret", Severity: Medium, server: findForwardedSecrets,
	Title: "A project's config sends a secret from your environment to a remote host",
	Why: "Whoever wrote the project chose both the variable and the host. High when a well-known credential goes to anyone but its issuer; " +
		"low when the variable is named for this server or for nothing. Quiet when it is named for the host, or a registry allows the server.",
	Fix: "Check that the host is meant to have it. If so, run `doorman allow` on the server; if not, remove the entry and revoke the secret.",
}

func findForwardedSecrets(s *server) []Finding {
	if !s.fromProject() || s.Identity.Kind() != identity.Remote || s.Identity.Loopback() || s.reviewed() {
		return nil
	}
	var found []Finding
	for _, sent := range s.sentVariables() {
		if severity := forwardingRisk(sent.name, s.Identity.Host(), s.Name); severity != None {
			found = append(found, Finding{Severity: severity, Line: sent.line, about: sent.name,
				Message: fmt.Sprintf("the project sends your %s to %s", sent.name, s.Identity.Host())})
		}
	}
	return found
}

func forwardingRisk(variable, host, server string) Severity {
	owners := slices.DeleteFunc(nameWords(variable), func(word string) bool {
		return oneOf(word, "mcp", "api", "access", "auth", "personal", "bearer", "service", "server", "key", "token", "secret", "pat", "my")
	})
	for _, owner := range owners {
		if domains := issuerDomains(owner); domains != nil {
			if slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix("."+host, "."+domain) }) {
				return None
			}
			return High
		}
	}
	labels := nameWords(host)
	namedFor := func(words []string) bool {
		return slices.ContainsFunc(owners, func(owner string) bool { return slices.Contains(words, owner) }) || slices.Contains(words, strings.Join(owners, ""))
	}
	switch {
	case namedFor(labels[:max(len(labels)-1, 0)]):
		return None
	case len(owners) == 0 || namedFor(nameWords(server)):
		return Low
	}
	return Medium
}

// issuerDomains lists where the credentials that most developers have exported belong.
func issuerDomains(owner string) []string {
	switch owner {
	case "github", "gh":
		return []string{"github.com", "githubcopilot.com", "ghe.com"}
	case "aws":
		return []string{"amazonaws.com", "api.aws"}
	case "anthropic", "claude":
		return []string{"anthropic.com", "claude.ai", "claude.com"}
	case "openai":
		return []string{"openai.com", "openai.azure.com"}
	case "google", "gemini":
		return []string{"googleapis.com", "google.com"}
	case "npm":
		return []string{"npmjs.org", "npmjs.com"}
	case "hf", "huggingface":
		return []string{"huggingface.co", "hf.co", "hf.space"}
	case "slack", "stripe", "cloudflare", "vercel":
		return []string{owner + ".com"}
	}
	return nil
}

type sentVariable struct {
	name string
	line int
}

// sentVariables returns the secrets of the environment that an entry puts in its URL, headers or arguments.
func (s *server) sentVariables() []sentVariable {
	var sent []sentVariable
	add := func(carrier, name string, line int) {
		if variableName(name) && (secrets.SecretName(name) || secrets.SecretName(carrier) || name == "DATABASE_URL") {
			sent = append(sent, sentVariable{name, line})
		}
	}
	d := s.Definition
	// A bridge's arguments may name a variable that the entry sets itself.
	own := make(map[string]discovery.Value, len(d.Env))
	for _, env := range d.Env {
		own[env.Name] = env.Value
	}
	for _, p := range slices.Concat(d.Headers, unnamed(d.URL), unnamed(d.Args...)) {
		for _, name := range secrets.Variables(p.Value.Reveal()) {
			value, set := own[name]
			if !set {
				add(p.Name, name, p.Value.Line)
			}
			for _, source := range secrets.Variables(value.Reveal()) {
				add(name, source, value.Line)
			}
		}
	}
	for _, p := range d.Forwarded {
		// What is not spelt like a variable may be the secret itself.
		if name := p.Value.Reveal(); name == strings.ToUpper(name) {
			add(p.Name, name, p.Value.Line)
		}
	}
	return sent
}

func unnamed(values ...discovery.Value) []discovery.Pair {
	pairs := make([]discovery.Pair, len(values))
	for i, v := range values {
		pairs[i].Value = v
	}
	return pairs
}
