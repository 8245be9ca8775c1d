package registry

import (
	"slices"

	"github.com/doorman/doorman/internal/identity"
)

// Obstacles returns what keeps a key or an identity off the allowlist: its
// denials, and the failures that only the ledger still holds.
func (r *Registry) Obstacles(key string, id identity.Identity) []Entry {
	concerns := func(e Entry) bool { return e.Key == key || e.Covers(id) }
	obstacles := slices.DeleteFunc(r.denialsNear(key, id), func(e Entry) bool { return !concerns(e) })
	for _, failure := range r.ledger.failuresNear(key, id) {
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
			// Without an identity, only the key says which server it is.
			sameServer := row.Identity == of.Identity && (row.Key == of.Key || !row.Identity.IsZero())
			if row.effect == denies && sameServer && over(row.Entry) {
				l.remove(row.Key)
			}
		}
	}
}

// FailedVersions returns every version that lifting a failure would free from
// its source's verdict, under any key, or nil if that is the whole package.
func (r *Registry) FailedVersions(failure Entry) []string {
	versions := failure.Versions
	for _, e := range append(r.DenialsOf(failure.Identity), r.ledger.failuresNear(failure.Key, failure.Identity)...) {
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
	clearedKeys := map[string]bool{}
	clearedIDs := map[identity.Identity]bool{}
	for _, event := range slices.Backward(r.ledger.events) {
		cleared := clearedIDs[event.Identity]
		if event.Identity.IsZero() {
			cleared = clearedKeys[event.Key]
		}
		if event.Clears() {
			clearedKeys[event.Key] = true
			clearedIDs[event.Identity] = true
		} else if event.failure() && !cleared {
			failures = append(failures, event.Entry())
		}
	}
	slices.Reverse(failures)
	return failures
}
