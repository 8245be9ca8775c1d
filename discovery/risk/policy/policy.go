// Package policy vets a repository's MCP configs, for `doorman check` and for
// the agent gate alike: the scan's own rules run, and a config.Policy adds
// demands and says which findings fail.
package policy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
)

// Options are what vetting knows beyond the configs and the policy.
type Options struct {
	// Options go to the scan's rules. Set Root to the repository, for stable fingerprints.
	risk.Options
	// HowToReview replaces the advice given for a server that is not reviewed.
	HowToReview string
	// SecretVariable, if set, names further variables that may hold only references.
	SecretVariable func(name string) bool
}

// Verdict is the findings of a vetting, each list with the most urgent first.
type Verdict struct {
	// Violations fail the check: what the policy forbids, and whatever else the scan rates high or critical.
	Violations []risk.Finding
	// Advisories are the rest, with those that are waived.
	Advisories []risk.Finding
}

// Vet judges an inventory. Its Configs may be left out, but then an unreadable one goes unnoticed.
func Vet(inv discovery.Inventory, p config.Policy, opts Options) Verdict {
	assessment := risk.Assess(inv, opts.Options)

	var v Verdict
	for _, f := range assessment.Findings() {
		if fails(f, p) {
			v.Violations = append(v.Violations, f)
		} else {
			v.Advisories = append(v.Advisories, f)
		}
	}
	for _, problem := range inv.Problems() {
		f := risk.Finding{Path: problem.Path, Line: problem.Line, Message: problem.Cause}
		v.Violations = append(v.Violations, opts.complete(unreadableConfig, f))
	}
	for i, s := range inv.Servers {
		add := func(rule risk.Rule, findings []risk.Finding) {
			for _, f := range findings {
				f.Path = s.Config
				f.Line = cmp.Or(f.Line, s.Line)
				f.Server = s.Name
				f.Identity = s.Identity
				v.Violations = append(v.Violations, opts.complete(rule, f))
			}
		}
		add(commandNotAllowed, findUnlistedCommand(s, p.AllowedCommands))
		add(domainNotAllowed, findUnlistedDomains(s, p.AllowedRemoteDomains))
		add(secretVariable, findSecretVariables(s, opts.SecretVariable, assessment.Servers[i].Findings))
		if p.RequireReview {
			add(unreviewedServer, findUnreviewed(s, opts))
		}
	}
	slices.SortStableFunc(v.Violations, risk.ByUrgency)
	return v
}

func fails(f risk.Finding, p config.Policy) bool {
	switch {
	case f.Waiver != nil:
		return false
	case f.Breaks(risk.LiteralSecret):
		return p.ForbidLiteralSecrets
	case f.Breaks(risk.UnpinnedPackage):
		return p.RequirePinned
	}
	return f.Severity >= risk.High
}

// complete gives a finding its rule's defaults and its fingerprint.
func (o Options) complete(rule risk.Rule, f risk.Finding) risk.Finding {
	f.Rule = rule.ID
	f.Severity = rule.Severity
	f.Fix = cmp.Or(f.Fix, rule.Fix)
	path := f.Path
	if rel, ok := host.Within(o.Root, path); ok {
		path = rel
	}
	f.Fingerprint = risk.Fingerprint(rule.ID, filepath.ToSlash(path), f.Server, f.About)
	return f
}

// Portable spells the code that a server runs, with pinned versions, the same way in every clone.
func (o Options) Portable(s discovery.Server) string {
	var words []string
	for _, use := range append([]identity.Use{s.Use}, s.Also...) {
		id := use.Identity.RelativeTo(filepath.ToSlash(o.Machine.Tilde(o.Root)))
		words = append(words, strings.TrimSpace(id.String()+" "+use.Version))
	}
	return strings.Join(words, " + ")
}
