package standing

import (
	"errors"
	"fmt"
	"slices"

	"github.com/doorman/doorman/registry"
)

// Registries reads the registries in force in the session's project. Having none is
// no error, unless $DOORMAN_REGISTRY_DIR names one.
func (s Session) Registries() registry.Set {
	return s.load(s.Machine.Project(), registry.LoadLists)
}

// MachineRegistries reads the registries that are in force in every project.
func (s Session) MachineRegistries() registry.Set {
	return s.load("", registry.LoadLists)
}

// Locations returns where the registries in force would lie, whether or not they exist yet.
func (s Session) Locations() []registry.Location {
	var all []registry.Location
	for _, p := range s.places(s.Machine.Project()) {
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
}

// places returns each folder once. project may be "".
func (s Session) places(project string) []place {
	var places []place
	add := func(at registry.Location, scope registry.Scope) {
		if !slices.ContainsFunc(places, func(p place) bool { return p.Dir == at.Dir }) {
			places = append(places, place{at, scope})
		}
	}
	m := s.Machine
	if dir := m.Getenv(registry.DirVariable); dir != "" {
		add(registry.At(m, dir), registry.ScopeNamed)
	}
	add(registry.User(m), registry.ScopeUser)
	add(registry.Team(m), registry.ScopeTeam)
	if project != "" {
		if own := registry.OfProject(m, project); own.Exists() {
			add(own, registry.ScopeProject)
		}
	}
	return places
}

func (s Session) load(project string, read func(registry.Location) (*registry.Registry, error)) registry.Set {
	var layers []registry.Layer
	var errs []error
	for _, p := range s.places(project) {
		r, err := read(p.Location)
		switch {
		case err == nil:
			layers = append(layers, registry.Layer{Registry: r, Scope: p.scope, Ignored: s.whyIgnored(p.scope, project)})
		case p.scope == registry.ScopeNamed || !errors.Is(err, registry.ErrMissing):
			errs = append(errs, err)
		}
	}
	applyExclusive(layers)
	return registry.Set{Layers: layers, Err: errors.Join(errs...)}
}

// whyIgnored says why the allows of a scope do not count, or returns "".
func (s Session) whyIgnored(scope registry.Scope, project string) string {
	switch {
	case scope != registry.ScopeNamed && s.Machine.Getenv(registry.DirVariable) != "":
		return "$" + registry.DirVariable + " names another registry"
	case scope == registry.ScopeProject && !s.Trusts(project):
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
