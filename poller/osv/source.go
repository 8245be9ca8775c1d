// Package osv asks an OSV database about npm and PyPI packages, at the versions
// that would run. A malicious version is a hard fail and any other advisory is a
// finding. It never gives a band: that nothing is known against a package is not a grade.
package osv

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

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
	return Source{service, m, settings}, err
}

// Name implements poller.Source.
func (Source) Name() string { return poller.SourceOSV }

// lookUp says whether a package of one ecosystem may be sent, and which versions the ranges come to.
type lookUp func(ctx context.Context, name string, ranges []string) (lookup, error)

// lookup is what a package's registry says of it.
type lookup struct {
	// private is why the package is not sent.
	private string
	// current are the versions that the ranges come to, and unresolved is why one came to none.
	current    []string
	unresolved string
}

// inquiry is everything to ask, and everything learnt, about one package.
type inquiry struct {
	id identity.Identity
	// uses are the identities that run it, with whatever qualifiers.
	uses   []identity.Identity
	pinned []string
	ranges []string
	lookup
	answers map[string]*answer
}

// Grades implements poller.Source.
func (s Source) Grades(ctx context.Context, targets []poller.Target) ([]poller.Grade, error) {
	inquiries, grades := s.gather(targets)
	ecosystems := map[string]lookUp{"npm": newNPM(s.machine), "pypi": newPyPI(s.machine)}
	records := map[string]*record{}
	err := s.inquire(ctx, inquiries, ecosystems, records)

	// A denial of pinned versions must also say whether unpinned use would run one.
	var again []*inquiry
	for _, q := range inquiries {
		if len(q.ranges) == 0 && len(q.malicious(records)) > 0 {
			q.ranges, again = []string{poller.AnyVersion}, append(again, q)
		}
	}
	err = cmp.Or(err, s.inquire(ctx, again, ecosystems, records))

	for _, q := range inquiries {
		grades = append(grades, q.grades(records)...)
	}
	for i := range grades {
		grades[i].Source, grades[i].API = poller.SourceOSV, s.service.Address
	}
	return grades, err
}

// gather joins the targets by package. One that is private by its identity is answered at once.
func (s Source) gather(targets []poller.Target) (inquiries []*inquiry, withheld []poller.Grade) {
	byPackage := map[identity.Identity]*inquiry{}
	for _, t := range targets {
		switch kind, name := t.Identity.Package(); {
		case kind != "npm" && kind != "pypi":
		case t.Identity.Qualifier(identity.QualifierRegistry) != "":
			withheld = append(withheld, notSent(t.Identity, "its config takes it from another registry"))
		case s.settings.Withholds(name):
			withheld = append(withheld, notSent(t.Identity, "doorman.toml lists it as private"))
		default:
			q := byPackage[t.Identity.Base()]
			if q == nil {
				q = &inquiry{id: t.Identity.Base(), answers: map[string]*answer{}}
				byPackage[q.id], inquiries = q, append(inquiries, q)
			}
			if !slices.Contains(q.uses, t.Identity) {
				q.uses = append(q.uses, t.Identity)
			}
			if t.Unpinned && len(t.Ranges) == 0 {
				t.Ranges = []string{poller.AnyVersion}
			}
			q.pinned, q.ranges = registry.Union(q.pinned, t.Versions...), registry.Union(q.ranges, t.Ranges...)
		}
	}
	return inquiries, withheld
}

// inquire resolves each package, and asks about the versions and advisories that are new.
func (s Source) inquire(ctx context.Context, inquiries []*inquiry, ecosystems map[string]lookUp, records map[string]*record) error {
	lookupErr := each(inquiries, func(q *inquiry) (err error) {
		kind, name := q.id.Package()
		q.lookup, err = ecosystems[kind](ctx, name, q.ranges)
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
	return cmp.Or(queryErr, s.readRecords(ctx, asked, records), lookupErr)
}

func (q *inquiry) versions() []string { return registry.Union(q.pinned, q.current...) }

// each does all the items, several at a time, and returns the first one's error.
func each[T any](items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(upstream.Concurrency)
	for i, item := range items {
		group.Go(func() error {
			errs[i] = do(item)
			return nil
		})
	}
	_ = group.Wait()
	return cmp.Or(errs...)
}
