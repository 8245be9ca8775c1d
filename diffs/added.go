package diffs

import (
	"slices"
	"time"

	"github.com/doorman/doorman/registry"
)

// Added returns the allows that merging a proposal would bring, whether a poll
// or a person wrote them. The base may have moved on since the proposal was made.
func Added(base, proposal *registry.Registry) []registry.Entry {
	type line struct{ time, key string }
	merged, known, written := map[line]bool{}, map[string]bool{}, map[string]bool{}
	for _, event := range base.Ledger() {
		if event.Action == registry.Allowlisted || event.Action == registry.Removed {
			merged[line{event.Time, event.Key}], known[event.Key] = true, true
		}
	}
	for _, event := range proposal.Ledger() {
		if event.Action == registry.Allowlisted && !merged[line{event.Time, event.Key}] {
			written[event.Key] = true
		}
	}
	return slices.DeleteFunc(slices.Collect(proposal.Allows()), func(e registry.Entry) bool {
		old, kept := base.Allowed(e.Key)
		return !written[e.Key] && (kept && old.Identity == e.Identity || !kept && known[e.Key])
	})
}

// ApprovalIDs returns the ID of each approval that a proposal holds.
func ApprovalIDs(base, proposal *registry.Registry) []string {
	var ids []string
	for _, e := range Added(base, proposal) {
		ids = append(ids, Change{Kind: Allow, Identity: base.Portable(e.Identity), Keys: []string{e.Key}, Versions: e.Versions, entries: []registry.Entry{e}}.ID())
	}
	for _, g := range Pending(base, proposal) {
		if g.Unpinned && !g.Condemns() {
			ids = append(ids, Change{Identity: base.Portable(g.Identity), Grade: g, narrows: true}.ID())
		}
	}
	return ids
}

// Forbidden returns the keys of the allows that a proposal adds and the admit
// rule refuses, once the revocations are in the base.
func Forbidden(base *registry.Draft, proposal *registry.Registry, revocations Changes, now time.Time) []string {
	next := base.Clone()
	// Denials are never refused.
	_ = revocations.Apply(next, registry.Stamp{Now: now})
	var keys []string
	for _, e := range Added(base.Registry, proposal) {
		if next.Admissible(e, now) != nil {
			keys = append(keys, e.Key)
		}
	}
	return keys
}
