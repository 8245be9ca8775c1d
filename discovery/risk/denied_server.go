package risk

import "github.com/doorman/doorman/registry"

var deniedServer = Rule{
	ID: "denied-server", Severity: High, server: findDeniedServer, unwaivable: true,
	Title: "A registry denies the server",
	Why:   "It is still configured, and a client without the gate will start it. This rule cannot be waived.",
	Fix:   "Remove the entry from the config.",
}

func findDeniedServer(s *server) []Finding {
	if s.standing.Status != registry.Denied || s.standing.HardFailed() {
		return nil
	}
	return []Finding{{Message: withReason("the registry denies this server", s.standing.Entry.Reason())}}
}

func withReason(message, reason string) string {
	if reason == "" {
		return message
	}
	return message + ": " + reason
}
