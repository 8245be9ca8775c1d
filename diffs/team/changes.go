package team

import (
	"iter"
	"slices"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// Change is one entry that a pull added, altered or took away.
type Change struct {
	// Action is denied, lifted, allowed, removed or updated.
	Action   string            `json:"action"`
	Key      string            `json:"key"`
	Identity identity.Identity `json:"identity,omitzero"`
	Reason   string            `json:"reason,omitzero"`
}

func (r *Result) describe(old, next *registry.Registry) {
	r.Denials = r.compare(old.Denials(), next.Denials(), "denied", "lifted")
	r.Allows = r.compare(old.Allows(), next.Allows(), "allowed", "removed")
	if next.Exclusive() && !old.Exclusive() {
		r.Notes = append(r.Notes, "the team's allowlist is exclusive: your own allows and your projects' no longer count")
	}
}

// compare records how one list changed, and returns its new length.
func (r *Result) compare(old, next iter.Seq[registry.Entry], added, removed string) (count int) {
	type slot struct {
		key string
		id  identity.Identity
	}
	left := map[slot]registry.Entry{}
	for e := range old {
		left[slot{e.Key, e.Identity}] = e
	}
	for e := range next {
		count++
		change := Change{added, e.Key, e.Identity, ""}
		if e.Why != "" || e.Grade != "" || e.Failed() {
			change.Reason = e.Reason()
		}
		was, kept := left[slot{e.Key, e.Identity}]
		if delete(left, slot{e.Key, e.Identity}); kept {
			change.Action = "updated"
		}
		if !kept || differs(was, e) {
			r.Changes = append(r.Changes, change)
		}
	}
	for e := range old {
		if _, gone := left[slot{e.Key, e.Identity}]; gone {
			r.Changes = append(r.Changes, Change{Action: removed, Key: e.Key, Identity: e.Identity})
		}
	}
	return count
}

// differs ignores what no verdict depends on.
func differs(a, b registry.Entry) bool {
	return a.Grade != b.Grade || a.HardFail != b.HardFail || a.Basis != b.Basis || a.Unpinned != b.Unpinned || !a.ExpiresAt.Equal(b.ExpiresAt) ||
		a.ToolsSHA256 != b.ToolsSHA256 || !slices.Equal(a.Versions, b.Versions) || !slices.Equal(a.ApprovedTools, b.ApprovedTools)
}
