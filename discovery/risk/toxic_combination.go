package risk

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/risk/catalog"
)

var toxicCombination = Rule{
	ID: "toxic-combination", Severity: Info, across: findToxicCombinations,
	Title: "One client combines private data, untrusted content and a way out",
	Why: "Text planted in a page or a ticket can tell the agent to read the data and send it away, though each server is sound. " +
		"High when the way out is approved in advance. Only servers of known reach count.",
	Fix: "Keep the prompt on for the way out, or switch one of these off where it is not needed.",
}

// A clientScope is where one client has some servers at once: in a project or, with none, everywhere.
type clientScope struct{ client, project string }

func findToxicCombinations(servers []*server) []acrossFinding {
	var scopes []clientScope
	members := map[clientScope][]*server{}
	for _, s := range servers {
		if s.Disabled || s.reach.traits == 0 {
			continue
		}
		scope := clientScope{client: s.Client, project: s.Project}
		if members[scope] == nil {
			scopes = append(scopes, scope)
		}
		members[scope] = append(members[scope], s)
	}
	for scope, list := range members {
		members[scope] = representatives(list)
	}
	var found []acrossFinding
	for _, scope := range scopes {
		everywhere := members[clientScope{client: scope.client}]
		general, toxicEverywhere := combination(everywhere)
		if scope.project == "" {
			if toxicEverywhere {
				found = append(found, general)
			}
			continue
		}
		// What holds everywhere is said once, and again only for a project that makes it worse.
		f, toxic := combination(slices.Concat(members[scope], everywhere))
		if toxic && f.Severity > general.Severity {
			found = append(found, f)
		}
	}
	return found
}

// representatives keeps two servers of each kind, which is all that combination can tell apart.
func representatives(servers []*server) []*server {
	type kind struct {
		traits     catalog.Traits
		unprompted bool
	}
	seen := map[kind][]*server{}
	return slices.DeleteFunc(servers, func(s *server) bool {
		k := kind{s.reach.traits, s.unprompted()}
		if !addsToPair(seen[k], s) {
			return true
		}
		seen[k] = append(seen[k], s)
		return false
	})
}

// unprompted reports whether a server can act without anyone being asked.
func (s *server) unprompted() bool { return len(findAutoApproval(s)) > 0 }

// combination looks among servers for all three traits. The finding is placed at the first server.
func combination(servers []*server) (acrossFinding, bool) {
	sources := having(servers, catalog.UntrustedContent)
	if len(sources) == 0 {
		return acrossFinding{}, false
	}
	exits := having(servers, catalog.WayOut)
	unprompted := slices.DeleteFunc(slices.Clone(exits), func(s *server) bool { return !s.unprompted() })
	// The ways out that need no approval are the worst, so they are tried first.
	for _, out := range append(unprompted, exits...) {
		for _, data := range having(servers, catalog.PrivateData) {
			// One server that has all three shows it in its reach, and cannot be split.
			if data.Identity == out.Identity && data.reach.traits == catalog.AllTraits {
				continue
			}
			content := sources[0]
			if third := slices.IndexFunc(sources, func(s *server) bool { return s != data && s != out }); third >= 0 {
				content = sources[third]
			}
			f := Finding{Severity: Info, Path: servers[0].Config, Line: servers[0].Line, About: data.Client}
			f.Message = fmt.Sprintf("%s has private data (%s), untrusted content (%s) and a way out (%s)",
				clients.Title(data.Client), data.Name, content.Name, out.Name)
			if out.unprompted() {
				f.Severity = High
				f.Message += " that needs no approval"
			}
			return acrossFinding{Finding: f, group: []*server{data, content, out}}, true
		}
	}
	return acrossFinding{}, false
}

// having returns the servers with a trait, those with the fewest others first, as they explain it best.
func having(servers []*server, trait catalog.Traits) []*server {
	found := slices.DeleteFunc(slices.Clone(servers), func(s *server) bool { return s.reach.traits&trait == 0 })
	slices.SortStableFunc(found, func(a, b *server) int {
		return cmp.Compare(a.reach.traits.Count(), b.reach.traits.Count())
	})
	return found
}
