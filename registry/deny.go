package registry

import (
	"slices"
	"time"

	"github.com/doorman/doorman/internal/identity"
)

// DenyKey returns name if a denial of id can stand under it, else the identity's slug.
func (r *Registry) DenyKey(name string, id identity.Identity) string {
	allowed, isAllowed := r.Allowed(name)
	denied, isDenied := r.Denied(name)
	if ValidKey(name) != nil && !isAllowed ||
		!allowed.Identity.IsZero() && !id.Covers(allowed.Identity) && !allowed.Identity.Matches(id) ||
		isDenied && denied.Identity != id {
		return r.Slug(id)
	}
	return name
}

// Inflates reports whether a denial under a key would merge with the one there into
// more than either says: a failure, which never expires, of versions that did not fail.
func (r *Registry) Inflates(key string, e Entry) bool {
	old, ok := r.Denied(key)
	inflated := func(failure, other Entry) bool {
		return failure.Failed() && len(failure.Versions) > 0 && !other.Failed() && len(other.Versions) == 0
	}
	return ok && (inflated(old, e) || inflated(e, old))
}

// Deny puts an entry on the denylist and removes the allows that it forbids,
// which it returns. It never weakens a denial that is already under that key.
func (r *Registry) Deny(e Entry, by Stamp) (removed []Entry) {
	old, existed := r.Denied(e.Key)
	if existed && old.Identity != e.Identity && !old.Identity.IsZero() {
		if e.Identity.IsZero() {
			// The key is already blocked for every call that has no identity.
			e = old
		} else {
			e.Key = r.Slug(e.Identity)
			old, existed = r.Denied(e.Key)
		}
	}
	if existed {
		e = stricter(old, e)
	}
	r.deny.set(e)
	r.ledger.record(Denylisted, e, by)
	for _, allow := range r.Forbidden(e) {
		r.Revoke(allow.Key, e, by)
		removed = append(removed, allow)
	}
	return removed
}

// Holds reports whether the denylist already blocks all that a denial would, and as firmly.
// A denial with a key must stand under that key, or the key must be taken.
func (r *Registry) Holds(e Entry) bool {
	if _, keyed := r.Denied(e.Key); e.Key != "" && !keyed {
		return false
	}
	return slices.ContainsFunc(r.deny.near(e.Key, e.Identity), func(old *row) bool {
		same := old.Identity.Covers(e.Identity) || e.Identity.IsZero() && old.Key == e.Key
		wide := len(old.Versions) == 0 ||
			len(e.Versions) > 0 && len(Union(old.Versions, e.Versions...)) == len(Union(old.Versions)) && (old.Unpinned || !e.Unpinned)
		firm := (old.HardFail != "" || e.HardFail == "") && (old.Failed() || !e.Failed()) &&
			(old.Failed() || old.ExpiresAt.IsZero() || old.ExpiresAt.Equal(e.ExpiresAt))
		return same && wide && firm
	})
}

// stricter merges a new denial with the one that it replaces.
func stricter(old, e Entry) Entry {
	if old.Failed() && (!e.Failed() || old.HardFail != "" && e.HardFail == "") {
		e.Basis, e.Evidence = old.Basis, old.Evidence
	}
	if len(old.Versions) == 0 || len(e.Versions) == 0 {
		e.Versions = nil
	} else {
		e.Versions, e.Unpinned = Union(old.Versions, e.Versions...), old.Unpinned || e.Unpinned
	}
	if e.Failed() || old.ExpiresAt.IsZero() {
		e.ExpiresAt = time.Time{}
	}
	e.URLs, e.CommandLines = Union(old.URLs, e.URLs...), UnionLines(old.CommandLines, e.CommandLines...)
	return e
}

// Forbidden returns the allowlist's entries that a denial rules out.
func (r *Registry) Forbidden(denial Entry) []Entry {
	var entries []Entry
	for _, row := range r.allow.near(denial.Key, denial.Identity) {
		if denial.Forbids(row.Entry) {
			entries = append(entries, row.Entry)
		}
	}
	return entries
}

