package registry

import (
	"cmp"
	"maps"
	"slices"

	"github.com/doorman/doorman/internal/identity"
)

// Plaintext is the hard fail of an address without TLS. It says nothing of the same server behind https.
const Plaintext Reason = "transport is not TLS-encrypted"

// Waiting is hard fails on their way into a registry: on a revocation branch, or only in this machine's memory.
// No registry in force holds them, so they block no call, but they keep a server off the allowlist.
type Waiting struct {
	denials *list
	seen    bool
}

// NewSeen is NewWaiting for the hard fails that this machine remembers. A key that one has is the
// name that its server went by, and then an allow of that bare name is refused too.
func NewSeen(hardFails []Entry) *Waiting {
	keys := map[identity.Identity]string{}
	taken := map[string]bool{"": true}
	for _, e := range hardFails {
		if !taken[e.Key] && keys[e.Identity] == "" {
			keys[e.Identity] = e.Key
			taken[e.Key] = true
		}
	}
	w := NewWaiting(hardFails, func(id identity.Identity) string { return cmp.Or(keys[id], id.Slug()) })
	w.seen = true
	return w
}

// NewWaiting makes one denial of each server's hard fails. slug gives its key.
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

// Refuses returns a [DeniedError] if a hard fail rules out an allow in a registry, and else nil. A nil Waiting holds none.
func (w *Waiting) Refuses(allow Entry, in *Registry) error {
	if w == nil {
		return nil
	}
	for _, denial := range w.denials.near(allow.Key, allow.identities()...) {
		if in.unlistedForbids(denial.Entry, allow) {
			return &DeniedError{Denial: denial.Entry, Waiting: true, Seen: w.seen}
		}
	}
	return nil
}
