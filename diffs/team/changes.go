package team

import (
	"iter"
	"slices"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// Action is what a pull did to an entry.
type Action string

// The actions.
const (
	Denied  Action = "denied"
	Lifted  Action = "lifted"
	Allowed Action = "allowed"
	Removed Action = "removed"
	Updated Action = "updated"
)

// Change is one entry that a pull added, altered or took away.
type Change struct {
	Action   Action            `json:"action"`
	Key      string            `json:"key"`
	Identity identity.Identity `json:"identity,omitzero"`
	Reason   string            `json:"reason,omitzero"`
}

func (r *Result) describe(old, next *registry.Registry) {
	r.Denials = r.compare(old.Denials(), next.Denials(), Denied, Lifted)
	r.Allows = r.compare(old.Allows(), next.Allows(), Allowed, Removed)
	if next.Exclusive() && !old.Exclusive() {
		r.Notes = append(r.Notes, "the team's allowlist is exclusive: your own allows and your projects' no longer count")
	}
}

// compare records how one list changed, and returns its new length.
func (r *Result) compare(old, next iter.Seq[registry.Entry], added, removed Action) (count int) {
	type slot struct {
		key string
		id  identity.Identity
	}
	slotOf := func(e registry.Entry) slot { return slot{key: e.Key, id: e.Identity} }
	unmatched := map[slot]registry.Entry{}
	for e := range old {
		unmatched[slotOf(e)] = e
	}
	for e := range next {
		count++
		was, kept := unmatched[slotOf(e)]
		delete(unmatched, slotOf(e))
		if !kept {
			r.Changes = append(r.Changes, changeTo(e, added))
		} else if differs(was, e) {
			r.Changes = append(r.Changes, changeTo(e, Updated))
		}
	}
	for e := range old {
		if _, gone := unmatched[slotOf(e)]; gone {
			r.Changes = append(r.Changes, Change{Action: removed, Key: e.Key, Identity: e.Identity})
		}
	}
	return count
}

func changeTo(e registry.Entry, action Action) Change {
	change := Change{Action: action, Key: e.Key, Identity: e.Identity}
	if e.Why != "" || e.Grade != "" || e.Failed() {
		change.Reason = e.Reason()
	}
	return change
}

// differs ignores what no verdict depends on.
func differs(a, b registry.Entry) bool {
	sameVerdict := a.Grade == b.Grade && a.HardFail == b.HardFail && a.Basis == b.Basis
	sameScope := slices.Equal(a.Versions, b.Versions) && a.Unpinned == b.Unpinned && a.ExpiresAt.Equal(b.ExpiresAt)
	sameTools := sameRelease(a.Release(), b.Release()) && slices.Equal(a.Approvals, b.Approvals)
	return !sameVerdict || !sameScope || !sameTools || !slices.EqualFunc(a.Releases, b.Releases, sameRelease)
}

func sameRelease(a, b registry.Release) bool {
	return a.Version == b.Version && a.Grade == b.Grade && a.ToolsSHA256 == b.ToolsSHA256 && a.ToolsPartial == b.ToolsPartial
}
