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

	demands perCapability[Demand]
	// prompts holds the start of each prompt that was counted.
	prompts recentSet
	// sessions holds each conversation, tagged with each capability that it asked for.
	sessions recentSet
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
	isNew := t.prompts.add(firstCharacters(text, repeatLength), 0)
	if !isNew {
		return
	}
	t.Prompts++
	var counted perCapability[bool]
	for m := range inProse(text) {
		if m.candidatesOnly {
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

// recentSet remembers at least its latest recentSize members, by their hashes.
// When young is full it replaces old, whose members are forgotten.
type recentSet struct {
	seed       maphash.Seed
	young, old map[uint64]struct{}
}

// add reports whether the pair of text and tag is new.
func (r *recentSet) add(text string, tag int) bool {
	if r.young == nil {
		r.seed = maphash.MakeSeed()
		r.young = map[uint64]struct{}{}
		r.old = map[uint64]struct{}{}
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
