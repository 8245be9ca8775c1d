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
		v.Violations = append(v.Violations, opts.finding(unreadableConfig, discovery.Server{Config: problem.Path}, breach{problem.Line, "", problem.Cause}))
	}
	for i, s := range inv.Servers {
		report := func(rule risk.Rule, breaches ...breach) {
			for _, b := range breaches {
				v.Violations = append(v.Violations, opts.finding(rule, s, b))
			}
		}
		report(commandNotAllowed, commandBreaches(s, p.AllowedCommands)...)
		report(domainNotAllowed, domainBreaches(s, p.AllowedRemoteDomains)...)
		report(secretVariable, variableBreaches(s, opts.SecretVariable, assessment.Servers[i].Findings)...)
		reviewed := opts.Reviewed != nil && opts.Reviewed(s)
		if p.RequireReview && !reviewed {
			rule := unreviewedServer
			rule.Fix = cmp.Or(opts.HowToReview, rule.Fix)
			report(rule, breach{s.Line, opts.Portable(s), "the server has not been reviewed"})
		}
	}
	slices.SortStableFunc(v.Violations, risk.ByUrgency)
	return v
}

func fails(f risk.Finding, p config.Policy) bool {
	switch {
	case f.Waiver != nil:
		return false
	case f.Rule == "literal-secret":
		return p.ForbidLiteralSecrets
	case f.Rule == "unpinned-package":
		return p.RequirePinned
	}
	return f.Severity >= risk.High
}

func (o Options) finding(rule risk.Rule, s discovery.Server, b breach) risk.Finding {
	f := risk.Finding{Rule: rule.ID, Severity: rule.Severity, Path: s.Config, Line: b.line, Server: s.Name, Identity: s.Identity, Message: b.message, Fix: rule.Fix}
	path := s.Config
	if rel, ok := host.Within(o.Root, path); ok {
		path = rel
	}
	f.Fingerprint = risk.Fingerprint(rule.ID, filepath.ToSlash(path), s.Name, b.about)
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
