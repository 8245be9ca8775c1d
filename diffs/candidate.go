package diffs

import (
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// A candidate is one thing that can be approved by itself: a server, a pinned version of a package, or its unpinned use.
type candidate struct {
	// Use has a version only if the candidate is a pinned one.
	identity.Use
	// runs is the version that the use would run, if that is known.
	runs   string
	grades []poller.Grade
}

// users returns those of a package's servers that use it as the candidate does.
func (c candidate) users(servers []*discovery.Server) []*discovery.Server {
	if c.Identity.Kind() != identity.Package {
		return servers
	}
	return where(servers, func(s *discovery.Server) bool { return s.Version == c.Version })
}

// where returns the items that pass a test, and leaves the list as it is.
func where[T any](list []T, test func(T) bool) []T {
	var passed []T
	for _, item := range list {
		if test(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

// candidates splits a server's evidence by what it can approve. Unpinned use comes first, and a version that fails is left out.
func (p *planner) candidates(id identity.Identity, e evidence, servers []*discovery.Server) []candidate {
	if id.Kind() != identity.Package {
		return []candidate{{Use: identity.Use{Identity: id}, grades: e.grades}}
	}
	s := split{id: id, inUse: pinnedVersions(servers), proposedUnpinned: e.proposedUnpinned}
	s.fresh = where(e.fresh(), func(g poller.Grade) bool { return !g.CallsForDenial() })
	s.pending = where(e.grades[:e.pending], func(g poller.Grade) bool { return g.Passes() && !g.CallsForDenial() })
	allows := p.next.AllowsOf(id)
	if len(servers) == 0 {
		for _, allow := range allows {
			s.inUse = registry.Union(s.inUse, allow.Versions...)
		}
	}
	// With nothing to show how it is used, only an allow that a person or a poll limited speaks against unpinned use.
	unknownUse := len(servers) == 0 && (len(allows) == 0 || len(p.next.DenialsOf(id)) > 0)
	s.unpinned = unknownUse ||
		slices.ContainsFunc(servers, func(s *discovery.Server) bool { return s.Version == "" }) ||
		slices.ContainsFunc(allows, func(allow registry.Entry) bool { return len(allow.Versions) == 0 })

	var all []candidate
	if s.unpinned {
		all = s.unpinnedCandidates(p.tooYoung)
	}
	all = append(all, s.pinnedCandidates()...)
	return slices.DeleteFunc(all, func(c candidate) bool {
		return slices.ContainsFunc(e.grades, func(g poller.Grade) bool { return g.CallsForDenial() && fails(g, c) })
	})
}

// fails reports whether a failure is of the version that a candidate would run.
func fails(failure poller.Grade, c candidate) bool {
	return slices.Contains(failure.Versions, c.runs) || c.runs == "" && failure.Unpinned
}

func pinnedVersions(servers []*discovery.Server) []string {
	var versions []string
	for _, s := range servers {
		if s.Version != "" {
			versions = append(versions, s.Version)
		}
	}
	return registry.Union(versions)
}

// A split is the grades of one package that call for no denial, and how that package is used.
type split struct {
	id             identity.Identity
	fresh, pending []poller.Grade
	// inUse are the pinned versions, and unpinned is set if there is other use.
	inUse    []string
	unpinned bool
	// proposedUnpinned are the versions on which open proposals rest their word about unpinned use.
	proposedUnpinned []string
}

// unpinnedCandidates returns unpinned use at the version that it would run. While that cannot
// be approved, it also returns it at the version that an open proposal has.
func (s split) unpinnedCandidates(tooYoung func([]poller.Grade) bool) []candidate {
	current := s.unpinnedAt(s.newestUnpinned(s.fresh))
	proposed := s.newestUnpinned(s.pending)
	ready := slices.ContainsFunc(current.grades, poller.Grade.Passes) && !tooYoung(current.grades)
	switch {
	case proposed != "" && current.runs == "" && !ready:
		return []candidate{s.unpinnedAt(proposed)}
	case proposed != "" && proposed != current.runs && !ready:
		return []candidate{s.unpinnedAt(proposed), current}
	case len(current.grades) == 0:
		return nil
	}
	return []candidate{current}
}

// newestUnpinned returns the version that a grader says unpinned use would run, or "". Ranges may give several.
func (s split) newestUnpinned(grades []poller.Grade) string {
	newest := ""
	for _, g := range grades {
		if g.Unpinned && g.Source != poller.SourceOSV && (newest == "" || registry.CompareVersions(s.id, g.Version, newest) > 0) {
			newest = g.Version
		}
	}
	return newest
}

func (s split) unpinnedAt(version string) candidate {
	grades := s.about(version, func(g poller.Grade) bool { return g.Version == "" || version == "" && g.Unpinned })
	forUnpinned := func(g poller.Grade) bool { return g.Passes() && (g.Unpinned || g.Version == "") }
	if !slices.ContainsFunc(slices.Concat(grades, ofVersion(s.pending, version)), forUnpinned) {
		grades = slices.DeleteFunc(grades, poller.Grade.Passes)
	}
	return candidate{Use: identity.Use{Identity: s.id}, runs: version, grades: grades}
}

// pinnedCandidates returns the pinned versions that are in use or were graded for their own sake, oldest first.
func (s split) pinnedCandidates() []candidate {
	versions := slices.Clone(s.inUse)
	current := s.newestUnpinned(s.fresh)
	for _, g := range slices.Concat(s.pending, s.fresh) {
		// Such a version is asked about only because unpinned use runs it, or once did.
		forUnpinnedUse := s.unpinned && g.Version == current || g.Unpinned && g.Source == poller.SourceOSV ||
			g.Version != current && slices.Contains(s.proposedUnpinned, g.Version)
		if g.Version != "" && !forUnpinnedUse {
			versions = append(versions, g.Version)
		}
	}
	versions = registry.Union(versions)
	slices.SortStableFunc(versions, func(a, b string) int { return registry.CompareVersions(s.id, a, b) })
	var all []candidate
	for _, version := range versions {
		// A passing grade that names no version is of unpinned use if there is any, and else of the versions in use.
		standsIn := !s.unpinned && slices.Contains(s.inUse, version)
		grades := s.about(version, func(g poller.Grade) bool { return g.Version == "" && (standsIn || !g.Passes() && !g.Unpinned) })
		if len(grades) > 0 {
			all = append(all, candidate{Use: identity.Use{Identity: s.id, Version: version}, runs: version, grades: grades})
		}
	}
	return all
}

// about returns the grades of a version, and the others that count for it. A grader's new word replaces its pending one.
func (s split) about(version string, counts func(poller.Grade) bool) []poller.Grade {
	relevant := func(g poller.Grade) bool { return g.Version == version || counts(g) }
	fresh := where(s.fresh, relevant)
	if slices.ContainsFunc(fresh, func(g poller.Grade) bool { return firstHand(g) && g.Passes() }) {
		return fresh
	}
	return append(where(s.pending, relevant), fresh...)
}
