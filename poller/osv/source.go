// Package osv asks an OSV database about npm and PyPI packages, at the versions
// that would run. A malicious version is a hard fail and any other advisory is a
// finding. It never gives a band: that nothing is known against a package is not a grade.
package osv

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/upstream"
	"github.com/doorman/doorman/registry"
)

// PublicAPI is the public service.
const PublicAPI = "https://api.osv.dev"

// Source is one OSV database, seen from one machine.
type Source struct {
	service  *upstream.Client
	machine  host.Machine
	settings config.OSV
}

// New returns the source that settings name. It contacts nobody.
func New(m host.Machine, settings config.OSV) (Source, error) {
	service, err := upstream.New(cmp.Or(settings.API, PublicAPI))
	return Source{service: service, machine: m, settings: settings}, err
}

// Name implements poller.Source.
func (Source) Name() string { return poller.SourceOSV }

// inquiry is everything to ask, and everything learnt, about one package.
type inquiry struct {
	id identity.Identity
	// uses are the identities that run it, with whatever qualifiers.
	uses []identity.Identity
	// pinned and ranges are what those uses ask for.
	pinned []string
	ranges []string
	resolution
	// answers are OSV's, by version.
	answers map[string]*answer
}

// Grades implements poller.Source.
func (s Source) Grades(ctx context.Context, targets []poller.Target) ([]poller.Grade, error) {
	inquiries, grades := s.gather(targets)
	ecosystems := map[string]resolver{"npm": npmResolver(s.machine), "pypi": pypiResolver(s.machine)}
	records := map[string]*record{}
	err := s.inquire(ctx, inquiries, ecosystems, records)

	// A denial of pinned versions must also say whether unpinned use would run one.
	var again []*inquiry
	for _, q := range inquiries {
		if len(q.ranges) == 0 && len(q.malicious(records)) > 0 {
			q.ranges = []string{poller.AnyVersion}
			again = append(again, q)
		}
	}
	err = cmp.Or(err, s.inquire(ctx, again, ecosystems, records))

	for _, q := range inquiries {
		grades = append(grades, q.grades(records)...)
	}
	for i := range grades {
		grades[i].Source = poller.SourceOSV
		grades[i].API = s.service.Address
	}
	return grades, err
}

// gather joins the targets by package. One that is private by its identity is answered at once.
func (s Source) gather(targets []poller.Target) (inquiries []*inquiry, withheld []poller.Grade) {
	byPackage := map[identity.Identity]*inquiry{}
	for _, t := range targets {
		kind, name := t.Identity.Package()
		if kind != "npm" && kind != "pypi" {
			continue
		}
		if t.Identity.Qualifier(identity.QualifierRegistry) != "" {
			withheld = append(withheld, notSent(t.Identity, "its config takes it from another registry"))
			continue
		}
		if isPrivate(name, s.settings.Private) {
			withheld = append(withheld, notSent(t.Identity, "doorman.toml lists it as private"))
			continue
		}
		q := byPackage[t.Identity.Base()]
		if q == nil {
			q = &inquiry{id: t.Identity.Base(), answers: map[string]*answer{}}
			byPackage[q.id] = q
			inquiries = append(inquiries, q)
		}
		q.add(t)
	}
	return inquiries, withheld
}

// isPrivate reports whether a package's name matches a pattern, or is in a scope that one names: @acme stands for @acme/*.
func isPrivate(name string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches || pattern == path.Dir(name)
	})
}

func (q *inquiry) add(t poller.Target) {
	if !slices.Contains(q.uses, t.Identity) {
		q.uses = append(q.uses, t.Identity)
	}
	q.pinned = registry.Union(q.pinned, t.Versions...)
	q.ranges = registry.Union(q.ranges, t.Ranges...)
	if t.Unpinned && len(t.Ranges) == 0 {
		q.ranges = registry.Union(q.ranges, poller.AnyVersion)
	}
}

// inquire resolves each package, and asks about the versions and advisories that are new.
func (s Source) inquire(ctx context.Context, inquiries []*inquiry, ecosystems map[string]resolver, records map[string]*record) error {
	resolveErr := upstream.Each(inquiries, func(q *inquiry) (err error) {
		kind, name := q.id.Package()
		q.resolution, err = ecosystems[kind](ctx, name, q.ranges)
		return err
	})
	var asked []*answer
	for _, q := range inquiries {
		for _, version := range q.versions() {
			if q.private == "" && q.answers[version] == nil {
				q.answers[version] = &answer{query: newQuery(q.id, version)}
				asked = append(asked, q.answers[version])
			}
		}
	}
	queryErr := s.queryAll(ctx, asked)
	return cmp.Or(queryErr, s.readRecords(ctx, asked, records), resolveErr)
}

func (q *inquiry) versions() []string { return registry.Union(q.pinned, q.current...) }
