package risk

import (
	"strings"
)

var plaintextTransport = Rule{
	ID: "plaintext-transport", Severity: High, server: findPlaintextTransport,
	Title: "Traffic leaves the machine unencrypted",
	Why: "Anyone on the path can read credentials and rewrite what the agent is told. " +
		"Medium on a private network when no credential is sent.",
	Fix: "Use the server's https:// or wss:// address, or reach it through a tunnel on localhost.",
}

func findPlaintextTransport(s *server) []Finding {
	host := s.Identity.Host()
	// A variable may well stand for localhost, and the two names are this machine as a container sees it.
	mayBeLocal := strings.ContainsAny(host, "${") || oneOf(host, "host.docker.internal", "host.containers.internal")
	if !s.Identity.Plaintext() || mayBeLocal {
		return nil
	}
	f := Finding{Line: s.addressLine(), Message: "traffic to " + host + " is not encrypted"}
	if len(s.reach.Credentials) > 0 {
		f.Message = "credentials and traffic go to " + host + " unencrypted"
	} else if s.Identity.Private() {
		f.Severity = Medium
	}
	return []Finding{f}
}
