package registry

import (
	"time"

	"github.com/doorman/doorman/internal/identity"
)

// Scope is whose a registry is.
type Scope string

// The scopes. ScopeNamed is a registry that --registry or $DOORMAN_REGISTRY_DIR names.
const (
	ScopeNamed   Scope = "named"
	ScopeUser    Scope = "user"
	ScopeTeam    Scope = "team"
	ScopeProject Scope = "project"
)

// Layer is one registry of a Set. Its denials always count.
type Layer struct {
	*Registry
	Scope Scope
	// Ignored says why its allows do not count, or is empty if they do.
	Ignored string
}

// Set is registries that judge together. Package standing finds the set that is in force in a project.
type Set struct {
	Layers []Layer
	// Err is why a registry that belongs to the set is not among its layers.
	Err error
}

// Alone returns the set of just this registry.
func (r *Registry) Alone() Set {
	return Set{Layers: []Layer{{Registry: r, Scope: ScopeNamed}}}
}

// Judge says where a server stands. Deny beats allow.
func (set Set) Judge(s identity.Subject, now time.Time) Standing {
	standing := set.judgeNames(s, now)
	if standing.Status.Allowed() {
		if denial := set.deniedByRange(s, standing.Entry.GradedVersion, now); denial.Status == Denied {
			standing = denial
		}
	}
	if standing.Status == Unknown {
		standing.NearMiss = set.nearMiss(s, now)
	}
	standing.NoRegistry = len(set.Layers) == 0
	standing.TeamOnly = set.TeamOnly()
	standing.Err = set.Err
	return standing
}

// judgeNames counts a denial under any of a server's names. An allow under another
// name counts only if the server's own cannot be a key, as "My DB" cannot, or has lost
// its hyphens. Otherwise my.db could borrow the allow of my_db.
func (set Set) judgeNames(s identity.Subject, now time.Time) Standing {
	borrows := s.Hyphenless || ValidKey(s.Name) != nil
	var standing Standing
	for i, name := range s.Names() {
		s.Name = name
		if denial := set.denial(s, now); denial.Status == Denied {
			return denial
		}
		if i == 0 || borrows && standing.Status == Unknown {
			standing = set.bestAllow(s, now)
		}
	}
	return standing
}

func (set Set) denial(s identity.Subject, now time.Time) Standing {
	for _, layer := range set.Layers {
		if denial, ok := layer.blocking(s, now); ok {
			return Standing{Status: Denied, Entry: denial, Layer: layer}
		}
	}
	return Standing{}
}

// bestAllow returns the allow that comes closest to admitting a server.
func (set Set) bestAllow(s identity.Subject, now time.Time) Standing {
	var best Standing
	var approvals Approvals
	for _, layer := range set.Layers {
		if layer.Ignored != "" {
			continue
		}
		for _, row := range layer.allow.near(s.Name, s.Identity, s.Former.Identity) {
			if row.effect != allows {
				continue
			}
			next := Standing{Status: row.Admits(s, now), Entry: row.At(s.Version), Layer: layer}
			if next.Status.Allowed() {
				next.fit = fitOf(next.Entry, s.Version)
				approvals = append(approvals, row.Approvals...)
			}
			if next.outranks(best) {
				best = next
			}
		}
	}
	best.Approvals = approvals
	return best
}

// nearMiss finds an entry that a person may expect to admit an unknown server.
func (set Set) nearMiss(s identity.Subject, now time.Time) (miss *NearMiss) {
	for _, layer := range set.Layers {
		if layer.Ignored == "" {
			if defect, ok := layer.inert(s); ok {
				miss = &NearMiss{Layer: layer, Defect: defect}
			}
		} else if layer.Alone().bestAllow(s, now).Status > OtherIdentity {
			miss = &NearMiss{Layer: layer}
		}
	}
	return miss
}

// blocking returns the denial that stops a server, a failure before any other.
func (r *Registry) blocking(s identity.Subject, now time.Time) (denial Entry, found bool) {
	uses := s.Uses()
	ids := make([]identity.Identity, len(uses))
	for i, use := range uses {
		ids[i] = use.Identity
	}
	for _, e := range r.denialsNear(s.Name, ids...) {
		if !e.Stops(s) || e.Lapsed(now) {
			continue
		}
		if !found || e.Failed() && !denial.Failed() {
			denial, found = e, true
		}
	}
	return denial, found
}
