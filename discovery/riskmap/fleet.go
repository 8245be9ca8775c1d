package riskmap

import (
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/identity"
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

// Reported is a server as some machines describe it. Its findings have only a rule and a severity.
type Reported struct {
	Server
	Subject identity.Subject
	// Hidden is the Digests of the identity that Subject's stands in for, if it does.
	Hidden []string
	// Key is the same for the same description, and for no other.
	Key string
}

// Digests stand for an identity, whole and without qualifiers, to a registry that holds it.
func Digests(id identity.Identity) []string {
	return []string{identity.Digest(id.String()), identity.Digest(id.Base().String())}
}

// BuildFleet rates what machines reported by the registries in force here.
// Each of others has no identity, and holds findings about a client.
func BuildFleet(fleet Fleet, servers, others []Reported, problems []discovery.Problem, opts Options) (Map, error) {
	if err := risk.CheckWaivers(opts.Settings.Waivers); err != nil {
		return Map{}, err
	}
	fleet.affected = map[string][]string{}
	recaller := risk.NewRecaller(risk.Options{Machine: opts.Session.Machine, Waivers: opts.Settings.Waivers, Now: opts.Session.Now()})
	recall := func(r Reported, standing registry.Standing) []risk.Finding {
		found := discovery.Server{Subject: r.Subject, Config: r.Config, Disabled: r.Disabled}
		findings := recaller.Recall(found, r.Key, standing, r.Findings)
		for _, f := range findings {
			fleet.affected[f.Fingerprint] = r.MachineIDs
		}
		return findings
	}
	m := Map{Schema: 1, Fleet: &fleet, Servers: make([]Server, len(servers))}
	judge := opts.judge()
	known := byDigest(judge.Registries())
	for i, r := range servers {
		r.Subject.Untrusted = r.Scope == clients.Project
		judged := judge.Here(discovery.Server{Subject: reveal(r, known)})
		s := r.Server
		s.setTrust(judged)
		s.Findings = recall(r, judged.Standing)
		s.Risk, s.Machines = risk.Worst(s.Findings), len(s.MachineIDs)
		if pinned := judge.PinnedTools(judged.Standing); len(pinned.Tools) > 0 {
			s.Reach.Known, s.Reach.Capabilities = true, registry.Union(s.Reach.Capabilities, pinned.Capabilities()...)
		}
		m.Servers[i] = s
	}
	for _, r := range others {
		m.Others = append(m.Others, recall(r, registry.Standing{})...)
	}
	slices.SortStableFunc(m.Others, risk.ByUrgency)
	m.Problems = slices.Concat(problems, judge.Problems())
	m.Summary = m.Summarize()
	return m, nil
}

func byDigest(registries registry.Set) map[string]identity.Identity {
	known := map[string]identity.Identity{}
	for _, layer := range registries.Layers {
		for _, e := range slices.AppendSeq(slices.Collect(layer.Allows()), layer.Denials()) {
			known[identity.Digest(e.Identity.String())] = e.Identity
		}
	}
	return known
}

// reveal puts back a hidden identity that a registry holds. One that matches only without its qualifiers can be denied, but not allowed.
func reveal(r Reported, known map[string]identity.Identity) identity.Subject {
	subject := r.Subject
	for i, digest := range r.Hidden {
		if id, ok := known[digest]; ok && i == 0 {
			subject.Identity = id
		} else if ok {
			subject.Also = append(slices.Clip(subject.Also), identity.Use{Identity: id, Version: subject.Version})
		}
	}
	return subject
}
