package risk

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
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
	// Reviewed reports whether a person has accepted a server, beyond what Standings say.
	Reviewed func(discovery.Server) bool
}

// Assessment is the rating of an inventory.
type Assessment struct {
	// Servers has one rating for each of the inventory's servers, in their order.
	Servers []Rating
	// Others are the findings about a config or a client.
	Others []Finding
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

// server is what a rule looks at.
type server struct {
	discovery.Server
	file     *discovery.Config
	machine  *host.Machine
	standing registry.Standing
	// tools are the pinned tools.
	tools manifest.Manifest
	// accepted is what Options.Reviewed says.
	accepted bool
	commands []command
	reach    Reach
	findings []Finding
}

// fromProject reports whether the definition came with a checkout, so that someone else may have written it.
func (s *server) fromProject() bool { return s.file.Project != "" || s.Scope == clients.Project }

// reviewed reports whether a person has accepted this very identity, and not only its name.
func (s *server) reviewed() bool {
	return s.accepted || s.standing.Status.Allowed() && !s.standing.NameOnly()
}

// An acrossFinding belongs to one of the servers compared, or to a group of them.
type acrossFinding struct {
	Finding
	of    *server
	group []*server
}

// Assess runs every rule. An inventory with only Servers is enough.
func Assess(inv discovery.Inventory, opts Options) Assessment {
	servers := prepare(inv, &opts)
	desk := clerk{cmp.Or(opts.Root, opts.Machine.Home), indexWaivers(opts)}
	var a Assessment
	for _, rule := range Rules() {
		if rule.server != nil {
			for _, s := range servers {
				desk.record(rule, s, rule.server(s)...)
			}
		}
		if rule.config != nil {
			for _, c := range inv.Configs {
				for _, f := range rule.config(c) {
					f.Path = c.Path
					a.Others = append(a.Others, desk.complete(rule, f))
				}
			}
		}
		if rule.across != nil {
			for _, f := range rule.across(servers) {
				if f.of != nil {
					desk.record(rule, f.of, f.Finding)
				} else {
					a.Others = append(a.Others, desk.complete(rule, f.Finding, f.group...))
				}
			}
		}
	}
	slices.SortStableFunc(a.Others, ByUrgency)
	a.Servers = make([]Rating, len(servers))
	for i, s := range servers {
		slices.SortStableFunc(s.findings, ByUrgency)
		a.Servers[i] = Rating{s.findings, s.reach}
	}
	return a
}

func prepare(inv discovery.Inventory, opts *Options) []*server {
	files := make(map[string]*discovery.Config, len(inv.Configs))
	for i := range inv.Configs {
		files[inv.Configs[i].Path] = &inv.Configs[i]
	}
	unlisted := new(discovery.Config)
	servers := make([]*server, len(inv.Servers))
	for i, found := range inv.Servers {
		s := &server{Server: found, file: cmp.Or(files[found.Config], unlisted), machine: &opts.Machine, commands: commandsOf(found.Definition)}
		if opts.Standings != nil {
			s.standing = opts.Standings[i]
		}
		if opts.PinnedTools != nil {
			s.tools = opts.PinnedTools(s.standing)
		}
		s.accepted = opts.Reviewed != nil && opts.Reviewed(found)
		s.reach = reachOf(s)
		servers[i] = s
	}
	return servers
}

// A clerk fills in what every finding has, so that a rule says only what is its own.
type clerk struct {
	root    string
	waivers waivers
}

// maxPerRule keeps an entry with thousands of arguments from flooding a report.
const maxPerRule = 50

func (c clerk) record(rule Rule, s *server, findings ...Finding) {
	first := len(s.findings)
	for _, f := range findings {
		// Wrappers show a rule the same words more than once.
		own := s.findings[first:]
		if len(own) == maxPerRule || slices.ContainsFunc(own, func(seen Finding) bool { return seen.about == f.about }) {
			continue
		}
		f.Path, f.Line, f.Server, f.Identity = s.Config, cmp.Or(f.Line, s.Line), s.Name, s.Identity
		if s.Disabled && !rule.atRest {
			f.Severity = Low
			f.Message += " (switched off for now)"
		}
		s.findings = append(s.findings, c.complete(rule, f, s))
	}
}

func (c clerk) complete(rule Rule, f Finding, about ...*server) Finding {
	f.Rule, f.Severity, f.Fix = rule.ID, cmp.Or(f.Severity, rule.Severity), cmp.Or(f.Fix, rule.Fix)
	path, id := f.Path, f.Identity
	if rel, ok := host.Within(c.root, path); ok {
		path = rel
	}
	if id.Kind() == identity.Command {
		id = identity.Identity{} // it names the checkout's folder
	}
	f.Fingerprint = Fingerprint(f.Rule, filepath.ToSlash(path), f.Server, id.String(), f.about)
	if !rule.binding {
		c.waivers.apply(&f, about)
	}
	return f
}
