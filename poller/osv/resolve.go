package osv

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"deps.dev/util/semver"

	"github.com/doorman/doorman/discovery/launch/pkgindex"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/upstream"
)

const registryDown = "its registry did not answer, so the version that would run is not known"

// The ways in which a registry that is up can have nothing to say of a package.
var (
	errMissing  = errors.New("its registry does not have it")
	errLogin    = errors.New("its registry wants a login")
	errInsecure = errors.New("the address of its registry is neither https nor on loopback")
)

// refusal turns a registry's status into one of those errors, or nil.
func refusal(reply upstream.Reply) error {
	switch reply.Status {
	case http.StatusNotFound, http.StatusGone:
		return errMissing
	case http.StatusUnauthorized, http.StatusForbidden:
		return errLogin
	}
	return nil
}

// releases is what a registry offers of one package.
type releases struct {
	system semver.System
	// tags name versions; latest is the one that the registry recommends.
	tags map[string]string
	// avoided holds every version, and whether it is deprecated or yanked.
	avoided map[string]bool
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
	var sound, avoided, early []string
	for version, avoid := range r.avoided {
		parsed, err := r.system.Parse(version)
		switch {
		case err != nil:
		case !constraint.MatchVersion(parsed):
			if r.system == semver.PyPI && !avoid && constraint.MatchVersionPrerelease(parsed) {
				early = append(early, version)
			}
		case !avoid:
			sound = append(sound, version)
		case r.system == semver.NPM:
			avoided = append(avoided, version)
		}
	}
	// With nothing better, npm takes a deprecated version, and pip and uv a pre-release.
	for _, versions := range [][]string{sound, avoided, early} {
		if slices.Sort(versions); len(versions) > 0 {
			return slices.MaxFunc(versions, r.system.Compare)
		}
	}
	if wanted == poller.AnyVersion {
		return latest
	}
	return ""
}

// resolve looks a package up in the user's default registry, without their login:
// what a registry shows only to those who log in is private.
func resolve(index pkgindex.Index, ranges []string, fetch func() (releases, error)) (lookup, error) {
	if len(ranges) == 0 && !index.Replaced && !index.Login {
		return lookup{}, nil
	}
	offered, err := fetch()
	var found lookup
	switch {
	case err == nil:
		for _, wanted := range ranges {
			if version := offered.pick(wanted); version != "" {
				found.current = append(found.current, version)
			} else {
				found.unresolved = fmt.Sprintf("no version in its registry matches %q", wanted)
			}
		}
		return found, nil
	case errors.Is(err, errLogin):
		return lookup{private: err.Error()}, nil
	case index.Login:
		found.private = "its registry did not show it without your login"
	}
	if !errors.Is(err, errMissing) && !errors.Is(err, errInsecure) {
		found.unresolved = registryDown
		return found, err
	}
	if len(ranges) > 0 {
		found.unresolved = err.Error() + ", so the version that would run is not known"
	}
	return found, nil
}

// unreadable is the lookup of any package while the user's registry settings cannot be read.
func unreadable(err error) (lookup, error) {
	return lookup{private: "your registry settings cannot be read"}, err
}
