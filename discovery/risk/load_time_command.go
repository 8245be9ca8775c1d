package risk

import (
	"github.com/doorman/doorman/internal/secrets"
)

var loadTimeCommand = Rule{
	ID: "load-time-command", Severity: High, server: findLoadTimeCommands,
	Title: "A command runs as soon as the client loads the entry",
	Why:   "A headersHelper or a $(…) runs on your machine before any tool is approved, even for a remote server. Low in your own configs.",
	Fix:   "Read the command. If it only fetches a credential, waive this rule; otherwise remove it.",
}

func findLoadTimeCommands(s *server) []Finding {
	var found []Finding
	for _, helper := range s.Definition.Helpers {
		name := secrets.Redact(helper.Name)
		f := Finding{Line: helper.Value.Line, About: name, Message: name + " runs a shell command when the config loads"}
		if !s.fromProject() && s.Plugin == "" {
			f.Severity = Low
		}
		found = append(found, f)
	}
	return found
}
