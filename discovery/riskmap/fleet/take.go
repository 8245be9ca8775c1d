package fleet

import (
	"maps"
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/discovery/launch/pkgindex"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

// IDVariable names a value, such as a serial number, to derive the machine's id from.
const IDVariable = "DOORMAN_MACHINE_ID"

// Take returns a machine's inventory. It is rated with no registry and no
// waiver, so that it changes only when the machine's configs do.
func Take(session standing.Session, hostname string, found discovery.Inventory) (Inventory, error) {
	m := session.Machine
	rated, err := riskmap.Build(found, riskmap.Options{Session: session, Only: &registry.Set{}})
	if err != nil {
		return Inventory{}, err
	}
	inv := Inventory{Header: Header{
		Kind: kind, Schema: schema, Machine: MachineID(m, hostname), Date: day(session.Now()),
		Configs: rated.Summary.Configs, Unread: len(found.Problems()), Findings: recorded(rated.Others),
	}}
	npm, err := pkgindex.ReadNPM(m)
	if err != nil {
		inv.Unread++
	}
	a := newAnonymiser(m, hostname, found)
	distinct := map[string]Server{}
	for i, row := range rated.Servers {
		s := a.server(row, found.Servers[i])
		markOrigins(s.Downloads, npm)
		distinct[s.key()] = s
	}
	for _, key := range slices.Sorted(maps.Keys(distinct)) {
		inv.Servers = append(inv.Servers, distinct[key])
	}
	return inv, nil
}

// markOrigins keeps a poll from taking a public package for one of the same name that this machine gets elsewhere.
func markOrigins(downloads []Download, npm pkgindex.NPM) {
	for i, d := range downloads {
		ecosystem, name := d.Package.Package()
		if ecosystem != "npm" {
			continue
		}
		downloads[i].Origin = launch.DefaultRegistry
		if _, mapped := npm.OwnScope(name); mapped {
			downloads[i].Origin = launch.OwnRegistry
		}
	}
}

// MachineID is the same at every scan of one home folder on one machine, and is stored nowhere.
func MachineID(m host.Machine, hostname string) string {
	seed := m.Getenv(IDVariable)
	if seed == "" {
		seed = installation(m, hostname) + "\x00" + m.Home
	}
	return risk.Fingerprint(kind, seed)
}

// recorded keeps of some findings what an inventory holds.
func recorded(findings []risk.Finding) []Finding {
	var all []Finding
	for _, f := range findings {
		all = append(all, Finding{Rule: f.Rule, Severity: f.Severity, Secret: f.Secret})
	}
	return distinctFindings(all)
}
