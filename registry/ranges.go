package registry

import (
	"cmp"
	"slices"
	"time"

	"deps.dev/util/semver"

	"github.com/doorman/doorman/internal/identity"
)

// deniedByRange returns the denial of a version that a server's range would run instead of the graded one.
// With 1.1.0 denied and 1.2.0 graded, that is so for ~1.1.0, and not for ^1.1.0.
func (set Set) deniedByRange(s identity.Subject, graded string, now time.Time) Standing {
	if s.Range == "" || graded == "" {
		return Standing{}
	}
	// A tag, such as latest, is no range.
	wanted, err := systemOf(s.Identity).ParseConstraint(s.Range)
	if err != nil || wanted.Match(graded) {
		return Standing{}
	}
	for _, layer := range set.Layers {
		for _, denial := range layer.denialsNear(s.Name, s.Identity) {
			if denial.Covers(s.Identity) && !denial.Lapsed(now) && slices.ContainsFunc(denial.Versions, wanted.Match) {
				return Standing{Status: Denied, Entry: denial, Layer: layer}
			}
		}
	}
	return Standing{}
}

func systemOf(id identity.Identity) semver.System {
	if ecosystem, _ := id.Package(); ecosystem == "pypi" {
		return semver.PyPI
	}
	return semver.NPM
}

// CompareVersions orders two versions of a package. Those that are no version numbers, such as digests, go by their text.
func CompareVersions(id identity.Identity, a, b string) int {
	return cmp.Or(systemOf(id).Compare(a, b), cmp.Compare(a, b))
}

// ApprovedVersions returns the versions that some allow names for a server and at which it is allowed, the newest first.
func (set Set) ApprovedVersions(s identity.Subject, now time.Time) []string {
	var named []string
	for _, layer := range set.Layers {
		for _, row := range layer.allow.near(s.Name, s.Identity, s.Former.Identity) {
			named = Union(named, row.ApprovedVersions()...)
		}
	}
	s.Range = ""
	named = slices.DeleteFunc(named, func(version string) bool {
		s.Version = version
		standing := set.Judge(s, now)
		return !standing.Status.Allowed() || !slices.Contains(standing.Entry.ApprovedVersions(), version)
	})
	slices.SortFunc(named, func(a, b string) int { return CompareVersions(s.Identity, b, a) })
	return named
}
