package riskmap

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// Group is one identity with every place where it is configured. Definitions
// without an identity are grouped by name.
type Group struct {
	Identity identity.Identity
	// Servers are the definitions, the riskiest first.
	Servers []*Server
	Risk    risk.Severity
	// Names and Reach take in all the definitions.
	Names []string
	Reach risk.Reach
	// Machines are the ids of a fleet's machines that have it.
	Machines []string
}

type groupKey struct {
	id   identity.Identity
	name string
}

func (s *Server) groupKey() groupKey {
	if s.Identity == nil {
		return groupKey{name: s.Name}
	}
	return groupKey{id: *s.Identity}
}

// Groups returns each identity once, the riskiest first, then the most widespread, then the furthest-reaching.
func (m Map) Groups() []Group {
	var groups []Group
	index := map[groupKey]int{}
	for i := range m.Servers {
		key := m.Servers[i].groupKey()
		at, seen := index[key]
		if !seen {
			at = len(groups)
			index[key] = at
			groups = append(groups, Group{Identity: key.id})
		}
		groups[at].Servers = append(groups[at].Servers, &m.Servers[i])
	}
	for i := range groups {
		groups[i].summarize()
	}
	slices.SortStableFunc(groups, func(a, b Group) int {
		return cmp.Or(
			cmp.Compare(b.Risk, a.Risk),
			cmp.Compare(len(b.Machines), len(a.Machines)),
			cmp.Compare(len(b.Reach.Capabilities), len(a.Reach.Capabilities)),
			strings.Compare(a.Names[0], b.Names[0]),
		)
	})
	return groups
}

// summarize fills in a group from its Servers.
func (g *Group) summarize() {
	slices.SortStableFunc(g.Servers, func(a, b *Server) int { return cmp.Compare(b.Risk, a.Risk) })
	g.Risk = g.Servers[0].Risk
	g.Machines = MachinesOf(g.Servers)
	for _, s := range g.Servers {
		g.Names = append(g.Names, s.Name)
		g.Reach.Known = g.Reach.Known || s.Reach.Known
		g.Reach.Inferred = append(g.Reach.Inferred, s.Reach.Inferred...)
		g.Reach.Capabilities = append(g.Reach.Capabilities, s.Reach.Capabilities...)
		g.Reach.Credentials = append(g.Reach.Credentials, s.Reach.Credentials...)
		g.Reach.Roots = append(g.Reach.Roots, s.Reach.Roots...)
	}
	g.Names = registry.Union(g.Names)
	g.Reach.Tidy()
	g.Reach.Credentials = registry.Union(g.Reach.Credentials)
	slices.SortStableFunc(g.Reach.Roots, func(a, b risk.Root) int {
		return cmp.Or(cmp.Compare(len(b.Sensitive), len(a.Sensitive)), strings.Compare(a.Path, b.Path))
	})
	g.Reach.Roots = slices.CompactFunc(g.Reach.Roots, func(a, b risk.Root) bool {
		return a.Path == b.Path && slices.Equal(a.Sensitive, b.Sensitive)
	})
}

// Findings returns those of all the definitions, most urgent first.
func (g Group) Findings() []risk.Finding {
	var all []risk.Finding
	for _, s := range g.Servers {
		all = append(all, s.Findings...)
	}
	slices.SortStableFunc(all, risk.ByUrgency)
	return all
}

// LeastTrusted returns the definition that stands worst with its registries, which differ from project to project.
func (g Group) LeastTrusted() *Server {
	order := []registry.Trust{registry.TrustDenied, registry.TrustUnknown, registry.TrustOperator, registry.TrustGraded}
	return slices.MinFunc(g.Servers, func(a, b *Server) int { return slices.Index(order, a.Trust) - slices.Index(order, b.Trust) })
}
