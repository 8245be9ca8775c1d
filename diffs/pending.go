package diffs

import (
	"slices"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// Pending returns the grades behind what a proposal holds and its base lacks.
// It goes by the ledgers, so the base may have moved on since the proposal was made.
func Pending(base, proposal *registry.Registry) []poller.Grade {
	type line struct {
		time, key string
		action    registry.Action
	}
	merged, lifted, narrowed := map[line]bool{}, map[identity.Identity]string{}, map[identity.Identity]string{}
	for _, event := range base.Ledger() {
		merged[line{event.Time, event.Key, event.Action}] = true
		if event.Clears() {
			lifted[event.Identity] = max(lifted[event.Identity], event.Time)
		}
		if event.Action == registry.Narrowed {
			narrowed[event.Identity] = max(narrowed[event.Identity], event.Time)
		}
	}
	var grades []poller.Grade
	for _, event := range proposal.Ledger() {
		// Without a source it is a person's decision, which no poll proposes again.
		if merged[line{event.Time, event.Key, event.Action}] || event.GradedBy == "" || event.Identity.IsZero() {
			continue
		}
		switch allow, allowed := proposal.Allowed(event.Key); {
		case event.Action == registry.Denylisted && lifted[event.Identity] < event.Time:
			denial, denied := proposal.Denied(event.Key)
			if !denied || denial.Identity != event.Identity {
				denial = event.Entry()
			}
			denial.Unpinned = denial.Unpinned && narrowed[event.Identity] < event.Time
			grades = append(grades, gradeOf(denial))
		case event.Action == registry.Narrowed && len(event.Versions) == 1:
			g := recorded(event.Entry())
			g.Version, g.Unpinned = event.Versions[0], true
			grades = append(grades, g)
		case event.Action == registry.Allowlisted && allowed && allow.Identity == event.Identity:
			grades = append(grades, passesOf(proposal, allow)...)
		}
	}
	return grades
}

// gradeOf is the grade that a denial records.
func gradeOf(denial registry.Entry) poller.Grade {
	g := recorded(denial)
	g.Versions, g.Unpinned, g.Denied = denial.Versions, denial.Unpinned, !denial.Failed()
	return g
}

// passesOf is the grade that an allow records, once for each of its versions.
func passesOf(r *registry.Registry, allow registry.Entry) []poller.Grade {
	g := recorded(allow)
	var err error
	if g.Tools, err = r.Pinned(allow); err != nil {
		return nil
	}
	if len(allow.Versions) == 0 {
		return []poller.Grade{g}
	}
	grades := make([]poller.Grade, len(allow.Versions))
	for i, version := range allow.Versions {
		grades[i], grades[i].Version = g, version
	}
	return grades
}

func recorded(e registry.Entry) poller.Grade {
	g := poller.Grade{
		Identity: e.Identity, Band: e.Grade, Score: e.Score, HardFail: e.HardFail, Layers: e.Layers,
		Source: e.Source, API: e.API, Model: registry.Text(e.Model), AuditID: string(e.AuditID),
		EvidenceURL: e.Transcripts, EvidenceSHA256: e.EvidenceSHA256, GradedAt: e.GradedAt,
	}
	if len(e.URLs) > 0 {
		g.URL = e.URLs[0]
	}
	return g
}

// HardFails returns the grades that are remembered whatever a later one says.
func HardFails(grades []poller.Grade) []poller.Grade {
	return slices.DeleteFunc(slices.Clone(grades), func(g poller.Grade) bool { return g.HardFail == "" })
}

// Denying returns a registry that denies what the grades fail, to bind a draft of another.
func Denying(at registry.Location, failures []poller.Grade) *registry.Registry {
	r := registry.Empty(at).Draft(nil)
	// Denials are never refused.
	_ = Propose(Input{Registry: r, Grades: failures}).Revocations.Apply(r, registry.Stamp{})
	return r.Registry
}
