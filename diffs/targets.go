package diffs

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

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
// in an open proposal. trusted says whether the registry is the user's own word.
func Targets(r *registry.Registry, servers []discovery.Server, pending []poller.Grade, trusted bool) []poller.Target {
	targets := targetSet{}
	for _, e := range slices.Concat(slices.Collect(r.Allows()), slices.Collect(r.Denials())) {
		targets.addEntry(e, trusted)
	}
	inUse := map[identity.Identity]bool{}
	for _, s := range servers {
		targets.addServer(s)
		inUse[s.Identity] = true
	}
	for e := range r.Allows() {
		if !inUse[e.Identity] {
			targets.addPublicExtras(e.Identity)
		}
	}
	for _, g := range pending {
		targets.add(g.Identity, "", strings.Fields(g.URL), append(strings.Fields(g.Version), g.Versions...))
	}
	maps.DeleteFunc(targets, func(id identity.Identity, _ *poller.Target) bool { return id.IsZero() || id.IsPattern() })
	all := make([]poller.Target, 0, len(targets))
	for _, id := range slices.SortedFunc(maps.Keys(targets), identity.Compare) {
		all = append(all, *targets[id])
	}
	return all
}

type targetSet map[identity.Identity]*poller.Target

// add merges one mention of a server into its target. A mention without versions is unpinned use.
func (set targetSet) add(id identity.Identity, name string, urls, versions []string) *poller.Target {
	t := set[id]
	if t == nil {
		t = &poller.Target{Identity: id}
		set[id] = t
	}
	if name != "" {
		t.Names = registry.Union(t.Names, name)
	}
	t.URLs = registry.Union(t.URLs, urls...)
	t.Versions = registry.Union(t.Versions, versions...)
	t.Unpinned = t.Unpinned || len(versions) == 0
	return t
}

func (set targetSet) addEntry(e registry.Entry, trusted bool) {
	t := set.add(e.Identity, e.Key, e.URLs, e.Versions)
	// Whether a failure must still block unpinned use depends on the newest version.
	if e.Unpinned && e.Failed() {
		t.Unpinned = true
		t.Ranges = []string{poller.AnyVersion}
	}
	if trusted && e.Source != poller.SourceScorecard {
		t.UserNamed = true
	}
}

func (set targetSet) addServer(s discovery.Server) {
	t := set.add(s.Identity, s.Name, strings.Fields(s.URL), strings.Fields(s.Version))
	addRange(t, s, s.Use)
	t.UserNamed = t.UserNamed || s.UserNamed
	if s.Transport != discovery.Stdio {
		t.Transport = cmp.Or(t.Transport, string(s.Transport))
	}
	for _, also := range s.Also {
		alsoTarget := set.add(also.Identity, "", nil, strings.Fields(also.Version))
		addRange(alsoTarget, s, also)
	}
}

// addPublicExtras adds the extra packages of a server that no config defines, unless they may be private.
func (set targetSet) addPublicExtras(id identity.Identity) {
	if id.Qualifier(identity.QualifierRegistry) != "" {
		return
	}
	for _, extra := range id.Extras() {
		// Only a config shows whether a scope has a registry of its own.
		if _, name := extra.Identity.Package(); !strings.HasPrefix(name, "@") {
			set.add(extra.Identity, "", nil, strings.Fields(extra.Version))
		}
	}
}

// TargetOf returns the one server that an entry is about.
func TargetOf(e registry.Entry, servers []discovery.Server) poller.Target {
	target := poller.Target{Identity: e.Identity, Names: []string{e.Key}, URLs: e.URLs, Versions: e.Versions}
	for _, s := range newUsage(servers).of(e.Identity) {
		target.URLs = registry.Union(target.URLs, strings.Fields(s.URL)...)
		target.UserNamed = target.UserNamed || s.UserNamed
		if len(e.Versions) == 0 {
			target.Versions = registry.Union(target.Versions, strings.Fields(s.Version)...)
		}
	}
	target.Unpinned = len(e.Versions) == 0
	return target
}
