package risk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry/manifest"
)

var nameConflict = Rule{
	ID: "name-conflict", Severity: Low, across: findNameConflicts,
	Title: "One name stands for two servers",
	Why: "Approvals and habits go by name, so trust in one passes to the other. " +
		"It is quiet about two ways to run one server, about two servers of the same kind that both fit the name, " +
		"and about two projects that each have their own meaning for a name.",
	Fix: "Rename one of them, or point both at the same server.",
}

func findNameConflicts(servers []*server) []acrossFinding {
	type scope struct{ name, project string }
	// Two different servers are kept for each scope, since any server differs from one of them.
	kept := map[scope][]*server{}
	for _, s := range servers {
		key := scope{name: s.Name, project: s.Project}
		if s.identified() && addsToPair(kept[key], s) {
			kept[key] = append(kept[key], s)
		}
	}
	var found []acrossFinding
	for _, s := range servers {
		if !s.identified() {
			continue
		}
		namesakes := kept[scope{name: s.Name, project: s.Project}]
		if s.Project != "" {
			namesakes = append(slices.Clip(namesakes), kept[scope{name: s.Name}]...)
		}
		for _, other := range namesakes {
			if !s.passesFor(other) && !s.shadows(other) {
				message := fmt.Sprintf("the same name means %s in %s", other.Identity, s.machine.Tilde(other.Config))
				found = append(found, acrossFinding{of: s, Finding: Finding{Message: message}})
				break
			}
		}
	}
	return found
}

// passesFor reports whether a person would take two servers of one name for the same thing.
func (s *server) passesFor(other *server) bool {
	if s.isSameServer(other) || s.sharesCode(other) {
		return true
	}
	if s.reach.Known && other.reach.Known {
		return slices.Equal(s.reach.Capabilities, other.reach.Capabilities) || s.fitsName() && other.fitsName()
	}
	// A stranger's github-mcp.example fits the name too, which is the way to pass for the well-known one.
	mayImpersonate := s.wellKnown != nil && other.isPublicAddress() || other.wellKnown != nil && s.isPublicAddress()
	return s.fitsName() && other.fitsName() && !mayImpersonate
}

// sharesCode is true of a package and its installed copy, and of one package with two sets of arguments.
func (s *server) sharesCode(other *server) bool {
	runs := func(a, b *server) bool {
		return slices.ContainsFunc(a.Uses(), func(use identity.Use) bool { return use.Identity.Base() == b.Identity.Base() })
	}
	return runs(s, other) || runs(other, s)
}

// fitsName reports whether a word of the server's name is in its identity, as notes is in pkg:npm/notes-mcp.
// An address on this machine fits any name, since it could hold none.
func (s *server) fitsName() bool {
	text := strings.ToLower(s.Identity.Base().String())
	fits := func(word string) bool {
		return len(word) > 2 && !oneOf(word, "mcp", "server") && strings.Contains(text, word)
	}
	return s.Identity.Loopback() || slices.ContainsFunc(manifest.Words(s.Name), fits)
}

func (s *server) isPublicAddress() bool {
	return s.Identity.Kind() == identity.Remote && !s.Identity.Private()
}
