package risk

import (
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/registry"
)

// FleetRater rates the servers of other machines. Their inventories hold no
// definitions to run the rules on, only each finding's rule, severity and secret's id.
type FleetRater struct {
	completer completer
	rules     map[string]Rule
}

// NewFleetRater reads the waivers, the machine and the time from opts.
func NewFleetRater(opts Options) FleetRater {
	rules := map[string]Rule{}
	for _, rule := range Rules() {
		rules[rule.ID] = rule
	}
	return FleetRater{completer: completer{waivers: indexWaivers(opts)}, rules: rules}
}

// Rate completes a server's recorded findings, and applies today's standing and
// waivers. key tells the server from others of the same name and identity.
func (r FleetRater) Rate(def discovery.Server, key string, standing registry.Standing, recorded []Finding) []Finding {
	// The file is only one of the inventories that list the server, so it is kept out of the fingerprints.
	file := def.Config
	def.Config = ""
	s := &server{Server: &def, standing: standing}
	for _, rule := range []Rule{deniedServer, hardFailedServer} {
		for _, f := range rule.server(s) {
			f.About = key
			r.completer.addTo(s, rule, f)
		}
	}
	for _, f := range recorded {
		rule := r.rule(f.Rule)
		// The registries here decide these, whatever the machine recorded.
		if rule.unwaivable || f.Breaks(forwardedSecret) && s.reviewed() {
			continue
		}
		f.Server = s.Name
		f.Identity = s.Identity
		f.Message = rule.Title
		f.About = key + f.Severity.String() + f.Secret
		s.findings = append(s.findings, r.completer.complete(rule, f, s))
	}
	for i := range s.findings {
		s.findings[i].Path = file
	}
	slices.SortStableFunc(s.findings, ByUrgency)
	return s.findings
}

// UnusedWaivers returns the waivers that have matched none of the findings rated so far.
func (r FleetRater) UnusedWaivers() []UnusedWaiver { return r.completer.waivers.unused() }

func (r FleetRater) rule(id string) Rule {
	if rule, ok := r.rules[id]; ok {
		return rule
	}
	return Rule{ID: id, Title: "A rule of a newer doorman", Fix: "Run `doorman scan` on the machine."}
}
