package diffs

import (
	"fmt"
	"slices"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// Named is a server that a person named on the command line.
type Named struct {
	// Name is "" when only the identity is known, and Identity is zero when only the name is.
	Name     string
	Identity identity.Identity
	// Versions are the pinned versions that are meant; none means any.
	Versions []string
	// Typed is set when the person gave the identity, and so the version, themselves.
	Typed     bool
	URL       string
	Sightings []Sighting
}

func (n Named) String() string {
	if n.Name == "" || n.Identity.IsZero() {
		return n.Name + n.Identity.String()
	}
	return n.Name + " (" + n.Identity.String() + ")"
}

// Subject is the server as the gate would meet it.
func (n Named) Subject() identity.Subject {
	if len(n.Sightings) > 0 && !n.Typed {
		return n.Sightings[0].Subject
	}
	s := identity.Subject{Name: n.Name, Use: identity.Use{Identity: n.Identity}}
	if len(n.Versions) > 0 {
		s.Version = n.Versions[0]
	}
	return s
}

// Resolve returns the servers that a name, URL or purl may mean, at least one.
// The sightings are in groups, nearest first; the first group that knows a name decides it.
func Resolve(argument string, r *registry.Registry, groups ...[]Sighting) ([]Named, error) {
	if identity.Spelt(argument) {
		n, err := resolveIdentity(argument, r, slices.Concat(groups...))
		return []Named{n}, err
	}
	for _, sightings := range groups {
		var all []Named
		for _, s := range sightings {
			if s.Name != argument {
				continue
			}
			i := slices.IndexFunc(all, func(n Named) bool { return n.Identity == s.Identity })
			if i < 0 {
				i, all = len(all), append(all, Named{Name: argument, Identity: s.Identity})
			}
			all[i].Sightings, all[i].Versions = append(all[i].Sightings, s), registry.Union(all[i].Versions, s.Version)
		}
		for i := range all {
			if slices.Contains(all[i].Versions, "") {
				all[i].Versions = nil
			}
		}
		if len(all) > 0 {
			return all, nil
		}
	}
	known, ok := r.Allowed(argument)
	if !ok {
		known, _ = r.Denied(argument)
	}
	return []Named{{Name: argument, Identity: known.Identity, Versions: known.Versions}}, nil
}

func resolveIdentity(argument string, r *registry.Registry, sightings []Sighting) (Named, error) {
	id, err := identity.Parse(argument)
	if err != nil {
		return Named{}, fmt.Errorf("cannot tell which server that is: %w", err)
	}
	n := Named{Identity: r.Resolve(id), Typed: true}
	if _, version, err := identity.ParsePurl(argument); err == nil && version != "" {
		n.Versions = []string{version}
	}
	n.URL, _ = identity.Spelling(argument)
	usage := newUsage(sightings)
	for _, s := range usage.of(n.Identity) {
		if n.Sightings = append(n.Sightings, *s); n.Name == "" && !usage.shared[s.Name] {
			n.Name = s.Name
		}
	}
	return n, nil
}

// Standing returns what keeps the server that an argument names off a registry's
// allowlist, once for each identity and source. A denial's own key comes first.
func Standing(argument string, r *registry.Registry, groups ...[]Sighting) ([]registry.Entry, error) {
	named, err := Resolve(argument, r, groups...)
	if err != nil {
		return nil, err
	}
	if keyed := r.Standing(argument, identity.Identity{}); len(keyed) > 0 && !keyed[0].Identity.IsZero() {
		named = []Named{{Name: argument, Identity: keyed[0].Identity}}
	}
	var standing []registry.Entry
	for _, n := range named {
		for _, denial := range r.Standing(n.Name, n.Identity) {
			same := func(e registry.Entry) bool {
				return e.Identity == denial.Identity && e.Failed() == denial.Failed() && e.Source == denial.Source && e.API == denial.API
			}
			if !slices.ContainsFunc(standing, same) {
				standing = append(standing, denial)
			}
		}
	}
	return standing, nil
}
