package risk

import (
	"path/filepath"
)

var broadFilesystem = Rule{
	ID: "broad-filesystem", Severity: High, server: findBroadFilesystem,
	Title: "A filesystem server is rooted at / or the home folder",
	Why:   "The agent can read your SSH keys and cloud credentials, and rewrite your shell profile and its own config.",
	Fix:   "List only the project folders that the agent works in.",
}

func findBroadFilesystem(s *server) []Finding {
	var found []Finding
	for _, root := range s.reach.Roots {
		if root.mounted { // host-mount reports these
			continue
		}
		if b := s.breadthOf(filepath.ToSlash(root.Dir)); b != narrow {
			found = append(found, Finding{Line: root.line, About: b.String(), Message: "the server is given " + b.String()})
		}
	}
	return found
}
