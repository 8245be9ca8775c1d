package risk

import (
	"fmt"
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
	return inProject && usersOwn && s.Client == namesake.Client && s.Identity != namesake.Identity
}
