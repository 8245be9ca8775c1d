package risk

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/secrets"
)

var tlsDisabled = Rule{
	ID: "tls-disabled", Severity: High, server: findTLSDisabled,
	Title: "Certificate checks are switched off",
	Why:   "Anyone on the path can then pose as the host.",
	Fix:   "Remove the setting. For a private authority, name its certificate in NODE_EXTRA_CA_CERTS or SSL_CERT_FILE.",
}

func findTLSDisabled(s *server) []Finding {
	var found []Finding
	check := func(name, value string, line int) {
		if isVariableName(strings.ReplaceAll(name, ".", "")) && disablesTLS(name, value) {
			found = append(found, Finding{Line: line, About: name, Message: secrets.Redact(name) + " switches certificate checks off"})
		}
	}
	for _, p := range slices.Concat(s.Definition.Env, s.Definition.Other) {
		check(p.Name, p.Value.Reveal(), p.Value.Line)
	}
	for _, c := range s.commands {
		for i, arg := range c.args {
			if name, value, ok := c.settingAt(i); ok {
				check(name, value, arg.Line)
			}
		}
		// Assignments in a script come before any command.
		if script, ok := c.script(); ok {
			for word := range strings.FieldsSeq(script.Reveal()) {
				if name, value, assigned := strings.Cut(word, "="); assigned {
					check(name, strings.Trim(value, `"';`), script.Line)
				}
			}
		}
	}
	return found
}

// settingAt reads an argument as a name and a value. A flag by itself is "true".
func (c command) settingAt(i int) (name, value string, ok bool) {
	name, value, assigned := strings.Cut(c.args[i].Reveal(), "=")
	switch {
	case c.program == "curl" && name == "-k":
		return "--insecure", "true", true
	case assigned:
		return name, value, true
	case !strings.HasPrefix(name, "-"):
		return "", "", false
	case i+1 < len(c.args) && isFalse(c.args[i+1].Reveal()):
		return name, "false", true
	}
	return name, "true", true
}

// disablesTLS reads the many spellings of "verify = false" and "insecure = true".
func disablesTLS(name, value string) bool {
	off := isFalse(value)
	if !off && !oneOf(strings.ToLower(value), "1", "true", "yes", "on") {
		return false
	}
	name = strings.Join(nameWords(name), "")
	aboutTLS := containsAny(name, "ssl", "tls", "cert", "https")
	checks := containsAny(name, "verif", "strict", "check", "validat")
	negated := containsAny(name, "skip", "noverif", "nossl", "notls", "nocheck", "nostrict", "disable", "ignore")
	insecure := strings.HasSuffix(name, "insecure") ||
		containsAny(name, "insecureskip", "allowinsecurehost", "trustedhost", "trustservercertificate", "allowinvalidcert")
	skipsChecks := aboutTLS && negated && (checks || strings.Contains(name, "error"))
	switch {
	case insecure, skipsChecks:
		return !off
	case strings.HasSuffix(name, "rejectunauthorized"), aboutTLS && checks:
		return off
	}
	return false
}

func isFalse(value string) bool { return oneOf(strings.ToLower(value), "0", "false", "no", "off") }
