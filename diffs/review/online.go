package review

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// Claims returns the allows that a source could contradict: those that the
// change adds, regrades or widens, or all of them if there is no base.
// To narrow a denial is to claim that OSV finds the package's unpinned use clean.
func (in Input) Claims() []registry.Entry {
	claims := slices.DeleteFunc(in.NewAllows(), func(e registry.Entry) bool { return e.Identity.IsZero() })
	if in.Base == nil {
		return claims
	}
	for _, event := range newEvents(in.Base.Registry, in.Head.Registry, registry.Narrowed) {
		claims = append(claims, registry.Entry{Key: event.Key, Identity: event.Identity, Evidence: registry.Evidence{Source: poller.SourceOSV}})
	}
	return claims
}

// NewAllows returns the head's allows, without those that the base has just as they are.
func (in Input) NewAllows() []registry.Entry {
	allows := slices.Collect(in.Head.Registry.Allows())
	if in.Base == nil {
		return allows
	}
	return slices.DeleteFunc(allows, func(e registry.Entry) bool {
		old, existed := in.Base.Registry.Allowed(e.Key)
		sameServer := old.Identity == e.Identity && slices.Equal(old.Versions, e.Versions)
		sameEvidence := old.Grade == e.Grade && old.ToolsSHA256 == e.ToolsSHA256
		return existed && sameServer && sameEvidence
	})
}

// Lifts returns the base's failures that the change says were lifted.
func (in Input) Lifts() []registry.Entry {
	if in.Base == nil {
		return nil
	}
	var lifted []registry.Entry
	for _, removed := range removedFailures(in.Base.Registry, in.Head.Registry) {
		if removed.lifted {
			lifted = append(lifted, removed.denial)
		}
	}
	return lifted
}

// Confirm holds each claim against what the sources say now.
func (r *Result) Confirm(reg *registry.Registry, claims []registry.Entry, grades []poller.Grade) {
	gradesOf := map[identity.Identity][]poller.Grade{}
	for _, g := range grades {
		id := reg.Resolve(g.Identity)
		gradesOf[id] = append(gradesOf[id], g)
	}
	var failures []risk.Finding
	for _, claim := range claims {
		said := gradesOf[claim.Identity]
		graded := slices.ContainsFunc(said, func(g poller.Grade) bool { return g.Band != "" || g.Failed() })
		localFromFile := claim.Source == poller.SourceFile && claim.Identity.Kind() != identity.Remote
		if localFromFile && !graded {
			r.CannotConfirm(reg, registry.AllowFile, claim)
			continue
		}
		objection := contradiction(claim, said)
		if objection == "" {
			continue
		}
		file := registry.AllowFile
		if isNarrowing(claim) {
			file = registry.DenyFile
		}
		failures = append(failures, finding(unconfirmed, reg, file, claim, objection))
	}
	r.fail(failures...)
}

// isNarrowing tells a narrowed denial from an allow, which OSV never proposes.
func isNarrowing(claim registry.Entry) bool { return claim.Source == poller.SourceOSV }

// RefuteLift records that a source did not find a lifted server clean.
func (r *Result) RefuteLift(reg *registry.Registry, failure registry.Entry, why error) {
	failure.Line = 0 // it is a line of the base's denylist
	r.fail(finding(unconfirmed, reg, registry.LedgerFile, failure, "its lift is not confirmed: "+why.Error()))
}

// CannotConfirm notes a grade that came from a file, where there is no source to ask.
func (r *Result) CannotConfirm(reg *registry.Registry, file string, e registry.Entry) {
	f := finding(unconfirmed, reg, file, e, "its grade came from a file, so there is no source to ask")
	f.Severity = risk.Medium
	f.Fix = "grade the server with --launch, and pass the result with --grades"
	r.Advisories = append(r.Advisories, f)
}

// contradiction says how the grades fail to bear an allow out, or is "".
func contradiction(claim registry.Entry, grades []poller.Grade) string {
	for _, g := range grades {
		denial := registry.Entry{Identity: claim.Identity, Versions: g.Versions, Unpinned: g.Unpinned}
		if g.CallsForDenial() && denial.Forbids(claim) {
			return fmt.Sprintf("%s fails it (%s)", g.Source, g.DenialReason())
		}
	}
	runsClean := func(g poller.Grade) bool { return g.Source == poller.SourceOSV && g.Unpinned && !g.Failed() }
	if isNarrowing(claim) && !slices.ContainsFunc(grades, runsClean) {
		return "OSV does not confirm that the version that would run is clean"
	}
	if claim.Grade == "" {
		return ""
	}
	// The source that the entry names speaks alone, if it was asked.
	if slices.ContainsFunc(grades, func(g poller.Grade) bool { return g.Source == claim.Source }) {
		grades = slices.DeleteFunc(slices.Clone(grades), func(g poller.Grade) bool { return g.Source != claim.Source })
	}
	objection := "no source has a grade for it"
	for _, g := range grades {
		switch {
		case g.Band == "":
			objection = cmp.Or(g.Ungraded, objection)
		case !g.Band.Reaches(claim.Grade):
			objection = fmt.Sprintf("%s grades it %s", g.Source, g.Band)
		case g.Tools != nil && claim.ToolsSHA256 != "" && g.Tools.Digest() != claim.ToolsSHA256:
			objection = "its tools are not the ones that are pinned"
		default:
			return ""
		}
	}
	return fmt.Sprintf("the entry says %s, but %s", claim.Grade, objection)
}
