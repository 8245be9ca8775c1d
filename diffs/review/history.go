package review

import (
	"fmt"
	"slices"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// overtaken finds the allows of this change that were denied after it began: in
// the base branch, or by a hard fail in the revocation that is waiting to be merged.
func (in Input) overtaken() []risk.Finding {
	var findings []risk.Finding
	for _, claim := range in.newAllows() {
		for _, later := range []struct {
			where string
			*registry.Registry
		}{{"in the base", in.latest}, {"on the branch " + git.RevokeBranch, in.Revoking}} {
			if later.Registry == nil {
				continue
			}
			if err := later.Refuses(claim, in.Now); err != nil && in.Base.Registry.Refuses(claim, in.Now) == nil {
				findings = append(findings, finding(forbiddenAllow, in.Head.Registry, registry.AllowFile, claim, fmt.Sprintf("it is allowed, but %s %v", later.where, err)))
				break
			}
		}
	}
	return findings
}

// stillDenied reports whether a denial holds as firmly as it did, under any key.
func stillDenied(r *registry.Registry, denial registry.Entry) bool {
	if !denial.Identity.IsZero() {
		denial.Key = ""
	}
	return r.Holds(denial)
}

// history finds what a change may not undo: a ledger line, or a failure that it does not lift.
func history(base, head *registry.Registry) []risk.Finding {
	var findings []risk.Finding
	// Merges interleave the lines of two branches, so the old lines need only all be there, in order.
	kept := head.LedgerLines()
	for number, line := range base.LedgerLines() {
		if line == "" {
			continue
		}
		at := slices.Index(kept, line)
		if at < 0 {
			findings = append(findings, finding(rewrittenLedger, head, registry.LedgerFile, registry.Entry{Line: number + 1},
				fmt.Sprintf("line %d of the base's ledger was changed, moved or removed", number+1)))
			break
		}
		kept = kept[at+1:]
	}
	for _, removed := range removedFailures(base, head) {
		if !removed.Lifted {
			what := "removed or weakened"
			if removed.Denial.Line = 0; stillDenied(head, removed.Denial) {
				what = "put down to another source"
			}
			findings = append(findings, finding(unliftedFailure, head, registry.DenyFile, removed.Denial,
				fmt.Sprintf("its denial (%s) was %s, and the ledger records no lift", removed.Denial.Reason(), what)))
		}
	}
	return findings
}

// removal is a failure that the base holds and the head does not.
type removal struct {
	Denial registry.Entry
	Lifted bool
}

// added returns the lines of one action that the head's ledger has and the base's lacks.
func added(base, head *registry.Registry, action registry.Action) []registry.Event {
	old := map[[2]string]bool{}
	for _, event := range base.Ledger() {
		old[[2]string{event.Time, event.Key}] = true
	}
	return slices.DeleteFunc(slices.Clone(head.Ledger()), func(e registry.Event) bool {
		return e.Action != action || old[[2]string{e.Time, e.Key}]
	})
}

// origin is a server and who failed it, which is who a lift must ask.
type origin struct {
	id               identity.Identity
	key, source, api string
}

func originOf(failure registry.Entry) origin {
	o := origin{id: failure.Identity, source: diffs.FailedBy(failure), api: failure.API}
	if o.id.IsZero() {
		o.key = failure.Key
	}
	return o
}

func failuresOf(r *registry.Registry) []registry.Entry {
	return slices.DeleteFunc(slices.Concat(slices.Collect(r.Denials()), r.Remembered()), func(e registry.Entry) bool { return !e.Failed() })
}

// removedFailures counts a failure as removed also when its denial now names
// another source or address, since a lift would ask that one instead.
func removedFailures(base, head *registry.Registry) []removal {
	lifts := map[identity.Identity][]registry.Event{}
	for _, event := range added(base, head, registry.Lifted) {
		lifts[event.Identity] = append(lifts[event.Identity], event)
	}
	narrowed, failedAgain := map[identity.Identity]bool{}, map[identity.Identity]bool{}
	for _, event := range added(base, head, registry.Narrowed) {
		narrowed[event.Identity] = true
	}
	for _, event := range added(base, head, registry.Denylisted) {
		failedAgain[event.Identity] = true
	}
	standing, seen := map[origin]bool{}, map[origin]bool{}
	for _, failure := range failuresOf(head) {
		standing[originOf(failure)] = true
	}
	var removed []removal
	for _, denial := range failuresOf(base) {
		denial.Unpinned = denial.Unpinned && (denial.Source != poller.SourceOSV || !narrowed[denial.Identity])
		o := originOf(denial)
		lifted := slices.ContainsFunc(lifts[denial.Identity], func(e registry.Event) bool { return e.Lifts(denial) })
		// A newer failure replaces the evidence of one that only the denylist recorded.
		kept := standing[o] || o.id.IsZero() || failedAgain[o.id]
		if lifted {
			kept = standing[o] && failedAgain[o.id]
		}
		kept = kept && stillDenied(head, denial)
		if o.key = denial.Key; !kept && !seen[o] {
			removed, seen[o] = append(removed, removal{denial, lifted}), true
		}
	}
	return removed
}
