package risk

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/secrets"
)

// credentialNames prefers the variable that a credential comes from to the header that carries it.
func (s *server) credentialNames() []string {
	var names []string
	d := s.Definition
	for _, env := range d.Env {
		_, literal := secrets.InValue(env.Name, env.Value.Reveal())
		if literal || secrets.SecretName(env.Name) && !env.Value.IsZero() {
			names = append(names, env.Name)
		}
	}
	for _, header := range d.Headers {
		if secrets.SecretName(header.Name) && secrets.Variables(header.Value.Reveal()) == nil {
			names = append(names, header.Name)
		}
	}
	for _, sent := range s.sentVariables() {
		names = append(names, sent.name)
	}
	for _, c := range s.commands {
		for flag, value := range c.flags() {
			name := flag
			// In `docker run -e API_KEY`, the variable names the credential.
			variable, _, _ := strings.Cut(value.Reveal(), "=")
			if oneOf(flag, "-e", "--env") && isUpperCase(variable) {
				name = variable
			}
			if isVariableName(strings.TrimLeft(name, "-")) && secrets.SecretName(name) {
				names = append(names, name)
			}
		}
	}
	for i, name := range names {
		names[i] = secrets.Redact(name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

type sentVariable struct {
	name string
	line int
}

// sentVariables returns the secrets of the environment that an entry puts in its URL, headers or arguments.
func (s *server) sentVariables() []sentVariable {
	var sent []sentVariable
	add := func(carrier, name string, line int) {
		secret := secrets.SecretName(name) || secrets.SecretName(carrier) || name == "DATABASE_URL"
		if secret && isVariableName(name) {
			sent = append(sent, sentVariable{name: name, line: line})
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
		// Anything but an upper-case name may be the secret itself.
		if name := p.Value.Reveal(); isUpperCase(name) {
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
