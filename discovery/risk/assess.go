package risk

import (
	"cmp"
	"slices"
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/listed"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

// Options are what the rules know beyond the inventory. All are optional.
type Options struct {
	Machine host.Machine
	// Root is the folder that fingerprints take paths from. It defaults to the home folder.
	Root    string
	Waivers []config.Waiver
	Now     time.Time
	// Standings, if given, has one for each of the inventory's servers, in their order.
	Standings []registry.Standing
	// PinnedTools returns the tool list that a standing pins.
	PinnedTools func(registry.Standing) manifest.Manifest
	// ListedTools returns what the grader has seen of a server's tools, or nil.
	ListedTools func(identity.Identity) *listed.Tools
	// Reviewed reports whether a person has accepted a server, beyond what Standings say.
	Reviewed func(discovery.Server) bool
}

// Assessment is the rating of an inventory.
type Assessment struct {
	// Servers has one rating for each of the inventory's servers, in their order.
	Servers []Rating
	// Others are the findings about a config or a client.
	Others        []Finding
	UnusedWaivers []UnusedWaiver
}

// Rating is what is wrong with one server, and what it can reach.
type Rating struct {
	Findings []Finding
	Reach    Reach
}

// Findings returns every finding, the waived included, most urgent first.
func (a Assessment) Findings() []Finding {
	all := slices.Clone(a.Others)
	for _, r := range a.Servers {
		all = append(all, r.Findings...)
	}
	slices.SortStableFunc(all, ByUrgency)
	return all
}

// Assess runs every rule. An inventory with only Servers is enough.
func Assess(inv discovery.Inventory, opts Options) Assessment {
	servers := prepareServers(inv, &opts)
	c := completer{root: cmp.Or(opts.Root, opts.Machine.Home), waivers: indexWaivers(opts)}
	c.waivers.findOnlySecrets(servers)
	var others []Finding
	for _, rule := range Rules() {
		if rule.server != nil {
			for _, s := range servers {
				c.addTo(s, rule, rule.server(s)...)
			}
		}
		if rule.config != nil {
			for _, file := range inv.Configs {
				for _, f := range rule.config(file) {
					f.Path = file.Path
					others = append(others, c.complete(rule, f))
				}
			}
		}
		if rule.across != nil {
			for _, f := range rule.across(servers) {
				if f.of != nil {
					c.addTo(f.of, rule, f.Finding)
				} else {
					others = append(others, c.complete(rule, f.Finding, f.group...))
				}
			}
		}
	}
	slices.SortStableFunc(others, ByUrgency)
	ratings := make([]Rating, len(servers))
	for i, s := range servers {
		slices.SortStableFunc(s.findings, ByUrgency)
		ratings[i] = Rating{Findings: s.findings, Reach: s.reach}
	}
	return Assessment{Servers: ratings, Others: others, UnusedWaivers: c.waivers.unused()}
}
