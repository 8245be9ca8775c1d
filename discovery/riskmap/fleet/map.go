package fleet

import (
	"fmt"
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/registry"
)

// Map returns the fleet's risk map, with one row for each way in which a server
// is configured. The registries and waivers that count are those in force here.
func (m Merged) Map(opts riskmap.Options) (riskmap.Map, error) {
	if err := risk.CheckWaivers(opts.Settings.Waivers); err != nil {
		return riskmap.Map{}, err
	}
	fleet := &riskmap.Fleet{Machines: machineRows(m.current), Stale: machineRows(m.stale)}
	rater := risk.NewFleetRater(risk.Options{Machine: opts.Session.Machine, Waivers: opts.Settings.Waivers, Now: opts.Session.Now()})
	judge := opts.Judge()
	listed := ListedIn(judge.Registries())

	groups := m.groupBy((*Server).key)
	rows := make([]riskmap.Server, len(groups))
	for i, g := range groups {
		s := g.server
		row := s.row(g.machines)
		judged := judge.Here(discovery.Server{Subject: s.revealed(listed)})
		row.SetTrust(judged)
		if pinned := judge.PinnedTools(judged.Standing); len(pinned.Tools) > 0 {
			row.Reach.Known = true
			row.Reach.Capabilities = slices.Concat(s.Reach.Capabilities, pinned.Capabilities())
			row.Reach.Tidy()
		}
		def := discovery.Server{Subject: s.subject(), Config: row.Config, Disabled: s.Disabled}
		row.Findings = rater.Rate(def, risk.Fingerprint(s.key()), judged.Standing, unrated(s.Findings...))
		row.Risk = risk.Worst(row.Findings)
		fleet.SetAffected(row.Findings, row.MachineIDs)
		rows[i] = row
	}

	out := riskmap.Map{Schema: riskmap.Schema, Fleet: fleet, Servers: rows}
	out.Others = m.rateClientFindings(rater, fleet)
	out.UnusedWaivers = rater.UnusedWaivers()
	out.Problems = slices.Concat(m.Problems, m.unreadPaths(), judge.Problems())
	out.Summary = out.Summarize()
	return out, nil
}

func machineRows(machines []*machine) []riskmap.Machine {
	rows := make([]riskmap.Machine, len(machines))
	for i, machine := range machines {
		rows[i] = machine.Machine
		if machine.enforcement != nil {
			rows[i].Lapse = machine.enforcement.Lapse()
			rows[i].Enforcing = new(rows[i].Lapse == "")
		}
	}
	return rows
}

// row returns the server's row in a map, before it is judged and rated.
func (s *Server) row(machines []*machine) riskmap.Server {
	row := riskmap.Server{
		Name: s.Name, Config: machines[0].File, Client: s.Client, Scope: s.Scope, Transport: s.Transport, Disabled: s.Disabled,
		URL: s.URL, Command: s.Command, Machines: len(machines), MachineIDs: machineIDs(machines),
		Reach: risk.Reach{Known: s.Reach.Known, Inferred: s.Reach.Inferred, Capabilities: s.Reach.Capabilities, Credentials: s.Reach.Credentials},
	}
	if !s.Identity.IsZero() {
		row.Identity = &s.Identity
	}
	for _, d := range s.Downloads {
		row.Downloads = append(row.Downloads, riskmap.Download{Package: d.Package, Role: d.Role, Requested: d.Requested, Pinned: d.Pinned})
	}
	if at := slices.IndexFunc(s.Downloads, func(d Download) bool { return d.Main }); at >= 0 {
		main := s.Downloads[at]
		row.SetPackage(main.Package.String(), main.Requested, main.Pinned)
	}
	return row
}

// unrated returns an inventory's findings for a risk.FleetRater to complete.
func unrated(recorded ...Finding) []risk.Finding {
	findings := make([]risk.Finding, len(recorded))
	for i, f := range recorded {
		findings[i] = risk.Finding{Rule: f.Rule, Severity: f.Severity, Secret: f.Secret}
	}
	return findings
}

// rateClientFindings returns each finding about a client once, and tells fleet which machines have it.
func (m Merged) rateClientFindings(rater risk.FleetRater, fleet *riskmap.Fleet) []risk.Finding {
	var inOrder []Finding
	affected := map[Finding][]*machine{}
	for _, machine := range m.current {
		for _, f := range distinctFindings(slices.Clone(machine.findings)) {
			if affected[f] == nil {
				inOrder = append(inOrder, f)
			}
			affected[f] = append(affected[f], machine)
		}
	}
	var all []risk.Finding
	for _, f := range inOrder {
		machines := affected[f]
		rated := rater.Rate(discovery.Server{Config: machines[0].File}, "", registry.Standing{}, unrated(f))
		fleet.SetAffected(rated, machineIDs(machines))
		all = append(all, rated...)
	}
	slices.SortStableFunc(all, risk.ByUrgency)
	return all
}

// unreadPaths returns a problem for each current machine whose own scan was incomplete.
func (m Merged) unreadPaths() []discovery.Problem {
	var problems []discovery.Problem
	for _, machine := range m.current {
		if machine.unread > 0 {
			cause := fmt.Sprintf("its machine could not read %s; `doorman scan` there says which", wording.Count(machine.unread, "path"))
			problems = append(problems, discovery.Problem{Path: machine.File, Cause: cause})
		}
	}
	return problems
}
