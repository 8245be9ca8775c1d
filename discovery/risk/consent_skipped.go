package risk

import (
	"github.com/doorman/doorman/discovery"
)

var consentSkipped = Rule{
	ID: "consent-skipped", Severity: High, config: findConsentSkipped,
	Title: "A client setting skips consent",
	Why:   "Servers start, or tools run, without anyone being asked. Medium when the setting is about one server.",
	Fix:   "Remove the setting, and approve servers and tools by name.",
}

func findConsentSkipped(c discovery.Config) []Finding {
	var found []Finding
	for _, setting := range c.SkipsConsent {
		f := Finding{Line: setting.Line, Server: setting.Server, About: setting.Key, Message: setting.Key + " " + setting.Effect}
		if setting.Server != "" {
			f.Severity = Medium
		}
		found = append(found, f)
	}
	return found
}
