package registry

import (
	"maps"
	"slices"

	"github.com/doorman/doorman/internal/identity"
)

// Waiting is the hard fails on a revocation branch that nobody has merged yet.
// No registry in force holds them, so they block no call, but they keep a server off the allowlist.
type Waiting struct{ denials *list }

// NewWaiting makes one denial of each server's hard fails. A refusal calls it by the key that slug gives.
func NewWaiting(hardFails []Entry, slug func(identity.Identity) string) *Waiting {
	widest := map[identity.Identity]Entry{}
	for _, e := range hardFails {
		if earlier, ok := widest[e.Identity]; ok {
			e = wider(earlier, e)
		}
		widest[e.Identity] = e
	}
	denials := newList(decisionDeny)
	for _, id := range slices.SortedFunc(maps.Keys(widest), identity.Compare) {
		denial := widest[id]
		denial.Key = slug(id)
		denials.set(denial)
	}
	return &Waiting{denials: denials}
}

// wider returns a denial that blocks all that two denials of one server do.
func wider(a, b Entry) Entry {
	if len(a.Versions) == 0 {
		return a
	}
	if len(b.Versions) == 0 {
		return b
	}
	a.Versions = Union(a.Versions, b.Versions...)
	a.Unpinned = a.Unpinned || b.Unpinned
	return a
}

// Refuses returns a [DeniedError] if a hard fail rules out an allow, and else nil.
func (w *Waiting) Refuses(allow Entry) error {
	for _, denial := range w.denials.near(allow.Key, allow.identities()...) {
		if denial.Forbids(allow) {
			return &DeniedError{Denial: denial.Entry, Waiting: true}
		}
	}
	return nil
}
