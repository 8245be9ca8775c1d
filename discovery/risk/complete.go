package risk

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
)

// A completer fills in what every finding has: its place, its rule's defaults,
// its fingerprint and its waiver. A rule then says only what is its own.
type completer struct {
	// root is the folder that fingerprints take paths from.
	root    string
	waivers waivers
}

// maxPerRule keeps an entry with thousands of arguments from flooding a report.
const maxPerRule = 50

// addTo completes one rule's findings and gives them to a server.
func (c completer) addTo(s *server, rule Rule, findings ...Finding) {
	first := len(s.findings)
	for _, f := range findings {
		added := s.findings[first:]
		// Behind a wrapper such as sudo, a rule meets the same words once for each layer.
		duplicate := slices.ContainsFunc(added, func(seen Finding) bool { return seen.About == f.About && seen.Secret == f.Secret })
		if duplicate || len(added) == maxPerRule {
			continue
		}
		f.Path = s.Config
		f.Line = cmp.Or(f.Line, s.Line)
		f.Server = s.Name
		f.Identity = s.Identity
		if s.Disabled && !rule.evenIfDisabled {
			f.Severity = Low
			f.Message += " (switched off for now)"
		}
		s.findings = append(s.findings, c.complete(rule, f, s))
	}
}

// complete finishes a finding that has its place. A waiver may name any of the servers.
func (c completer) complete(rule Rule, f Finding, servers ...*server) Finding {
	f.Rule = rule.ID
	f.Severity = cmp.Or(f.Severity, rule.Severity)
	f.Fix = cmp.Or(f.Fix, rule.Fix)
	f.Fingerprint = c.fingerprint(f)
	if !rule.unwaivable {
		c.waivers.apply(&f, servers)
	}
	return f
}

func (c completer) fingerprint(f Finding) string {
	path := f.Path
	if rel, ok := host.Within(c.root, path); ok {
		path = rel
	}
	// Like a line number, an argument may change without making it another finding.
	id := f.Identity.AnyArguments()
	if id.Kind() == identity.Command {
		id = identity.Identity{} // it names the checkout's folder, which may move
	}
	return Fingerprint(f.Rule, filepath.ToSlash(path), f.Server, id.String(), f.About)
}
