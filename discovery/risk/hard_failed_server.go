package risk

var hardFailedServer = Rule{
	ID: "hard-failed-server", Severity: Critical, server: findHardFailedServer, unwaivable: true,
	Title: "The server hard-failed an audit",
	Why:   "A source found it to be malicious or unsafe to connect to. This rule cannot be waived.",
	Fix:   "Remove the entry from the config, and revoke the credentials that it was given.",
}

func findHardFailedServer(s *server) []Finding {
	if !s.standing.HardFailed() {
		return nil
	}
	return []Finding{{Message: withReason("this server hard-failed an audit", string(s.standing.Entry.HardFail))}}
}
