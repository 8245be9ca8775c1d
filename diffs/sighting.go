package diffs

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// Sighting is one place where a server is configured. It holds no secret.
type Sighting struct {
	identity.Subject
	URL         string
	CommandLine []string
	Transport   string
	// Ranges holds the range or tag that it asks for of each package that it does not pin.
	Ranges map[identity.Identity]string
	// Config is the file as a reviewer knows it. A fleet's sighting has Machines instead.
	Config   string
	Machines []string
	Disabled bool
	// UserNamed is set for the user's own configs, as opposed to a project's.
	UserNamed bool
}

// Sightings returns an inventory's servers as the registry at a location sees
// them. A project's own registry sees the same on every machine.
func Sightings(m host.Machine, at registry.Location, inv discovery.Inventory) []Sighting {
	inProject := map[string]bool{}
	for _, c := range inv.Configs {
		inProject[c.Path] = c.Project != ""
	}
	sightings := make([]Sighting, len(inv.Servers))
	for i, s := range inv.Servers {
		sighting := Sighting{
			Subject: s.Subject(), URL: s.URL, CommandLine: s.CommandLine, Transport: string(s.Transport),
			Config: m.Tilde(s.Config), Disabled: s.Disabled, UserNamed: !inProject[s.Config],
		}
		for _, p := range s.Packages {
			if !p.Pinned && p.Version != "" {
				if sighting.Ranges == nil {
					sighting.Ranges = map[identity.Identity]string{}
				}
				sighting.Ranges[p.Identity] = p.Version
			}
		}
		if rel, ok := host.Within(at.Project, s.Config); ok {
			sighting.Config, sighting.Untrusted, sighting.UserNamed = rel, false, false
		}
		sighting.Config = filepath.ToSlash(sighting.Config)
		sightings[i] = sighting
	}
	return sightings
}

// Spell adds a sighting's URL and command line to the ones that an entry keeps.
func (s Sighting) Spell(e *registry.Entry) {
	if s.URL != "" {
		e.URLs = registry.Union(e.URLs, s.URL)
	}
	if len(s.CommandLine) > 0 {
		e.CommandLines = registry.UnionLines(e.CommandLines, s.CommandLine)
	}
}

// want adds to a target the range that a sighting asks for, if it does not pin that package.
func (s Sighting) want(t *poller.Target, use identity.Use) {
	if use.Version == "" && use.Identity.Kind() == identity.Package {
		t.Ranges = registry.Union(t.Ranges, cmp.Or(s.Ranges[use.Identity], poller.AnyVersion))
	}
}

// Targets returns the servers to ask about: those in the registry, in use, or
// in an open proposal. vouched says whether the registry is the user's word.
func Targets(r *registry.Registry, sightings []Sighting, pending []poller.Grade, vouched bool) []poller.Target {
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
	for _, s := range sightings {
		t := add(s.Identity, s.Name, strings.Fields(s.URL), strings.Fields(s.Version))
		s.want(t, s.Use)
		inUse[s.Identity] = true
		t.UserNamed = t.UserNamed || s.UserNamed
		if s.Transport != string(discovery.Stdio) {
			t.Transport = cmp.Or(t.Transport, s.Transport)
		}
		for _, also := range s.Also {
			s.want(add(also.Identity, "", nil, strings.Fields(also.Version)), also)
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
func TargetOf(e registry.Entry, sightings []Sighting) poller.Target {
	target := poller.Target{Identity: e.Identity, Names: []string{e.Key}, URLs: e.URLs, Versions: e.Versions}
	for _, s := range newUsage(sightings).of(e.Identity) {
		target.URLs, target.UserNamed = registry.Union(target.URLs, strings.Fields(s.URL)...), target.UserNamed || s.UserNamed
		if len(e.Versions) == 0 {
			target.Versions = registry.Union(target.Versions, strings.Fields(s.Version)...)
		}
	}
	target.Unpinned = len(e.Versions) == 0
	return target
}

// usage finds sightings by what they run and by what they are called.
type usage struct {
	families map[string][]*Sighting
	// named holds a name's identity; shared holds the names that have several.
	named  map[string]identity.Identity
	shared map[string]bool
}

func newUsage(sightings []Sighting) usage {
	u := usage{map[string][]*Sighting{}, map[string]identity.Identity{}, map[string]bool{}}
	for i := range sightings {
		s := &sightings[i]
		if other, ok := u.named[s.Name]; ok && other != s.Identity {
			u.shared[s.Name] = true
		}
		u.named[s.Name] = s.Identity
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

func (u usage) near(id identity.Identity) []*Sighting {
	var sightings []*Sighting
	for _, family := range id.SoughtUnder() {
		sightings = append(sightings, u.families[family]...)
	}
	return sightings
}

// of returns the sightings of exactly one identity.
func (u usage) of(id identity.Identity) []*Sighting {
	return slices.DeleteFunc(u.near(id), func(s *Sighting) bool { return !id.Matches(s.Identity) })
}

// blockedBy returns the sightings that a denial stops.
func (u usage) blockedBy(denial registry.Entry) []*Sighting {
	return slices.DeleteFunc(u.near(denial.Identity), func(s *Sighting) bool {
		return !denial.Blocks(s.Use) && !slices.ContainsFunc(s.Also, denial.Blocks)
	})
}

// Users is who runs a server.
type Users struct {
	Names    []string `json:"names,omitempty"`
	Configs  []string `json:"configs,omitempty"`
	Machines int      `json:"machines,omitzero"`
}

func usersOf(sightings []*Sighting) Users {
	var names, configs, machines []string
	for _, s := range sightings {
		names, machines = append(names, s.Name), append(machines, s.Machines...)
		if s.Config != "" {
			configs = append(configs, s.Config)
		}
	}
	return Users{registry.Union(names), registry.Union(configs), len(registry.Union(machines))}
}
