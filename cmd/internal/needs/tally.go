package needs

import (
	"hash/maphash"
	"slices"
)

const (
	// repeatLength is how much of two prompts must agree for them to be one; a resumed conversation repeats its prompts.
	repeatLength = 400
	maxExamples  = 2
)

// Tally is what a history asks for. Its size does not grow with the history.
type Tally struct {
	Files, Prompts int
	// BadLines counts the lines that may have held a prompt but could not be read.
	BadLines     int
	FirstBadLine string
	Unreadable   []error

	demands           [len(capabilities)]Demand
	prompts, sessions recent
}

// Demand is the evidence for one capability.
type Demand struct {
	Hits     int      `json:"hits"`
	Sessions int      `json:"sessions"`
	Terms    []string `json:"terms"`
	// Examples are redacted excerpts.
	Examples []string `json:"examples"`
}

func (t *Tally) count(text, session string) {
	if !t.prompts.add(firstCharacters(text, repeatLength), 0) {
		return
	}
	t.Prompts++
	var counted [len(capabilities)]bool
	for m := range inProse(text) {
		if m.offered {
			continue
		}
		demand := &t.demands[m.capability]
		if !slices.Contains(demand.Terms, m.text) {
			demand.Terms = append(demand.Terms, m.text)
		}
		if counted[m.capability] {
			continue
		}
		counted[m.capability] = true
		demand.Hits++
		if t.sessions.add(session, m.capability) {
			demand.Sessions++
		}
		if len(demand.Examples) < maxExamples {
			demand.Examples = append(demand.Examples, excerpt(text, m.term))
		}
	}
}

// recentSize is far more prompts than a person types into one project.
const recentSize = 200_000

// recent is a set that remembers at least its latest recentSize members.
type recent struct {
	seed       maphash.Seed
	young, old map[uint64]struct{}
}

// add reports whether a text is new under a tag.
func (r *recent) add(text string, tag int) bool {
	if r.young == nil {
		r.seed, r.young, r.old = maphash.MakeSeed(), map[uint64]struct{}{}, map[uint64]struct{}{}
	}
	key := maphash.String(r.seed, text) + uint64(tag)
	if _, ok := r.young[key]; ok {
		return false
	}
	_, seen := r.old[key]
	if len(r.young) == recentSize {
		clear(r.old)
		r.young, r.old = r.old, r.young
	}
	r.young[key] = struct{}{}
	return !seen
}
