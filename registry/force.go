package registry

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
)

// Scope is whose a registry is.
type Scope string

// The scopes. ScopeNamed is the registry in $DOORMAN_REGISTRY_DIR.
const (
	ScopeNamed   Scope = "named"
	ScopeUser    Scope = "user"
	ScopeTeam    Scope = "team"
	ScopeProject Scope = "project"
)

// Layer is one registry in force. Its denials always count.
type Layer struct {
	*Registry
	Scope Scope
	// Ignored says why its allows do not count, or is empty if they do.
	Ignored string
}

// Force is the registries that apply in one project. They are read without
// their ledgers, and are for judging only.
type Force struct{ Layers []Layer }

type candidate struct {
	Location
	scope Scope
}

func candidates(m host.Machine, project string) []candidate {
	var all []candidate
	if dir := m.Getenv(DirVariable); dir != "" {
		all = append(all, candidate{At(m, dir), ScopeNamed})
	}
	all = append(all, candidate{User(m), ScopeUser}, candidate{Team(m), ScopeTeam})
	if project != "" {
		if own := OfProject(m, project); own.Exists() {
			all = append(all, candidate{own, ScopeProject})
		}
	}
	return all
}

// AppliesIn reports whether a registry is one of those that InForce reads.
func (l Location) AppliesIn(m host.Machine, project string) bool {
	return slices.ContainsFunc(candidates(m, project), func(c candidate) bool { return c.Dir == l.Dir })
}

// InForce reads the registries that apply in a project, which may be "". trusted
// says whether the user trusts that project. With an error it still returns the
// registries that it could read, which a report may use and a gate may not.
// Having no registry at all is no error, unless $DOORMAN_REGISTRY_DIR names one.
func InForce(m host.Machine, project string, trusted bool) (Force, error) {
	return inForce(m, project, trusted, func(at Location) (*Registry, error) { return parseLists(at, at.read) })
}

// InForceFor is InForce for judging a few servers and no others. It gives the same
// rulings and errors, much sooner on a long list, but its entries' lines are not the files'.
func InForceFor(m host.Machine, project string, trusted bool, subjects []identity.Subject) (Force, error) {
	return inForce(m, project, trusted, func(at Location) (*Registry, error) {
		short := newShortlist(subjects, at)
		r, err := parseLists(at, func(name string) ([]byte, error) {
			text, err := at.read(name)
			return short.shorten(text), err
		})
		if _, damaged := errors.AsType[*FileError](err); damaged {
			return parseLists(at, at.read) // for the line
		}
		if err == nil {
			r.source = at.read
		}
		return r, err
	})
}

func inForce(m host.Machine, project string, trusted bool, load func(Location) (*Registry, error)) (Force, error) {
	var force Force
	var errs []error
	for _, c := range candidates(m, project) {
		if slices.ContainsFunc(force.Layers, func(l Layer) bool { return l.Dir == c.Dir }) {
			continue
		}
		r, err := load(c.Location)
		if err != nil {
			if c.scope == ScopeNamed || !errors.Is(err, ErrMissing) {
				errs = append(errs, err)
			}
			continue
		}
		layer := Layer{Registry: r, Scope: c.scope}
		switch {
		case c.scope != ScopeNamed && m.Getenv(DirVariable) != "":
			layer.Ignored = "$" + DirVariable + " names another registry"
		case c.scope == ScopeProject && !trusted:
			layer.Ignored = "the project is not trusted; `doorman trust` there changes that"
		}
		force.Layers = append(force.Layers, layer)
	}
	force.applyExclusive()
	return force, errors.Join(errs...)
}

// applyExclusive lets the first exclusive list, the team's before a project's, silence the others.
func (f Force) applyExclusive() {
	sole := slices.IndexFunc(f.Layers, func(l Layer) bool { return l.Ignored == "" && l.Scope != ScopeUser && l.Exclusive() })
	for i := range f.Layers {
		if sole >= 0 && i != sole && f.Layers[i].Ignored == "" {
			f.Layers[i].Ignored = fmt.Sprintf("the %s registry is exclusive", f.Layers[sole].Scope)
		}
	}
}

