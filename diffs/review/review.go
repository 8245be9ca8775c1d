// Package review decides whether a repository's registry and configs may be merged.
package review

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/risk/policy"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// State is a repository at one moment.
type State struct {
	Registry  *registry.Registry
	Settings  config.Config
	Inventory discovery.Inventory
}

// Input is what a review depends on.
type Input struct {
	Where
	Now  time.Time
	Head State
	// Base is where the change began. Without one, everything in Head is judged.
	Base *State
	// Rules are the settings to judge by, which a change must not choose for itself.
	Rules config.Config
	// Revoking denies the hard fails that wait on the revocation branch, or is nil.
	Revoking *registry.Registry
	// latest is the base branch's registry, when that has moved on since Base.
	latest *registry.Registry
}

// Result is the outcome of a review.
type Result struct {
	Passed   bool           `json:"passed"`
	Failures []risk.Finding `json:"failures"`
	// Existing would fail, but were there before the change.
	Existing   []risk.Finding `json:"existing"`
	Advisories []risk.Finding `json:"advisories"`
	Changes    []Change       `json:"changes"`
}

// The rules about the registry itself.
var (
	invalidEntry = risk.Rule{
		ID: "invalid-entry", Severity: risk.High, Title: "Malformed registry entry",
		Why: "The entry does not do what it seems to.", Fix: "correct the entry, or remove it",
	}
	forbiddenAllow = risk.Rule{
		ID: "forbidden-allow", Severity: risk.Critical, Title: "A denied or failed server is on the allowlist",
		Why: "A gate that reads only names would let it through.", Fix: "remove the allow; `doorman poll --write --only revocations` does",
	}
	unliftedFailure = risk.Rule{
		ID: "unlifted-failure", Severity: risk.Critical, Title: "A hard fail was removed without a lift",
		Why: "A server can serve clean text for one night.", Fix: "restore the denial, then run `doorman lift` on it",
	}
	rewrittenLedger = risk.Rule{
		ID: "rewritten-ledger", Severity: risk.Critical, Title: "The ledger was rewritten",
		Why: "The ledger is the registry's memory of hard fails.", Fix: "restore the line; a ledger only grows",
	}
	unconfirmed = risk.Rule{
		ID: "unconfirmed-grade", Severity: risk.High, Title: "A source does not confirm the entry",
		Why: "Anyone can type an A.", Fix: "let `doorman poll` write grades and `doorman lift` remove denials, or use `doorman allow`, which claims no grade",
	}
)

// Rules describes every finding that a review adds to the scan's.
func Rules() []risk.Rule {
	return append(policy.Rules(), invalidEntry, forbiddenAllow, unliftedFailure, rewrittenLedger, unconfirmed)
}

func finding(rule risk.Rule, r *registry.Registry, file string, e registry.Entry, message string) risk.Finding {
	id := r.Portable(e.Identity)
	return risk.Finding{
		Rule: rule.ID, Severity: rule.Severity, Path: filepath.Join(r.Dir, file), Line: e.Line, Server: e.Key, Identity: id,
		Message: message, Fix: rule.Fix, Fingerprint: risk.Fingerprint(rule.ID, e.Key, id.String(), message),
	}
}

// Review judges a repository offline.
func Review(in Input) Result {
	head := in.vet(in.Head.Inventory)
	result := Result{Advisories: head.Advisories}
	failures := append(in.audit(in.Head), head.Violations...)
	if in.Base == nil {
		result.Fail(failures...)
		return result
	}
	// The base's configs are held to the new registry, so a revocation introduces nothing.
	before := map[string]int{}
	for _, f := range append(in.audit(*in.Base), in.vet(in.Base.Inventory).Violations...) {
		before[f.Fingerprint]++
	}
	introduced := append(history(in.Base.Registry, in.Head.Registry), in.overtaken()...)
	reported := map[[2]string]bool{}
	for _, f := range introduced {
		reported[[2]string{f.Rule, f.Server}] = true
	}
	for _, f := range failures {
		if before[f.Fingerprint]--; before[f.Fingerprint] >= 0 {
			result.Existing = append(result.Existing, f)
		} else if about := [2]string{f.Rule, f.Server}; f.Rule != unliftedFailure.ID || !reported[about] {
			introduced, reported[about] = append(introduced, f), true
		}
	}
	result.Changes = append(registryChanges(in.Base.Registry, in.Head.Registry), settingsChanges(in.Base.Settings, in.Head.Settings)...)
	result.Fail(introduced...)
	return result
}

// Fail adds failures.
func (r *Result) Fail(failures ...risk.Finding) {
	r.Failures = append(r.Failures, failures...)
	slices.SortStableFunc(r.Failures, risk.ByUrgency)
	r.Passed = len(r.Failures) == 0
}

func (in Input) vet(inv discovery.Inventory) policy.Verdict {
	judge := func(s discovery.Server) registry.Standing { return standing.InRepository(in.Head.Registry, s, in.Now) }
	standings := make([]registry.Standing, len(inv.Servers))
	for i, s := range inv.Servers {
		standings[i] = judge(s)
	}
	return policy.Vet(inv, in.Rules.Policy, policy.Options{Options: risk.Options{
		Machine: in.Machine, Root: in.Root, Waivers: in.Rules.Waivers, Now: in.Now, Standings: standings,
		Reviewed: func(s discovery.Server) bool { return judge(s).Status.Allowed() },
	}})
}

// audit finds what is wrong with a registry by itself, and with the names that the configs give its servers.
func (in Input) audit(state State) []risk.Finding {
	r := state.Registry
	var findings []risk.Finding
	for _, defect := range r.Defects(in.Now) {
		rule, file := invalidEntry, filepath.Base(defect.Path)
		if _, denied := errors.AsType[*registry.DeniedError](defect.Err); denied || file == registry.AllowFile && defect.Entry.Failed() {
			rule = forbiddenAllow
		}
		findings = append(findings, finding(rule, r, file, defect.Entry, defect.Err.Error()))
	}
	for allow := range r.Allows() {
		// Sources are asked about these spellings, and the message quotes none, since one may hold a secret.
		if slices.ContainsFunc(allow.URLs, func(address string) bool {
			id, _ := identity.FromURL(address)
			return !allow.Identity.Matches(id)
		}) {
			findings = append(findings, finding(invalidEntry, r, registry.AllowFile, allow, "its urls hold the address of another server"))
		}
	}
	for _, failure := range r.Remembered() {
		if !stillDenied(r, failure) {
			findings = append(findings, finding(unliftedFailure, r, registry.DenyFile, failure,
				fmt.Sprintf("the ledger records its failure (%s), but it is neither denied nor lifted", failure.Reason())))
		}
	}
	for _, s := range state.Inventory.Servers {
		allow, named := r.Allowed(s.Name)
		if !named || !allow.Identity.IsZero() {
			continue
		}
		if judged := standing.InRepository(r, s, in.Now); judged.Status == registry.Denied && judged.Entry.Key != s.Name {
			findings = append(findings, finding(forbiddenAllow, r, registry.AllowFile, allow,
				fmt.Sprintf("a config gives this name to the server that is denied as %q", judged.Entry.Key)))
		}
	}
	return findings
}
