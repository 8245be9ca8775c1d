package standing

import (
	"context"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// Nearby is the servers that a person may mean when they decide something in one registry.
type Nearby struct {
	Session Session
	// Groups are the configured servers, nearest first. The first group that knows a name decides it.
	Groups [][]discovery.Server
}

// Nearby gathers the servers for a decision in r. own are those of r's project and fleet, which are
// nearest. Then come those that apply in the session's folder, those of opened projects, and the rest of a scan.
func (s Session) Nearby(ctx context.Context, r *registry.Registry, own []discovery.Server) (Nearby, error) {
	m := s.Machine
	user := discovery.User(m).Servers
	var here, elsewhere []discovery.Server
	for _, server := range user {
		if server.AppliesIn(m.Cwd) {
			here = append(here, server)
		} else {
			elsewhere = append(elsewhere, server)
		}
	}
	if m.Project() != r.Project {
		project, err := s.projectInventory(ctx)
		if err != nil {
			return Nearby{}, err
		}
		here = append(here, project.Servers...)
	}
	// A mistake in doorman.toml, which other commands report, must not stand in the way of a denial.
	settings, _ := s.SettingsFiles().Load()
	scanned, err := discovery.Machine(ctx, m, discovery.Options{Scan: settings.Scan})
	if err != nil {
		return Nearby{}, err
	}
	return Nearby{s, [][]discovery.Server{
		withoutNamesakes(own, r, user),
		SeenFrom(m, r.Location, here),
		SeenFrom(m, r.Location, elsewhere),
		SeenFrom(m, r.Location, scanned.Servers),
	}}, nil
}

// withoutNamesakes drops the fleet's servers whose name means another server in the registry
// or on this machine. Otherwise another machine could choose what `allow NAME` allows.
func withoutNamesakes(own []discovery.Server, r *registry.Registry, user []discovery.Server) []discovery.Server {
	if !slices.ContainsFunc(own, discovery.Server.InFleet) {
		return own
	}
	means := map[string]identity.Identity{}
	for _, e := range slices.AppendSeq(slices.Collect(r.Denials()), r.Allows()) {
		means[e.Key] = e.Identity
	}
	for _, s := range slices.Concat(user, own) {
		if !s.InFleet() {
			means[s.Name] = s.Identity
		}
	}
	return filter(own, func(s discovery.Server) bool {
		id, taken := means[s.Name]
		return !s.InFleet() || !taken || id == s.Identity
	})
}

// Servers returns all the groups together, with each definition once.
func (n Nearby) Servers() []discovery.Server {
	type place struct {
		config, name string
		identity.Use
	}
	seen := map[place]bool{}
	return slices.DeleteFunc(slices.Concat(n.Groups...), func(s discovery.Server) bool {
		at := place{s.Config, s.Name, s.Use}
		isRepeat := seen[at] && !s.InFleet()
		seen[at] = true
		return isRepeat
	})
}

// resolve returns the servers that words are the identity or the name of, or nil. A name in another case comes last.
func (n Nearby) resolve(w words, r *registry.Registry) []Named {
	if !w.Identity.IsZero() {
		return []Named{typed(w, n.Servers())}
	}
	if named := n.nearest(w.mean); named != nil {
		return named
	}
	known, ok := r.Allowed(w.name)
	if !ok {
		known, ok = r.Denied(w.name)
	}
	if !known.Identity.IsZero() {
		return []Named{{Name: w.name, Identity: known.Identity, Versions: known.Versions}}
	}
	named := n.nearest(func(s discovery.Server) bool {
		return strings.EqualFold(s.Name, w.name) || strings.EqualFold(s.Alias, w.name)
	})
	// An entry that was once made for a package's name must not hide the package.
	if named == nil && ok && partsNamed(w.name, n.Servers(), partOf) == nil {
		return []Named{{Name: w.name}}
	}
	return named
}

// nearest returns the servers of the first group that has any that are wanted.
func (n Nearby) nearest(wanted func(discovery.Server) bool) []Named {
	for _, group := range n.Groups {
		if servers := filter(group, wanted); len(servers) > 0 {
			return byIdentity(servers)
		}
	}
	return nil
}

// byIdentity returns one Named for each identity among servers, in their order.
func byIdentity(servers []discovery.Server) []Named {
	var order []identity.Identity
	definitions := map[identity.Identity][]discovery.Server{}
	for _, s := range servers {
		if definitions[s.Identity] == nil {
			order = append(order, s.Identity)
		}
		definitions[s.Identity] = append(definitions[s.Identity], s)
	}
	var named []Named
	for _, id := range order {
		named = append(named, NamedBy(definitions[id]))
	}
	return named
}

// typed returns the server of an identity that a person typed. It takes its
// name from a config, at any version, unless that name also means another server.
func typed(w words, all []discovery.Server) Named {
	n := Named{Identity: w.Identity, Typed: true, URL: w.url}
	if w.Version != "" {
		n.Versions = []string{w.Version}
	}
	// A pattern is no one server's, unless its * stands for a token.
	n.Servers = filter(all, func(s discovery.Server) bool {
		return w.Identity.Matches(s.Identity) && w.Identity.Family() == s.Identity.Family()
	})
	shared := SharedNames(all)
	for _, s := range n.Servers {
		if n.Name == "" && !shared[s.Name] {
			n.Name = s.Name
		}
	}
	return n
}

// SharedNames returns the names that stand for more than one identity among servers.
func SharedNames(servers []discovery.Server) map[string]bool {
	means := map[string]identity.Identity{}
	shared := map[string]bool{}
	for _, s := range servers {
		if other, seen := means[s.Name]; seen && other != s.Identity {
			shared[s.Name] = true
		}
		means[s.Name] = s.Identity
	}
	return shared
}
