package packages

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Settled returns the versions that a tag or range may be pinned to, the newest first: the one that it
// would run tonight and those below it, less what is deprecated or was published after some time.
// A pre-release counts only if the range runs one.
func (s *Store) Settled(ctx context.Context, use Use, wanted string, publishedBy time.Time) ([]string, error) {
	at, err := s.find(ctx, use, inFull)
	if err != nil {
		return nil, err
	}
	d := at.document
	tonight := d.pick(cmp.Or(wanted, anyVersion))
	if d.removed() || tonight == "" {
		return nil, fmt.Errorf("%w at such a version", ErrMissing)
	}
	constraint, err := d.system().ParseConstraint(wanted)
	isRange := wanted != "" && err == nil
	var versions []string
	for _, version := range slices.Sorted(maps.Keys(d.Versions)) {
		isWanted := !isRange || constraint.Match(version) || version == tonight
		isOlder := d.system().Compare(version, tonight) <= 0
		// Where even tonight's is deprecated, the package as a whole is.
		isSound := (!d.avoids(version) || d.avoids(tonight)) && (!d.isPrerelease(version) || d.isPrerelease(tonight))
		if isWanted && isOlder && isSound && !d.Versions[version].Published.After(publishedBy) {
			versions = append(versions, version)
		}
	}
	slices.SortStableFunc(versions, func(a, b string) int { return d.system().Compare(b, a) })
	return versions, nil
}
