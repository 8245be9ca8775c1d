package riskmap

import (
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/registry"
)

// Fleet is the machines whose inventories a map was merged from.
type Fleet struct {
	// Machines are those that are counted, and Stale those that are not, each in the order of their ids.
	Machines []Machine `json:"machines"`
	Stale    []Machine `json:"stale"`

	// affected gives the machines that have a finding, by its fingerprint.
	affected map[string][]string
}

// Machine is one machine's newest inventory.
type Machine struct {
	ID      string `json:"id"`
	File    string `json:"file"`
	Date    string `json:"date"`
	Configs int    `json:"configs"`
	// Enforcing is nil if the inventory says nothing of the gate. Lapse says why it is false.
	Enforcing *bool  `json:"enforcing"`
	Lapse     string `json:"lapse,omitzero"`
}

// SetAffected records the ids of the machines that have some findings.
func (f *Fleet) SetAffected(findings []risk.Finding, ids []string) {
	if f.affected == nil {
		f.affected = map[string][]string{}
	}
	for _, finding := range findings {
		f.affected[finding.Fingerprint] = ids
	}
}

// Affected returns the ids of the machines that have any of the findings with these fingerprints.
func (f *Fleet) Affected(fingerprints ...string) []string {
	var ids []string
	for _, fingerprint := range fingerprints {
		ids = append(ids, f.affected[fingerprint]...)
	}
	return registry.Union(ids)
}

// MachinesOf returns the ids of the machines that have any of the servers.
func MachinesOf(servers []*Server) []string {
	var ids []string
	for _, s := range servers {
		ids = append(ids, s.MachineIDs...)
	}
	return registry.Union(ids)
}
