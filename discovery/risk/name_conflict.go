package risk

import (
	"fmt"
	"slices"
)

var nameConflict = Rule{
	ID: "name-conflict", Severity: Low, across: findNameConflicts,
	Title: "One name stands for two servers",
	Why: "Approvals and habits go by name, so trust in one passes to the other. " +
		"Two projects that each have their own meaning for a name are not reported.",
	Fix: "Rename one of them, or point both at the same server.",
}

func findNameConflicts(servers []*server) []acrossFinding {
	type scope struct{ name, project string }
	// Two different servers are kept for each scope, since any server differs from one of them.
	kept := map[scope][]*server{}
	for _, s := range servers {
		key := scope{name: s.Name, project: s.Project}
		if s.identified() && addsToPair(kept[key], s) {
			kept[key] = append(kept[key], s)
		}
	}
	var found []acrossFinding
	for _, s := range servers {
		if !s.identified() {
			continue
		}
		namesakes := kept[scope{name: s.Name, project: s.Project}]
		if s.Project != "" {
			namesakes = append(slices.Clip(namesakes), kept[scope{name: s.Name}]...)
		}
		for _, other := range namesakes {
			if other.Identity != s.Identity && !s.shadows(other) {
				message := fmt.Sprintf("the same name means %s in %s", other.Identity, s.machine.Tilde(other.Config))
				found = append(found, acrossFinding{of: s, Finding: Finding{Message: message}})
				break
			}
		}
	}
	return found
}
