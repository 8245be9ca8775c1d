package description

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// maxFailureBytes keeps a revocation's copy of its hard fails to about a sixth of a body.
const maxFailureBytes = 7500

// Failures is a revocation's own copy of its hard fails, for when its branch is
// deleted and the forge does not serve the commit of a closed pull request.
type Failures struct {
	// Grades is JSON, which a memo holds in base64 so that a source's text cannot end the comment.
	Grades [][]byte `json:"grades"`
	// Lifts is how many failures the base had lifted by then.
	Lifts int `json:"lifts,omitzero"`
}

// FailuresIn returns as many of the changes' hard fails as a memo has room for.
func FailuresIn(changes diffs.Changes, base *registry.Registry) Failures {
	var f Failures
	size := 0
	for _, c := range changes {
		g := c.Grade
		if g.HardFail == "" {
			continue
		}
		text, err := json.Marshal(poller.Grade{
			Identity: c.Identity, Band: g.Band, HardFail: registry.Reason(escape.Clip(string(g.HardFail), 100)),
			Versions: c.Versions, Unpinned: g.Unpinned, Source: g.Source, API: g.API, AuditID: g.AuditID,
		}, json.OmitZeroStructFields(true))
		size += len(text)
		if size > maxFailureBytes {
			break
		}
		if err == nil {
			f.Grades = append(f.Grades, text)
		}
	}
	if len(f.Grades) > 0 {
		f.Lifts = len(liftedIn(base))
	}
	return f
}

// Unlifted returns the hard fails that the base has not lifted since.
func (f Failures) Unlifted(base *registry.Registry) []poller.Grade {
	lifted := liftedIn(base)
	// People can edit a memo, so the count may be anything.
	earlier := min(max(f.Lifts, 0), len(lifted))
	liftedSince := lifted[earlier:]
	var grades []poller.Grade
	for _, text := range f.Grades {
		var g poller.Grade
		if json.Unmarshal(text, &g) != nil {
			continue
		}
		g.Identity = base.Resolve(g.Identity)
		if !g.Identity.IsZero() && !slices.Contains(liftedSince, g.Identity) {
			grades = append(grades, g)
		}
	}
	return diffs.HardFails(grades)
}

func liftedIn(r *registry.Registry) []identity.Identity {
	var lifted []identity.Identity
	for _, event := range r.Ledger() {
		if event.Clears() {
			lifted = append(lifted, event.Identity)
		}
	}
	return lifted
}
