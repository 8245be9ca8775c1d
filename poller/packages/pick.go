package packages

import (
	"maps"
	"slices"
	"strings"

	"deps.dev/util/semver"
)

const anyVersion = "*"

func (d *document) system() semver.System {
	if d.Ecosystem == pypi {
		return semver.PyPI
	}
	return semver.NPM
}

func (d *document) avoids(version string) bool { return d.Versions[version].Deprecated != "" }

func (d *document) isPrerelease(version string) bool {
	parsed, err := d.system().Parse(version)
	return err != nil || parsed.IsPrerelease()
}

// spelling returns a version as the registry lists it, or "".
func (d *document) spelling(version string) string {
	if _, listed := d.Versions[version]; listed {
		return version
	}
	if _, err := d.system().Parse(version); err != nil {
		return ""
	}
	for _, listed := range slices.Sorted(maps.Keys(d.Versions)) {
		if d.system().Compare(listed, version) == 0 {
			return listed
		}
	}
	return ""
}

// pick returns the version that a tag or range comes to, or "".
func (d *document) pick(wanted string) string {
	if version := d.Tags[wanted]; version != "" {
		return version
	}
	latest := d.Tags["latest"]
	if wanted == anyVersion && latest != "" && !d.avoids(latest) {
		return latest
	}
	if d.system() == semver.PyPI {
		wanted = requirement(wanted)
	}
	constraint, err := d.system().ParseConstraint(wanted)
	if err != nil {
		return ""
	}
	if d.system() == semver.NPM && !d.avoids(latest) && constraint.Match(latest) {
		return latest
	}
	if version := d.highest(constraint); version != "" {
		return version
	}
	if wanted == anyVersion {
		return latest
	}
	return ""
}

// highest returns the best version that meets a constraint, or "". With nothing
// better, npm takes a deprecated version, and pip and uv a pre-release.
func (d *document) highest(constraint *semver.Constraint) string {
	var preferred, lastResort []string
	// The order settles a tie, as between 1.0 and 1.0.0.
	for _, version := range slices.Sorted(maps.Keys(d.Versions)) {
		parsed, err := d.system().Parse(version)
		if err != nil {
			continue
		}
		matches := constraint.MatchVersion(parsed)
		avoided := d.avoids(version)
		switch {
		case matches && !avoided:
			preferred = append(preferred, version)
		case d.system() == semver.NPM && matches:
			lastResort = append(lastResort, version)
		case d.system() == semver.PyPI && !avoided && constraint.MatchVersionPrerelease(parsed):
			lastResort = append(lastResort, version)
		}
	}
	switch {
	case len(preferred) > 0:
		return slices.MaxFunc(preferred, d.system().Compare)
	case len(lastResort) > 0:
		return slices.MaxFunc(lastResort, d.system().Compare)
	}
	return ""
}

// requirement spells what a config asks for as a PEP 440 specifier.
func requirement(wanted string) string {
	switch {
	case wanted == anyVersion || wanted == "latest":
		return ">=0"
	case strings.IndexAny(wanted, "0123456789") == 0:
		return "==" + wanted
	}
	return wanted
}
