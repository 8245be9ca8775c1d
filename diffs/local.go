package diffs

import (
	"time"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// LocalServer is a server that has to be launched to be graded.
type LocalServer struct {
	Key      string            `json:"key"`
	Name     string            `json:"name"`
	Identity identity.Identity `json:"identity"`
	// Resolved is Identity as this machine spells it.
	Resolved identity.Identity `json:"-"`
}

// LocalServers returns the configured ones, but not those that are denied: nothing should run them.
func LocalServers(r *registry.Registry, sightings []Sighting, now time.Time) []LocalServer {
	var servers []LocalServer
	seen := map[identity.Identity]bool{}
	for _, s := range sightings {
		local := s.Identity.Kind() == identity.Package || s.Identity.Kind() == identity.Command
		if local && s.Config != "" && !s.Disabled && !seen[s.Identity] && r.Alone().Judge(s.Subject, now).Status != registry.Denied {
			seen[s.Identity] = true
			servers = append(servers, LocalServer{r.Slug(s.Identity), s.Name, r.Portable(s.Identity), s.Identity})
		}
	}
	return servers
}
