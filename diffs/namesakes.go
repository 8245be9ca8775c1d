package diffs

import (
	"slices"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// InFleet reports whether a sighting comes from other machines' inventories.
func (s Sighting) InFleet() bool { return len(s.Machines) > 0 }

// WithoutNamesakes drops the fleet's sightings that go by a name which means another server in
// the registry or on this machine: another machine must not choose what `allow NAME` allows.
func WithoutNamesakes(sightings []Sighting, r *registry.Registry, user []Sighting) []Sighting {
	means := map[string]identity.Identity{}
	for _, e := range slices.AppendSeq(slices.Collect(r.Denials()), r.Allows()) {
		means[e.Key] = e.Identity
	}
	for _, s := range slices.Concat(user, sightings) {
		if !s.InFleet() {
			means[s.Name] = s.Identity
		}
	}
	return slices.DeleteFunc(sightings, func(s Sighting) bool {
		id, taken := means[s.Name]
		return s.InFleet() && taken && id != s.Identity
	})
}