// Alone is the force of one registry by itself.
func (r *Registry) Alone() Force { return Force{[]Layer{{Registry: r, Scope: ScopeNamed}}} }

// Status is where a server stands.
type Status uint8

// The statuses. Of those that apply to a server, the last one here is its status.
const (
	// Unknown: no registry mentions it.
	Unknown Status = iota
	// OtherIdentity: its name is allowed, but for another server.
	OtherIdentity
	// UntrustedName: its name alone is allowed, and an untrusted project defines it.
	UntrustedName
	// UnapprovedVersion: only other versions of it are allowed.
	UnapprovedVersion
	// Expired: its allow has run out.
	Expired
	// Operator: a person allowed it.
	Operator
	// Graded: it was allowed on a grade.
	Graded
	// Denied: it, or something that runs with it, is denied.
	Denied
)

// Allowed reports whether a server of this status may be called.
func (s Status) Allowed() bool { return s == Operator || s == Graded }

// Trust is the status in the four words that reports use.
func (s Status) Trust() string {
	switch s {
	case Operator:
		return "operator"
	case Graded:
		return "graded"
	case Denied:
		return "denied"
	default:
		return "unknown"
	}
}

// Ruling is a status with the entry that decided it, which is zero for Unknown.
type Ruling struct {
	Status Status
	Entry  Entry
	// Layer holds the entry; Layer.Pinned(Entry) gives the pinned tools.
	Layer Layer
	// ApprovedTools are those of every entry that admits the server.
	ApprovedTools []string
}

// Judge says where a server stands. Deny beats allow.
func (f Force) Judge(s identity.Subject, now time.Time) Ruling {
	for _, layer := range f.Layers {
		if denial, ok := layer.blocking(s, now); ok {
			return Ruling{Status: Denied, Entry: denial, Layer: layer}
		}
	}
	var best Ruling
	for _, layer := range f.Layers {
		if layer.Ignored != "" {
			continue
		}
		for _, row := range layer.allow.near(s.Name, s.Identity) {
			status := row.admits(s, now)
			if status.Allowed() {
				best.ApprovedTools = append(best.ApprovedTools, row.ApprovedTools...)
			}
			// An alias without a pin must not undo the pin of another.
			pins := status.Allowed() && row.ToolsSHA256 != ""
			if pinned := best.Status.Allowed() && best.Entry.ToolsSHA256 != ""; pins && !pinned || pins == pinned && status > best.Status {
				best.Status, best.Entry, best.Layer = status, row.Entry, layer
			}
		}
	}
	return best
}

// usesOf returns all the code that runs with a server, itself first.
func usesOf(s identity.Subject) []identity.Use {
	return slices.Concat([]identity.Use{s.Use}, s.Also, s.Identity.Extras())
}

// blocking returns the denial that stops a server, a failure before any other.
func (r *Registry) blocking(s identity.Subject, now time.Time) (denial Entry, found bool) {
	uses := usesOf(s)
	ids := make([]identity.Identity, len(uses))
	for i, use := range uses {
		ids[i] = use.Identity
	}
	for _, e := range r.denialsNear(s.Name, ids...) {
		byName := e.Key == s.Name && (e.Identity.IsZero() || s.Identity.IsZero())
		if (byName || slices.ContainsFunc(uses, e.Blocks)) && !e.Lapsed(now) && (!found || e.Failed() && !denial.Failed()) {
			denial, found = e, true
		}
	}
	return denial, found
}

func (r *row) admits(s identity.Subject, now time.Time) Status {
	nameOnly := r.Identity.IsZero()
	switch {
	case r.effect != allows || r.Key != s.Name && !r.Identity.Matches(s.Identity):
		return Unknown
	case nameOnly && s.Untrusted:
		return UntrustedName
	case !nameOnly && !r.Identity.Matches(s.Identity):
		return OtherIdentity
	case len(r.Versions) > 0 && !slices.Contains(r.Versions, s.Version):
		return UnapprovedVersion
	case r.Expired(now):
		return Expired
	case r.Basis == BasisGraded:
		return Graded
	}
	return Operator
}
