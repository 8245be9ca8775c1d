package standing

import (
	"cmp"
	"context"
	"slices"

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
// nearest. Then come those that apply in the session's folder, and then other projects'.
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
	return Nearby{s, [][]discovery.Server{
		withoutNamesakes(own, r, user),
		SeenFrom(m, r.Location, here),
		SeenFrom(m, r.Location, elsewhere),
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

// Servers returns all the groups together.
func (n Nearby) Servers() []discovery.Server { return slices.Concat(n.Groups...) }

// Resolve returns the servers that a person's words may mean, at least one.
func (n Nearby) Resolve(text string, r *registry.Registry) ([]Named, error) {
	w, err := n.Session.read(text, r.Location)
	if err != nil {
		return nil, err
	}
	return n.resolve(w, r), nil
}

// ToDeny is Resolve for a denial. It adds the server that the name is allowed for,
// if the configs now mean another by it.
func (n Nearby) ToDeny(text string, r *registry.Registry) ([]Named, error) {
	w, err := n.Session.read(text, r.Location)
	if err != nil {
		return nil, err
	}
	named := n.resolve(w, r)
	allow, _ := r.Allowed(w.name)
	isAllowed := func(server Named) bool { return server.Identity == allow.Identity }
	if w.name != "" && !allow.Identity.IsZero() && !slices.ContainsFunc(named, isAllowed) {
		named = slices.Insert(named, 0, Named{Name: w.name, Identity: allow.Identity})
	}
	return named, nil
}

// ToLift returns what keeps the server that a person's words mean off a registry's allowlist,
// once for each identity and source. The key of a denial comes before a name in a config.
func (n Nearby) ToLift(text string, r *registry.Registry) ([]registry.Entry, error) {
	w, err := n.Session.read(text, r.Location)
	if err != nil {
		return nil, err
	}
	named := n.resolve(w, r)
	key := cmp.Or(w.name, text)
	if keyed := r.Obstacles(key, identity.Identity{}); len(keyed) > 0 && !keyed[0].Identity.IsZero() {
		named = []Named{{Name: key, Identity: keyed[0].Identity}}
	}
	var denials []registry.Entry
	for _, server := range named {
		for _, denial := range r.Obstacles(server.Name, server.Identity) {
			same := func(e registry.Entry) bool {
				return e.Identity == denial.Identity && e.Failed() == denial.Failed() && e.Source == denial.Source && e.API == denial.API
			}
			if !slices.ContainsFunc(denials, same) {
				denials = append(denials, denial)
			}
		}
	}
	return denials, nil
}

func (n Nearby) resolve(w words, r *registry.Registry) []Named {
	if !w.Identity.IsZero() {
		return []Named{typed(w, n.Servers())}
	}
	for _, group := range n.Groups {
		if servers := filter(group, w.mean); len(servers) > 0 {
			return byIdentity(servers)
		}
	}
	known, ok := r.Allowed(w.name)
	if !ok {
		known, _ = r.Denied(w.name)
	}
	return []Named{{Name: w.name, Identity: known.Identity, Versions: known.Versions}}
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
	n.Servers = filter(all, func(s discovery.Server) bool { return w.Identity.Matches(s.Identity) })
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
