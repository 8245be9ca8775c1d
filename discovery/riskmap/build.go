package riskmap

import (
	"fmt"
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/dossier"
	"github.com/doorman/doorman/discovery/listed"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
)

// Options are what a map is made from besides the inventory.
type Options struct {
	Session  standing.Session
	Settings config.Config
	// Root is the folder that fingerprints take paths from. It defaults to the home folder.
	Root string
	// Only, if set, judges every server. Otherwise each is judged by the registries in force in its project.
	Only *registry.Set
}

// Judge returns the judge that the options ask for.
func (opts Options) Judge() *standing.Judge {
	if opts.Only != nil {
		return opts.Session.JudgeBy(*opts.Only)
	}
	return opts.Session.Judge()
}

// Build rates an inventory. It reads the registries, the dossiers and the names
// inside filesystem roots, and writes nothing. What it cannot read becomes one
// of the map's Problems; the only error is a waiver that could never apply.
func Build(inv discovery.Inventory, opts Options) (Map, error) {
	if err := risk.CheckWaivers(opts.Settings.Waivers); err != nil {
		return Map{}, err
	}
	m := Map{Schema: Schema, Servers: make([]Server, len(inv.Servers)), Unseen: inv.Unseen, Searched: inv.Searched}
	for _, c := range inv.Configs {
		m.Configs = append(m.Configs, configRow(c))
	}

	judge := opts.Judge()
	standings := make([]registry.Standing, len(inv.Servers))
	for i, s := range inv.Servers {
		judged := judge.Of(s)
		standings[i] = judged.Standing
		m.Servers[i] = serverRow(s, judged)
	}
	machine := opts.Session.Machine
	rated := risk.Assess(inv, risk.Options{
		Machine: machine, Root: opts.Root, Waivers: opts.Settings.Waivers, Now: opts.Session.Now(),
		Standings: standings, PinnedTools: judge.PinnedTools,
		ListedTools: func(id identity.Identity) *listed.Tools { return listed.Load(machine, id) },
	})
	m.Problems = slices.Concat(inv.Problems(), judge.Problems())
	m.Others = rated.Others
	m.UnusedWaivers = rated.UnusedWaivers
	for i, rating := range rated.Servers {
		s := &m.Servers[i]
		s.Findings = rating.Findings
		s.Reach = rating.Reach
		s.Risk = risk.Worst(rating.Findings)
	}
	m.nameSensitiveFiles(machine)
	m.verifyDossiers(machine, inv.Dossiers)
	m.Summary = m.Summarize()
	return m, nil
}

func configRow(c discovery.Config) Config {
	row := Config{
		Path: c.Path, Client: c.Client, Scope: c.Scope,
		Tracked: c.Tracked, ReadableByOthers: c.ReadableByOthers, Stray: c.Stray, Ignored: c.Ignored,
	}
	if c.Error != nil {
		row.Error = new(c.Error.Cause)
		if c.Error.Line > 0 {
			*row.Error = fmt.Sprintf("line %d: %s", c.Error.Line, c.Error.Cause)
		}
	}
	return row
}

func serverRow(s discovery.Server, judged gate.Server) Server {
	row := Server{
		Name: s.Name, Config: s.Config, Line: s.Line, Client: s.Client, Scope: s.Scope, Project: s.Project, Plugin: s.Plugin,
		Transport: s.Transport, Disabled: s.Disabled, URL: s.URL, Command: s.CommandLine,
	}
	row.SetTrust(judged)
	if !s.Identity.IsZero() {
		row.Identity = new(s.Identity)
	}
	for _, p := range s.Packages {
		row.Downloads = append(row.Downloads, Download{Package: p.Identity.Base(), Role: p.Role, Requested: p.Version, Pinned: p.Pinned})
	}
	if p := s.Package; p != nil {
		row.SetPackage(p.Purl(), p.Version, p.Pinned)
	}
	return row
}

// SetPackage records, in a row that has its Downloads, the package that its launcher downloads.
func (s *Server) SetPackage(purl, version string, pinned bool) {
	s.Package = new(purl)
	// A pinned image that runs an unpinned npx is no more pinned than that.
	s.Pinned = new(pinned && !slices.ContainsFunc(s.Downloads, func(d Download) bool { return !d.Pinned }))
	if pinned {
		s.Version = new(version)
	}
}

// SetTrust records in a row how its server stands with the registries.
func (s *Server) SetTrust(judged gate.Server) {
	status := judged.Standing.Status
	s.Trust = status.Trust()
	s.TrustNote = judged.Standing.Note()
	s.admitted = judged.Admitted()
	if judged.Own && s.admitted {
		s.TrustNote = "doorman's own server, which needs no allow"
	}
	if status == registry.Graded || status == registry.Denied {
		s.Grade = string(judged.Standing.Entry.Grade)
	}
}

func (m *Map) verifyDossiers(machine host.Machine, paths []string) {
	if len(paths) == 0 {
		return
	}
	keys, err := dossier.UserKeys(machine)
	if err != nil {
		m.Problems = append(m.Problems, discovery.Problem{Cause: err.Error()})
	}
	for _, path := range paths {
		report := dossier.VerifyFile(path, keys)
		m.Dossiers = append(m.Dossiers, Dossier{Path: path, Verdict: report.Recommendation, Message: report.Message})
	}
}
