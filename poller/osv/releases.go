package osv

import (
	"fmt"
	"maps"
	"slices"

	"deps.dev/util/semver"

	"github.com/doorman/doorman/poller"
)

// releases is what a registry offers of one package.
type releases struct {
	system semver.System
	// tags name versions; latest is the one that the registry recommends.
	tags map[string]string
	// avoided holds every version, and whether it is deprecated or yanked.
	avoided map[string]bool
}

func (r releases) resolve(ranges []string) resolution {
	var found resolution
	for _, wanted := range ranges {
		if version := r.pick(wanted); version != "" {
			found.current = append(found.current, version)
		} else {
			found.unresolved = fmt.Sprintf("no version in its registry matches %q", wanted)
		}
	}
	return found
}

// pick returns the version that a tag or range comes to, or "".
func (r releases) pick(wanted string) string {
	if version := r.tags[wanted]; version != "" {
		return version
	}
	latest := r.tags["latest"]
	if wanted == poller.AnyVersion && latest != "" && !r.avoided[latest] {
		return latest
	}
	if r.system == semver.PyPI {
		wanted = requirement(wanted)
	}
	constraint, err := r.system.ParseConstraint(wanted)
	if err != nil {
		return ""
	}
	if r.system == semver.NPM && !r.avoided[latest] && constraint.Match(latest) {
		return latest
	}
	if version := r.highest(constraint); version != "" {
		return version
	}
	if wanted == poller.AnyVersion {
		return latest
	}
	return ""
}

// highest returns the best version that meets a constraint, or "". With nothing
// better, npm takes a deprecated version, and pip and uv a pre-release.
func (r releases) highest(constraint *semver.Constraint) string {
	var preferred, lastResort []string
	// The order settles a tie, as between 1.0 and 1.0.0.
	for _, version := range slices.Sorted(maps.Keys(r.avoided)) {
		parsed, err := r.system.Parse(version)
		if err != nil {
			continue
		}
		matches := constraint.MatchVersion(parsed)
		avoided := r.avoided[version]
		switch {
		case matches && !avoided:
			preferred = append(preferred, version)
		case r.system == semver.NPM && matches:
			lastResort = append(lastResort, version)
		case r.system == semver.PyPI && !avoided && constraint.MatchVersionPrerelease(parsed):
			lastResort = append(lastResort, version)
		}
	}
	switch {
	case len(preferred) > 0:
		return slices.MaxFunc(preferred, r.system.Compare)
	case len(lastResort) > 0:
		return slices.MaxFunc(lastResort, r.system.Compare)
	}
	return ""
}
