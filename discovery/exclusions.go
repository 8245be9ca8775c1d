package discovery

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/host"
)

// An exclusion is one pattern of scan.exclude, split at its slashes. It is an absolute path, or starts with **.
type exclusion []string

type exclusions []exclusion

func newExclusions(m host.Machine, patterns []string) (exclusions, error) {
	var all exclusions
	for _, written := range patterns {
		pattern := strings.TrimRight(filepath.ToSlash(written), "/")
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return nil, fmt.Errorf("scan.exclude: %q is not a valid pattern; write a name such as fixtures or a path such as ~/old/*", written)
		}
		if filepath.IsAbs(written) || strings.HasPrefix(pattern, "~") || strings.HasPrefix(pattern, "./") {
			pattern = m.Abs(pattern)
		} else {
			pattern = "**/" + pattern
		}
		all = append(all, splitPath(pattern))
	}
	return all, nil
}

// hide reports whether a path, or a folder above it, is excluded.
func (all exclusions) hide(file string) bool {
	if len(all) == 0 {
		return false
	}
	names := splitPath(file)
	return slices.ContainsFunc(all, func(e exclusion) bool { return e.matchesStartOf(names) })
}

// sparing returns the exclusions that hide none of the paths.
func (all exclusions) sparing(paths []string) exclusions {
	return slices.DeleteFunc(slices.Clone(all), func(e exclusion) bool { return slices.ContainsFunc(paths, exclusions{e}.hide) })
}

// matchesStartOf takes each name both as a glob and as it stands, so that folders such
// as app/[slug] and {{cookiecutter.name}} need no escapes. A glob library would not.
func (e exclusion) matchesStartOf(names []string) bool {
	if len(e) == 0 {
		return true
	}
	pattern, rest := e[0], e[1:]
	if pattern == "**" {
		return rest.matchesStartOf(names) || len(names) > 0 && e.matchesStartOf(names[1:])
	}
	if len(names) == 0 {
		return false
	}
	matchesAsGlob, _ := path.Match(pattern, names[0])
	return (matchesAsGlob || pattern == names[0]) && rest.matchesStartOf(names[1:])
}

func splitPath(file string) []string { return strings.Split(filepath.ToSlash(file), "/") }
