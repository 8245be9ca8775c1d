package standing

import (
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// Named is the server that a person means to allow, deny or lift, with its definitions if it has any.
type Named struct {
	// Name is "" when only the identity is known, and Identity is zero when only the name is.
	Name     string
	Identity identity.Identity
	// Versions are the pinned versions that are meant; none means any.
	Versions []string
	// Typed is set when the person gave the identity, and so the version, themselves.
	Typed   bool
	URL     string
	Servers []discovery.Server
}

// NamedBy returns the server of some definitions that share an identity, under the first one's name.
// It is for the versions that they pin, or for any if one of them pins none.
func NamedBy(servers []discovery.Server) Named {
	n := Named{Name: servers[0].Name, Identity: servers[0].Identity, Servers: servers}
	for _, s := range servers {
		n.Versions = registry.Union(n.Versions, s.Version)
	}
	if slices.Contains(n.Versions, "") {
		n.Versions = nil
	}
	return n
}

func (n Named) String() string { return n.Identity.Labelled(n.Name) }

// Server returns a definition to judge: the first that was found, or else what the person typed.
func (n Named) Server() discovery.Server {
	if len(n.Servers) > 0 && !n.Typed {
		return n.Servers[0]
	}
	var s discovery.Server
	s.Name, s.Identity = n.Name, n.Identity
	if len(n.Versions) > 0 {
		s.Version = n.Versions[0]
	}
	return s
}
