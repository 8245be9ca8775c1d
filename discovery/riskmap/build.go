package riskmap

import (
	"fmt"
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/dossier"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

// Options are what a map is made from besides the inventory.
type Options struct {
	Machine  host.Machine
	Settings config.Config
	Now      time.Time
	// Root is the folder that fingerprints take paths from. It defaults to the home folder.
	Root string
	// Force judges every server. Without it, each is judged by the registries in force in its project.
	Force *registry.Force
}

// Build rates an inventory. It reads the registries, the dossiers and the names
// inside filesystem roots, and writes nothing. What it cannot read becomes one
// of the map's Problems; the only error is a waiver that could never apply.
func Build(inv discovery.Inventory, opts Options) (Map, error) {
	if err := risk.CheckWaivers(opts.Settings.Waivers); err != nil {
		return Map{}, err
	}
	m := Map{Schema: 1, Servers: make([]Server, len(inv.Servers))}
	for _, c := range inv.Configs {
		m.Configs = append(m.Configs, configRow(c))
	}
	for _, p := range inv.Problems() {
		m.Problems = append(m.Problems, Problem(p))
	}
	for _, u := range inv.Unseen {
		m.Unseen = append(m.Unseen, Unseen(u))
	}

	bench := newJudge(opts)
	standings := make([]risk.Standing, len(inv.Servers))
	for i, s := range inv.Servers {
		ruling := bench.rule(s)
		m.Servers[i], standings[i] = serverRow(s, ruling), bench.standing(ruling)
	}
	m.Problems = append(m.Problems, bench.problems...)

	rated := risk.Assess(inv, risk.Options{Machine: opts.Machine, Root: opts.Root, Waivers: opts.Settings.Waivers, Now: opts.Now, Standings: standings})
	m.Others = rated.Others
	for i, rating := range rated.Servers {
		s := &m.Servers[i]
		s.Findings, s.Reach, s.Risk = rating.Findings, rating.Reach, risk.Worst(rating.Findings)
	}
	m.nameSensitiveFiles(opts.Machine)
	m.verifyDossiers(opts.Machine, inv.Dossiers)
	m.Summary = m.Summarize()
	return m, nil
}

func configRow(c discovery.Config) Config {
	row := Config{Path: c.Path, Client: c.Client, Scope: c.Scope, Tracked: c.Tracked, ReadableByOthers: c.ReadableByOthers}
	if c.Error != nil {
		row.Error = new(c.Error.Cause)
		if c.Error.Line > 0 {
			*row.Error = fmt.Sprintf("line %d: %s", c.Error.Line, c.Error.Cause)
		}
	}
	for _, entry := range c.Ignored {
		row.Ignored = append(row.Ignored, Ignored(entry))
	}
	return row
}

func serverRow(s discovery.Server, ruling registry.Ruling) Server {
	row := Server{
		Name: s.Name, Config: s.Config, Line: s.Line, Client: s.Client, Scope: s.Scope, Project: s.Project, Plugin: s.Plugin,
		Transport: s.Transport, Disabled: s.Disabled, URL: s.URL, Command: s.CommandLine,
	}
	row.setTrust(ruling)
	if !s.Identity.IsZero() {
		row.Identity = new(s.Identity)
	}
	if p := s.Package; p != nil {
		row.Package, row.Pinned = new(p.Purl()), new(p.Pinned)
		if p.Pinned {
			row.Version = new(p.Version)
		}
	}
	for _, p := range s.Packages {
		row.Downloads = append(row.Downloads, Download{p.Identity.Base(), p.Role, p.Version, p.Pinned})
	}
	return row
}

func (s *Server) setTrust(ruling registry.Ruling) {
	s.Trust, s.TrustNote = ruling.Status.Trust(), trustNote(ruling)
	if ruling.Status == registry.Graded || ruling.Status == registry.Denied {
		s.Grade = string(ruling.Entry.Grade)
	}
}

func (m *Map) verifyDossiers(machine host.Machine, paths []string) {
	if len(paths) == 0 {
		return
	}
	keys, err := dossier.UserKeys(machine)
	if err != nil {
		m.Problems = append(m.Problems, Problem{Cause: err.Error()})
	}
	for _, path := range paths {
		report := dossier.VerifyFile(path, keys)
		m.Dossiers = append(m.Dossiers, Dossier{path, report.Recommendation, report.Message})
	}
}
