package fleet

import (
	"fmt"
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/text/wording"
)

// Map returns the fleet's risk map, with one row for each way in which a server is configured.
func (f Fleet) Map(opts riskmap.Options) (riskmap.Map, error) {
	var machines riskmap.Fleet
	problems := slices.Clone(f.Problems)
	for _, m := range f.Machines {
		row := riskmap.Machine{ID: m.Machine, File: m.File, Date: m.Date, Configs: m.Configs}
		if m.Stale {
			machines.Stale = append(machines.Stale, row)
			continue
		}
		machines.Machines = append(machines.Machines, row)
		if m.Unread > 0 {
			problems = append(problems, discovery.Problem{Path: m.File, Cause: fmt.Sprintf("its machine could not read %s; `doorman scan` there says which", wording.Count(m.Unread, "path"))})
		}
	}
	distinct := f.distinct(Server.key)
	servers := make([]riskmap.Reported, len(distinct))
	for i, s := range distinct {
		servers[i] = s.reported()
	}
	return riskmap.BuildFleet(machines, servers, f.clientFindings(), problems, opts)
}

func (s *shared) reported() riskmap.Reported {
	row := riskmap.Server{
		Name: s.Name, Config: s.file, Client: s.Client, Scope: s.Scope, Transport: s.Transport, Disabled: s.Disabled,
		URL: s.URL, Command: s.Command, MachineIDs: s.machines, Findings: findings(s.Findings...),
		Reach: risk.Reach{Known: s.Reach.Known, Capabilities: s.Reach.Capabilities, Credentials: s.Reach.Credentials},
	}
	if !s.Identity.IsZero() {
		row.Identity = &s.Identity
	}
	for _, d := range s.Downloads {
		row.Downloads = append(row.Downloads, riskmap.Download{Package: d.Package, Role: d.Role, Requested: d.Requested, Pinned: d.Pinned})
		if d.Main && row.Package == nil {
			if row.Package, row.Pinned = new(d.Package.String()), &d.Pinned; d.Pinned {
				row.Version = &d.Requested
			}
		}
	}
	return riskmap.Reported{Server: row, Subject: s.subject(), Hidden: s.Hidden, Key: risk.Fingerprint(s.key())}
}

func findings(all ...Finding) []risk.Finding {
	var list []risk.Finding
	for _, f := range all {
		list = append(list, risk.Finding{Rule: f.Rule, Severity: f.Severity})
	}
	return list
}

func (f Fleet) clientFindings() []riskmap.Reported {
	var all []riskmap.Reported
	index := map[Finding]int{}
	for _, m := range f.Machines {
		if m.Stale {
			continue
		}
		for _, finding := range distinctFindings(slices.Clone(m.Findings)) {
			at, seen := index[finding]
			if !seen {
				at, index[finding] = len(all), len(all)
				all = append(all, riskmap.Reported{Server: riskmap.Server{Config: m.File, Findings: findings(finding)}})
			}
			all[at].MachineIDs = append(all[at].MachineIDs, m.Machine)
		}
	}
	return all
}
