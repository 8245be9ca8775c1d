package risk

import (
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/registry"
)

// Recaller completes findings that another machine recorded as only a rule and a severity.
type Recaller struct {
	desk  clerk
	rules map[string]Rule
}

// NewRecaller reads the waivers and the time from opts.
func NewRecaller(opts Options) Recaller {
	r := Recaller{clerk{waivers: indexWaivers(opts)}, map[string]Rule{}}
	for _, rule := range Rules() {
		r.rules[rule.ID] = rule
	}
	return r
}

// Recall returns a server's findings by today's standing and waivers. key tells
// it from others of the same name and identity, whichever file it was found in.
func (r Recaller) Recall(found discovery.Server, key string, standing registry.Standing, recorded []Finding) []Finding {
	s := &server{Server: found, standing: standing}
	s.Config = ""
	for _, rule := range []Rule{deniedServer, hardFailedServer} {
		for _, f := range rule.server(s) {
			f.about = key
			r.desk.record(rule, s, f)
		}
	}
	for _, f := range recorded {
		rule, known := r.rules[f.Rule]
		if !known {
			rule = Rule{ID: f.Rule, Title: "A rule of a newer doorman", Fix: "Run `doorman scan` on the machine."}
		}
		if !rule.binding && (rule.ID != forwardedSecret.ID || !s.reviewed()) {
			f.Server, f.Identity, f.Message, f.about = s.Name, s.Identity, rule.Title, key+f.Severity.String()
			s.findings = append(s.findings, r.desk.complete(rule, f, s))
		}
	}
	for i := range s.findings {
		s.findings[i].Path = found.Config
	}
	slices.SortStableFunc(s.findings, ByUrgency)
	return s.findings
}
