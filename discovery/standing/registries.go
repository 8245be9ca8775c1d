package standing

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/doorman/doorman/registry"
)

// Registries reads the registries in force in the session's project. Having none is
// no error, unless $DOORMAN_REGISTRY_DIR names one.
func (s Session) Registries() registry.Set {
	return s.load(s.projects(), registry.LoadLists)
}

// MachineRegistries reads the registries that are in force in every project.
func (s Session) MachineRegistries() registry.Set {
	return s.load(projects{}, registry.LoadLists)
}

// Locations returns where the registries in force would lie, whether or not they exist yet.
func (s Session) Locations() []registry.Location {
	var all []registry.Location
	for _, p := range s.places(s.projects()) {
		all = append(all, p.Location)
	}
	return all
}

// InForce reports whether a registry is one of the session's.
func (s Session) InForce(at registry.Location) bool {
	return slices.ContainsFunc(s.Locations(), func(other registry.Location) bool { return other.Dir == at.Dir })
}

// Others reads the registries in force but one, with their ledgers. Their denials bind a change to that one.
func (s Session) Others(but registry.Location) ([]*registry.Registry, error) {
	var others []*registry.Registry
	for _, at := range s.Locations() {
		if at.Dir == but.Dir {
			continue
		}
		r, err := registry.Load(at)
		if errors.Is(err, registry.ErrMissing) {
			continue
		}
		if err != nil {
			return nil, err
		}
		others = append(others, r)
	}
	return others, nil
}

// A place is where a registry in force lies, and whose it is.
type place struct {
	registry.Location
	scope registry.Scope
	// outer is set for a project's that is not the session's own.
	outer bool
}

// places returns each folder once.
func (s Session) places(in projects) []place {
	var places []place
	add := func(next place) {
		if !slices.ContainsFunc(places, func(p place) bool { return p.Dir == next.Dir }) {
			places = append(places, next)
		}
	}
	m := s.Machine
	if dir := m.Getenv(registry.DirVariable); dir != "" {
		add(place{Location: registry.At(m, dir), scope: registry.ScopeNamed})
	}
	add(place{Location: registry.User(m), scope: registry.ScopeUser})
	add(place{Location: registry.Team(m), scope: registry.ScopeTeam})
	for _, project := range in.folders() {
		add(place{Location: registry.OfProject(m, project), scope: registry.ScopeProject, outer: project != in.own})
	}
	return places
}

func (s Session) load(in projects, read func(registry.Location) (*registry.Registry, error)) registry.Set {
	var layers []registry.Layer
	var errs []error
	for _, p := range s.places(in) {
		r, err := read(p.Location)
		if err == nil {
			layers = append(layers, registry.Layer{Registry: r, Scope: p.scope, Ignored: s.whyIgnored(p, in.own)})
		} else {
			errs = append(errs, s.fault(p, err))
		}
	}
	applyExclusive(layers)
	return registry.Set{Layers: layers, Err: errors.Join(errs...)}
}

// fault returns the error to report for a registry that did not load, or nil if it need not exist.
func (s Session) fault(p place, err error) error {
	if p.scope == registry.ScopeTeam {
		err = cmp.Or(registry.CheckTeam(s.Machine, p.Location), err)
	}
	if p.scope != registry.ScopeNamed && errors.Is(err, registry.ErrMissing) {
		return nil
	}
	return err
}

// whyIgnored says why the allows of a registry do not count, or returns "".
func (s Session) whyIgnored(p place, project string) string {
	switch {
	case p.scope != registry.ScopeNamed && s.Machine.Getenv(registry.DirVariable) != "":
		return "$" + registry.DirVariable + " names another registry"
	case p.outer:
		return "this folder is in a project or worktree of its own"
	case p.scope == registry.ScopeProject && !s.Trusts(project):
		return "the project is not trusted; `doorman trust` there changes that"
	}
	return ""
}

// applyExclusive lets the first exclusive list, the team's before a project's, switch off the others' allows.
func applyExclusive(layers []registry.Layer) {
	exclusive := slices.IndexFunc(layers, func(l registry.Layer) bool {
		return l.Ignored == "" && l.Scope != registry.ScopeUser && l.Exclusive()
	})
	if exclusive < 0 {
		return
	}
	for i := range layers {
		if i != exclusive && layers[i].Ignored == "" {
			layers[i].Ignored = fmt.Sprintf("the %s registry is exclusive", layers[exclusive].Scope)
		}
	}
}
