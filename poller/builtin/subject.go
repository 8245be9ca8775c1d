package builtin

import (
	"strings"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

// subject is the server that is being graded, and what was learnt about it.
type subject struct {
	identity identity.Identity
	url      string
	// plaintext is set for a server that was not contacted, because the traffic would not be encrypted.
	plaintext bool
	listing   probe.Listing
	// failure is why the listing is incomplete, and advice what the user can do about it.
	failure error
	advice  string
	// secrets are the credentials that the server was given.
	secrets []string
	// sandboxed is set for a server that ran in the sandbox, and acts is what it did there.
	sandboxed bool
	acts      []registry.Act
	// unsandboxed is why a launched server ran outside the sandbox.
	unsandboxed string
	// names say what it is for, beside its identity and tools: its configs' variables, and an installed copy's package.
	names []string
	// partial is set when it may have more tools than it listed.
	partial bool
}

// shortestSecret keeps a dummy value such as "test" from masking ordinary words.
const shortestSecret = 8

// conceal has these values masked in whatever the server sends back.
func (s *subject) conceal(values ...string) {
	for _, value := range values {
		// A value with spaces could be a sentence of an attack, which masking would keep from the detector.
		if len(value) >= shortestSecret && !strings.ContainsAny(value, " \t\n") {
			s.secrets = append(s.secrets, value)
		}
	}
}

// complete reports whether the server's lists were read in full.
func (s subject) complete() bool { return s.failure == nil && !s.plaintext }

// failureText returns the failure and the advice, fit to print.
func (s subject) failureText() string {
	text := s.failure.Error()
	for _, secret := range s.secrets {
		text = strings.ReplaceAll(text, secret, secrets.Mask)
	}
	text = shown(text, 400)
	if s.advice != "" {
		text += "; " + escape.Line(s.advice)
	}
	return text
}

// shown makes a server's text fit to print: no credential, one line, a bounded length.
func shown(text string, limit int) string {
	// The first cut bounds the work. It is generous, so that a credential that spans the final cut is still recognised.
	redacted := secrets.Redact(escape.Clip(text, 16*limit))
	return escape.Line(escape.Clip(redacted, limit))
}

// shownName is shown for the name of a tool, a prompt or a resource.
func shownName(name string, limit int) string {
	return escape.Line(escape.Clip(manifest.RedactName(escape.Clip(name, 16*limit)), limit))
}

// some lists the first few of a server's names and counts the rest.
func some(names []string, limit int) string {
	return wording.FewAs(names, limit, func(name string) string { return shownName(name, 64) })
}
