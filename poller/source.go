package poller

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-multierror"

	"github.com/doorman/doorman/internal/identity"
)

// AnyVersion is the range of a use that names no version.
const AnyVersion = "*"

// Target is one server to ask about.
type Target struct {
	Identity identity.Identity
	// Names are what configs and the registry call it.
	Names []string
	// URLs are its secret-free spellings. One whose path holds a token has none.
	URLs []string
	// Transport is http, sse or ws if a config says so.
	Transport string
	// Versions are the pinned versions in use or allowed; Unpinned is set if any use is not pinned.
	Versions []string
	Unpinned bool
	// Ranges are the ranges and tags that unpinned uses are known to ask for.
	Ranges []string
	// UserNamed is set when the user's own config or registry names it, and
	// not only a project or a feed. Only then may a private address be contacted.
	UserNamed bool
}

// Source is somebody who grades servers.
type Source interface {
	// Name is one of the Source constants.
	Name() string
	// Grades answers for the targets that the source can judge, and for any
	// other server on the user's list there. With an error, the grades that it
	// does return still hold.
	Grades(ctx context.Context, targets []Target) ([]Grade, error)
}

// Ask asks every source at once. The error lists the sources that failed; the
// grades are all that was learnt, in an order that does not depend on timing.
func Ask(ctx context.Context, sources []Source, targets []Target) ([]Grade, error) {
	return newPoll(ctx, sources, targets).result()
}

// Poll is Ask, after which each source is asked about the servers that only another had named.
func Poll(ctx context.Context, sources []Source, targets []Target) ([]Grade, error) {
	p := newPoll(ctx, sources, targets)
	first := slices.Clone(p.answers)
	p.round(func(i int) ([]Grade, error) {
		if p.errs[i] != nil || len(sources) == 1 {
			return nil, nil //nolint:nilerr // the first round has recorded that error
		}
		more, wanted := unasked(targets, first, i)
		if len(more) == 0 {
			return nil, nil
		}
		grades, err := sources[i].Grades(ctx, more)
		return slices.DeleteFunc(grades, func(g Grade) bool { return !wanted[g.Identity] }), err
	})
	return p.result()
}

// poll holds each source's answers so far.
type poll struct {
	sources []Source
	answers [][]Grade
	errs    []error
}

func newPoll(ctx context.Context, sources []Source, targets []Target) poll {
	p := poll{sources, make([][]Grade, len(sources)), make([]error, len(sources))}
	p.round(func(i int) ([]Grade, error) { return sources[i].Grades(ctx, targets) })
	return p
}

func (p poll) round(ask func(source int) ([]Grade, error)) {
	var group sync.WaitGroup
	for i, source := range p.sources {
		group.Go(func() {
			grades, err := ask(i)
			if p.answers[i] = append(p.answers[i], grades...); err != nil {
				p.errs[i] = fmt.Errorf("%s: %w", source.Name(), err)
			}
		})
	}
	group.Wait()
}

func (p poll) result() ([]Grade, error) {
	return slices.Concat(p.answers...), multierror.Append(&multierror.Error{ErrorFormat: oneALine}, p.errs...).ErrorOrNil()
}

// unasked returns the servers in the answers that one source was not asked about and did not name itself.
func unasked(targets []Target, answers [][]Grade, source int) (more []Target, wanted map[identity.Identity]bool) {
	known := map[identity.Identity]bool{{}: true}
	for _, target := range targets {
		known[target.Identity] = true
	}
	for _, g := range answers[source] {
		known[g.Identity] = true
	}
	wanted = map[identity.Identity]bool{}
	for _, g := range slices.Concat(answers...) {
		if known[g.Identity] || wanted[g.Identity] || g.Condemns() {
			continue
		}
		wanted[g.Identity] = true
		more = append(more, Target{
			Identity: g.Identity, URLs: strings.Fields(g.URL), Versions: strings.Fields(g.Version), Unpinned: g.Version == "",
		})
	}
	return more, wanted
}

func oneALine(errs []error) string {
	text := errs[0].Error()
	for _, err := range errs[1:] {
		text += "\n" + err.Error()
	}
	return text
}
