package review

import (
	"fmt"
	"slices"

	"github.com/doorman/doorman/diffs/delivery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/registry"
)

// overtaken finds the allows of this change that were denied after it began: in
// the base branch, or by a hard fail in the revocation that is waiting to be merged.
func (in Input) overtaken() []risk.Finding {
	var findings []risk.Finding
	for _, allow := range in.NewAllows() {
		where, refusal := in.laterRefusal(allow)
		if refusal != nil && in.Base.Registry.Refuses(allow, in.Now) == nil {
			message := fmt.Sprintf("it is allowed, but %s %v", where, refusal)
			findings = append(findings, finding(forbiddenAllow, in.Head.Registry, registry.AllowFile, allow, message))
		}
	}
	return findings
}

func (in Input) laterRefusal(allow registry.Entry) (where string, refusal error) {
	if in.latest != nil {
		if err := in.latest.Refuses(allow, in.Now); err != nil {
			return "in the base", err
		}
	}
	return "on the branch " + delivery.RevokeBranch, in.Waiting.Refuses(allow, in.Head.Registry)
}

// seenToFail finds the new allows that only this machine's memory of a hard fail rules out.
func (in Input) seenToFail() []risk.Finding {
	var findings []risk.Finding
	for _, allow := range in.NewAllows() {
		refusal := in.Seen.Refuses(allow, in.Head.Registry)
		_, reported := in.laterRefusal(allow)
		if refusal != nil && reported == nil && in.Head.Registry.Refuses(allow, in.Now) == nil {
			message := fmt.Sprintf("it is allowed, but this machine remembers that %v", refusal)
			findings = append(findings, finding(forbiddenAllow, in.Head.Registry, registry.AllowFile, allow, message))
		}
	}
	return findings
}

// rewrittenLines finds the first line of the base's ledger that the head has lost.
// Merges interleave the lines of two branches, so the old lines need only all be there, in order.
func rewrittenLines(base, head *registry.Registry) []risk.Finding {
	rest := head.LedgerLines()
	for i, line := range base.LedgerLines() {
		if line == "" {
			continue
		}
		at := slices.Index(rest, line)
		if at < 0 {
			message := fmt.Sprintf("line %d of the base's ledger was changed, moved or removed", i+1)
			return []risk.Finding{finding(rewrittenLedger, head, registry.LedgerFile, registry.Entry{Line: i + 1}, message)}
		}
		rest = rest[at+1:]
	}
	return nil
}

// newEvents returns the lines of one action that the head's ledger has and the base's lacks.
func newEvents(base, head *registry.Registry, action registry.Action) []registry.Event {
	type line struct{ time, key string }
	inBase := map[line]bool{}
	for _, event := range base.Ledger() {
		inBase[line{time: event.Time, key: event.Key}] = true
	}
	var events []registry.Event
	for _, event := range head.Ledger() {
		if event.Action == action && !inBase[line{time: event.Time, key: event.Key}] {
			events = append(events, event)
		}
	}
	return events
}
