package standing

import (
	"fmt"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/registry"
)

// words are what a person typed to mean a server: a name, a tool name, a URL, a purl or a command.
type words struct {
	// name is "" when they spell an identity. For a tool name it is the server's part.
	name string
	identity.Use
	// url is the secret-free spelling of a URL.
	url string
	// isTool is set for a tool name, and called are the definitions that its client would call.
	isTool bool
	called []discovery.Server
}

// read understands a person's words. A command's relative paths are those of the registry at a location.
func (s Session) read(text string, at registry.Location) (words, error) {
	if name, _, isTool := discovery.SplitToolName(text); isTool {
		return s.readToolName(text, name), nil
	}
	if !identity.IsIdentityText(text) {
		return words{name: text}, nil
	}
	id, err := identity.Parse(text)
	if err != nil {
		return words{}, fmt.Errorf("cannot tell which server that is: %w", err)
	}
	w := words{Use: identity.Use{Identity: at.Resolve(id)}}
	_, w.Version, _ = identity.ParsePurl(text)
	w.url, _ = identity.Spelling(text)
	return w, nil
}

// readToolName asks the configs first, since mcp__My_DB__query may be a tool of "My DB".
func (s Session) readToolName(text, serverPart string) words {
	w := words{name: serverPart, isTool: true}
	found := discovery.Lookup(s.Machine, discovery.Call{Client: clients.ClaudeCode, Tool: text})
	for _, match := range found.Matches {
		w.called = append(w.called, match.Server)
	}
	if len(w.called) > 0 {
		w.name = w.called[0].Name
	}
	return w
}

// readHere is read for words that are about no one registry.
func (s Session) readHere(text string) (words, error) {
	return s.read(text, registry.OfProject(s.Machine, s.Machine.Project()))
}

// mean reports whether the words are a server's name, or its identity at the version that they give.
func (w words) mean(s discovery.Server) bool {
	if w.Identity.IsZero() {
		return s.Name == w.name
	}
	return w.Identity.Matches(s.Identity) && (w.Version == "" || w.Version == s.Version)
}

// Meant returns those of some servers that a person's words mean. For a tool name it returns what
// the client would call. unconfigured is all that the words tell of a server that no config defines.
func (s Session) Meant(text string, among []discovery.Server) (meant []discovery.Server, unconfigured discovery.Server, err error) {
	w, err := s.readHere(text)
	if err != nil {
		return nil, unconfigured, err
	}
	unconfigured.Use = w.Use
	if w.isTool {
		// Its name must not come from a config, which the caller may be unable to show.
		name, _, _ := discovery.SplitToolName(text)
		unconfigured.Name = secrets.Redact(name)
		return w.called, unconfigured, nil
	}
	unconfigured.Name = secrets.Redact(w.name)
	return filter(among, w.mean), unconfigured, nil
}
