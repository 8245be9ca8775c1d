package diffs

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// addSpellings adds a definition's URL and command line to the ones that an entry keeps.
func addSpellings(e *registry.Entry, s discovery.Server) {
	if s.URL != "" {
		e.URLs = registry.Union(e.URLs, s.URL)
	}
	if len(s.CommandLine) > 0 {
		e.CommandLines = registry.UnionLines(e.CommandLines, s.CommandLine)
	}
}

// addRange adds to a target the range or tag that a definition asks for, if it does not pin that package.
func addRange(t *poller.Target, s discovery.Server, use identity.Use) {
	if use.Version != "" || use.Identity.Kind() != identity.Package {
		return
	}
	wanted := poller.AnyVersion
	for _, p := range s.Packages {
		if p.Identity == use.Identity && !p.Pinned && p.Version != "" {
			wanted = p.Version
		}
	}
	t.Ranges = registry.Union(t.Ranges, wanted)
}

// Targets returns the servers to ask about: those in the registry, in use, or
// in an open proposal. vouched says whether the registry is the user's word.
func Targets(r *registry.Registry, servers []discovery.Server, pending []poller.Grade, vouched bool) []poller.Target {
	targets := map[identity.Identity]*poller.Target{}
	add := func(id identity.Identity, name string, urls, versions []string) *poller.Target {
		t := cmp.Or(targets[id], &poller.Target{Identity: id})
		targets[id] = t
		if name != "" {
			t.Names = registry.Union(t.Names, name)
		}
		t.URLs, t.Versions = registry.Union(t.URLs, urls...), registry.Union(t.Versions, versions...)
		t.Unpinned = t.Unpinned || len(versions) == 0
		return t
	}
	for _, e := range slices.Concat(slices.Collect(r.Allows()), slices.Collect(r.Denials())) {
		t := add(e.Identity, e.Key, e.URLs, e.Versions)
		if e.Unpinned && e.Failed() {
			t.Unpinned, t.Ranges = true, []string{poller.AnyVersion}
		}
		t.UserNamed = t.UserNamed || vouched && e.Source != poller.SourceScorecard
	}
	inUse := map[identity.Identity]bool{}
	for _, s := range servers {
		t := add(s.Identity, s.Name, strings.Fields(s.URL), strings.Fields(s.Version))
		addRange(t, s, s.Use)
		inUse[s.Identity] = true
		t.UserNamed = t.UserNamed || s.UserNamed
		if s.Transport != discovery.Stdio {
			t.Transport = cmp.Or(t.Transport, string(s.Transport))
		}
		for _, also := range s.Also {
			addRange(add(also.Identity, "", nil, strings.Fields(also.Version)), s, also)
		}
	}
	for e := range r.Allows() {
		if !inUse[e.Identity] && e.Identity.Qualifier(identity.QualifierRegistry) == "" {
			for _, extra := range e.Identity.Extras() {
				// Only a config shows whether a scope has a registry of its own.
				if _, name := extra.Identity.Package(); !strings.HasPrefix(name, "@") {
					add(extra.Identity, "", nil, strings.Fields(extra.Version))
				}
			}
		}
	}
	for _, g := range pending {
		add(g.Identity, "", strings.Fields(g.URL), append(strings.Fields(g.Version), g.Versions...))
	}
	delete(targets, identity.Identity{})
	all := make([]poller.Target, 0, len(targets))
	for _, id := range slices.SortedFunc(maps.Keys(targets), identity.Compare) {
		all = append(all, *targets[id])
	}
	return all
}

// TargetOf returns the one server that an entry is about.
func TargetOf(e registry.Entry, servers []discovery.Server) poller.Target {
	target := poller.Target{Identity: e.Identity, Names: []string{e.Key}, URLs: e.URLs, Versions: e.Versions}
	for _, s := range newUsage(servers).of(e.Identity) {
		target.URLs, target.UserNamed = registry.Union(target.URLs, strings.Fields(s.URL)...), target.UserNamed || s.UserNamed
		if len(e.Versions) == 0 {
			target.Versions = registry.Union(target.Versions, strings.Fields(s.Version)...)
		}
	}
	target.Unpinned = len(e.Versions) == 0
	return target
}

// usage finds servers by what they run and by what they are called.
type usage struct {
	families map[string][]*discovery.Server
	// shared holds the names that stand for several identities.
	shared map[string]bool
}

func newUsage(servers []discovery.Server) usage {
	u := usage{map[string][]*discovery.Server{}, standing.SharedNames(servers)}
	for i := range servers {
		s := &servers[i]
		for _, use := range append([]identity.Use{s.Use}, s.Also...) {
			for _, family := range use.Identity.FiledUnder() {
				if filed := u.families[family]; !use.Identity.IsZero() && (len(filed) == 0 || filed[len(filed)-1] != s) {
					u.families[family] = append(filed, s)
				}
			}
		}
	}
	return u
}

func (u usage) near(id identity.Identity) []*discovery.Server {
	var servers []*discovery.Server
	for _, family := range id.SoughtUnder() {
		servers = append(servers, u.families[family]...)
	}
	return servers
}

// of returns the servers of exactly one identity.
func (u usage) of(id identity.Identity) []*discovery.Server {
	return slices.DeleteFunc(u.near(id), func(s *discovery.Server) bool { return !id.Matches(s.Identity) })
}

// blockedBy returns the servers that a denial stops.
func (u usage) blockedBy(denial registry.Entry) []*discovery.Server {
	return slices.DeleteFunc(u.near(denial.Identity), func(s *discovery.Server) bool {
		return !denial.Blocks(s.Use) && !slices.ContainsFunc(s.Also, denial.Blocks)
	})
}

// Users is who runs a server.
type Users struct {
	Names    []string `json:"names,omitempty"`
	Configs  []string `json:"configs,omitempty"`
	Machines int      `json:"machines,omitzero"`
}

func usersOf(servers []*discovery.Server) Users {
	var names, configs, machines []string
	for _, s := range servers {
		names, machines = append(names, s.Name), append(machines, s.Machines...)
		if s.Config != "" {
			configs = append(configs, s.Config)
		}
	}
	return Users{registry.Union(names), registry.Union(configs), len(registry.Union(machines))}
}
