package diffs

import (
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/standing"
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
func LocalServers(r *registry.Registry, servers []discovery.Server, now time.Time) []LocalServer {
	var local []LocalServer
	seen := map[identity.Identity]bool{}
	for _, s := range servers {
		isLocal := s.Identity.Kind() == identity.Package || s.Identity.Kind() == identity.Command
		if isLocal && s.Config != "" && !s.Disabled && !seen[s.Identity] && standing.InRegistry(r, s, now).Status != registry.Denied {
			seen[s.Identity] = true
			local = append(local, LocalServer{r.Slug(s.Identity), s.Name, r.Portable(s.Identity), s.Identity})
		}
	}
	return local
}
