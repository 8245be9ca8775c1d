package risk

import (
	"cmp"
	"fmt"

	"github.com/doorman/doorman/discovery/risk/catalog"
)

var shadowedServer = Rule{
	ID: "shadowed-server", Severity: High, across: findShadowedServers,
	Title: "A project gives the name of one of your servers to another",
	Why:   "In that project the client starts the project's server, and approvals that you gave to yours by name apply to it.",
	Fix:   "Check what the project's entry runs, then rename or remove it.",
}

func findShadowedServers(servers []*server) []acrossFinding {
	type key struct{ name, client string }
	usersOwn := map[key]*server{}
	for _, s := range servers {
		if s.Project == "" && s.Plugin == "" && s.identified() {
			usersOwn[key{s.Name, s.Client}] = s
		}
	}
	var found []acrossFinding
	for _, s := range servers {
		own := usersOwn[key{s.Name, s.Client}]
		if own != nil && s.shadows(own) {
			message := fmt.Sprintf("the project's entry takes the name of your %s in %s", own.Identity, s.machine.Tilde(own.Config))
			found = append(found, acrossFinding{of: s, Finding: Finding{Message: message}})
		}
	}
	return found
}

// shadows reports whether a project's server takes the place of the user's own of the same name.
func (s *server) shadows(namesake *server) bool {
	inProject := s.fromProject() && s.Project != ""
	usersOwn := namesake.Project == "" && namesake.Plugin == ""
	return inProject && usersOwn && s.Client == namesake.Client && !s.isSameServer(namesake)
}

// isSameServer reports whether s runs nothing but what the other's maker does: it is the other, or a well-known
// server's own address or package. Anything that s adds, such as another registry, makes it another server.
func (s *server) isSameServer(other *server) bool {
	if s.Identity == other.Identity {
		return true
	}
	isPlain := s.Identity == s.Identity.Base() && !s.Identity.HasToken()
	// Two paths on one host may be two tenants.
	if s.Identity.Host() != "" && s.Identity.Host() == other.Identity.Host() {
		return isPlain && s.Identity.Covers(other.Identity) && other.Identity.Covers(s.Identity)
	}
	return isPlain && s.wellKnown != nil && s.wellKnown == cmp.Or(other.wellKnown, catalog.FindCopy(other.Subject))
}