// Revoke takes away from the allow under a key whatever a denial blocks: the
// whole entry, unless it also allows versions that the denial leaves alone.
func (r *Registry) Revoke(key string, denial Entry, by Stamp) {
	allow, ok := r.Allowed(key)
	if !ok {
		return
	}
	gone := Entry{Key: key, Identity: allow.Identity, Why: "denied as " + denial.Key}
	spared := slices.DeleteFunc(slices.Clone(allow.Versions), func(version string) bool {
		return denial.Forbids(Entry{Key: key, Identity: allow.Identity, Versions: []string{version}})
	})
	if len(spared) > 0 && len(spared) < len(allow.Versions) && r.allow.rows[key].effect == allows {
		gone.Versions = slices.DeleteFunc(slices.Clone(allow.Versions), func(version string) bool { return slices.Contains(spared, version) })
		allow.Versions = spared
		r.allow.set(allow)
	} else {
		r.allow.remove(key)
		r.unpin(allow)
	}
	r.ledger.record(Removed, gone, by)
}

// unpin deletes the tool list of an entry that is gone, unless an alias still pins it.
func (r *Registry) unpin(gone Entry) {
	if gone.ToolsSHA256 != "" && !slices.ContainsFunc(r.AllowsOf(gone.Identity), func(e Entry) bool { return e.ToolsSHA256 != "" }) {
		r.pins[r.manifestFile(gone.Identity)] = nil
	}
}

// Obstacles returns what keeps a key or an identity off the allowlist: its
// denials, and the failures that only the ledger still holds.
func (r *Registry) Obstacles(key string, id identity.Identity) []Entry {
	concerns := func(e Entry) bool { return e.Key == key || !id.IsZero() && e.Identity.Covers(id) }
	obstacles := slices.DeleteFunc(r.denialsNear(key, id), func(e Entry) bool { return !concerns(e) })
	for _, failure := range r.ledger.failuresNear(key, []identity.Identity{id}) {
		listed := func(e Entry) bool {
			return e.Identity == failure.Identity && e.Source == failure.Source && e.API == failure.API && e.Failed()
		}
		if concerns(failure) && !slices.ContainsFunc(obstacles, listed) {
			obstacles = append(obstacles, failure)
		}
	}
	return obstacles
}

// Lift removes a denial under every key that it has, and records the evidence
// that cleared it. It allows nothing. The caller has asked the source that failed it.
func (r *Registry) Lift(denial Entry, clean Evidence, why string, by Stamp) {
	r.removeDenials(denial, func(e Entry) bool { return !e.Failed() || clean.Source != "" })
	r.ledger.record(Lifted, Entry{Key: denial.Key, Identity: denial.Identity, Why: why, Evidence: clean}, by)
}

// removeDenials removes those denials of one server that are over.
func (r *Registry) removeDenials(of Entry, over func(Entry) bool) {
	for _, l := range []*list{r.deny, r.allow} {
		for _, row := range l.near(of.Key, of.Identity) {
			if row.effect == denies && row.Identity == of.Identity && (row.Key == of.Key || !row.Identity.IsZero()) && over(row.Entry) {
				l.remove(row.Key)
			}
		}
	}
}

// FailedVersions returns every version that lifting a failure would free from
// its source's verdict, under any key, or nil if that is the whole package.
func (r *Registry) FailedVersions(failure Entry) []string {
	versions := failure.Versions
	for _, e := range append(r.DenialsOf(failure.Identity), r.ledger.failuresNear(failure.Key, []identity.Identity{failure.Identity})...) {
		if e.Identity == failure.Identity && e.Source == failure.Source && len(versions) > 0 {
			versions = Union(versions, e.Versions...)
		}
	}
	return versions
}

// Narrow stops the denial under a key from blocking unpinned use, and records the
// clean version that would now run. Its versions stay denied, and it allows nothing.
func (r *Registry) Narrow(key, version string, by Stamp) {
	denial, ok := r.Denied(key)
	if !ok || len(denial.Versions) == 0 || !denial.Unpinned {
		return
	}
	denial.Unpinned = false
	r.deny.set(denial)
	r.ledger.record(Narrowed, Entry{
		Key: key, Identity: denial.Identity, Versions: []string{version}, Evidence: Evidence{Source: denial.Source, API: denial.API},
	}, by)
}

// Remembered returns the failures that the ledger holds and no later lift has cleared, oldest first.
func (r *Registry) Remembered() []Entry {
	var failures []Entry
	keys, ids := map[string]bool{}, map[identity.Identity]bool{}
	for _, event := range slices.Backward(r.ledger.events) {
		cleared := ids[event.Identity]
		if event.Identity.IsZero() {
			cleared = keys[event.Key]
		}
		if event.Clears() {
			keys[event.Key], ids[event.Identity] = true, true
		} else if event.failure() && !cleared {
			failures = append(failures, event.Entry())
		}
	}
	slices.Reverse(failures)
	return failures
}
