package riskmap

import (
	"github.com/doorman/doorman/discovery/risk"
)

// Summary counts what a map holds.
type Summary struct {
	Clients    int `json:"clients"`
	Configs    int `json:"configs"`
	Servers    int `json:"servers"`
	Identities int `json:"identities"`
	// Findings counts by severity those that are not waived.
	Findings Counts        `json:"findings"`
	Waived   int           `json:"waived"`
	Risk     risk.Severity `json:"risk"`
	Complete bool          `json:"complete"`
	// Machines and StaleMachines are a fleet's.
	Machines      int `json:"machines,omitzero"`
	StaleMachines int `json:"stale_machines,omitzero"`
}

// Counts is a number for each severity.
type Counts struct {
	Critical int `json:"critical"`
	High     int `json:"high"`
	Medium   int `json:"medium"`
	Low      int `json:"low"`
	Info     int `json:"info"`
}

// Of returns the count for a severity other than risk.None.
func (c Counts) Of(s risk.Severity) int { return *c.field(s) }

func (c *Counts) field(s risk.Severity) *int {
	switch s {
	case risk.Critical:
		return &c.Critical
	case risk.High:
		return &c.High
	case risk.Medium:
		return &c.Medium
	case risk.Low:
		return &c.Low
	default:
		return &c.Info
	}
}

// Summarize counts what the map holds. Whoever changes a map stores the result in Summary.
func (m Map) Summarize() Summary {
	s := Summary{Servers: len(m.Servers), Complete: len(m.Problems) == 0}
	s.count(m.Others)
	clients := map[string]bool{}
	for _, c := range m.Configs {
		if !c.Stray {
			clients[c.Client] = true
			s.Configs++
		}
	}
	identities := map[groupKey]bool{}
	for i := range m.Servers {
		server := &m.Servers[i]
		s.count(server.Findings)
		identities[server.groupKey()] = true
		if m.Fleet != nil { // it has no configs to name the clients
			clients[server.Client] = true
		}
	}
	s.Clients = len(clients)
	s.Identities = len(identities)
	if m.Fleet != nil {
		s.Machines = len(m.Fleet.Machines)
		s.StaleMachines = len(m.Fleet.Stale)
		for _, machine := range m.Fleet.Machines {
			s.Configs += machine.Configs
		}
	}
	return s
}

func (s *Summary) count(findings []risk.Finding) {
	s.Risk = max(s.Risk, risk.Worst(findings))
	for _, f := range findings {
		if f.Waiver != nil {
			s.Waived++
		} else {
			*s.Findings.field(f.Severity)++
		}
	}
}
