package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/secrets"
)

var (
	commandNotAllowed = risk.Rule{
		ID: "command-not-allowed", Severity: risk.High,
		Title: "A server is started by a command that the policy does not list",
		Why:   "The list keeps configs to launchers whose arguments a reviewer can judge.",
		Fix:   "Use a listed command, or add this one to allowed_commands.",
	}
	domainNotAllowed = risk.Rule{
		ID: "domain-not-allowed", Severity: risk.High,
		Title: "A remote server is on a host that the policy does not list",
		Why:   "A remote server receives whatever the agent sends it.",
		Fix:   "Remove the server, or add its host to allowed_remote_domains.",
	}
	secretVariable = risk.Rule{
		ID: "secret-variable", Severity: risk.High,
		Title: "A variable that the policy calls secret holds more than a reference",
		Why:   "Text around or in place of a reference is committed with the config.",
		Fix:   "Write the whole value as ${NAME}, and set that variable outside the config.",
	}
	unreviewedServer = risk.Rule{
		ID: "unreviewed-server", Severity: risk.High,
		Title: "Nobody has reviewed a server",
		Why:   "An agent believes whatever its servers say.",
		Fix:   "Have it graded with `doorman poll`, or record a decision with `doorman allow --scope project`.",
	}
	unreadableConfig = risk.Rule{
		ID: "unreadable-config", Severity: risk.High,
		Title: "A config cannot be read",
		Why:   "Servers that cannot be read cannot be vetted, and a client may still start them.",
		Fix:   "Repair the file.",
	}
)

// Rules describes the findings that Vet adds to those of risk.Rules.
func Rules() []risk.Rule {
	return []risk.Rule{commandNotAllowed, domainNotAllowed, secretVariable, unreviewedServer, unreadableConfig}
}

// breach is one way in which a server breaks a rule.
type breach struct {
	line int
	// about tells it from the server's other breaches of that rule.
	about, message string
}

// spare returns the command of a remote entry, or the url of a local one. Another client may prefer it.
func spare(s discovery.Server, key string) discovery.Value {
	for _, p := range s.Definition.Other {
		if p.Name == key {
			return p.Value
		}
	}
	return discovery.Value{}
}

// commandBreaches compares exactly, since ./npx is not npx.
func commandBreaches(s discovery.Server, allowed []string) []breach {
	command, shown := spare(s, "command"), "beside its address"
	if len(s.CommandLine) > 0 {
		command, shown = s.Definition.Command, s.CommandLine[0]
	}
	if allowed == nil || command.IsZero() || slices.Contains(allowed, command.Reveal()) {
		return nil
	}
	return []breach{{cmp.Or(command.Line, s.Line), shown, "the command " + shown + " is not in allowed_commands"}}
}

func domainBreaches(s discovery.Server, allowed []string) []breach {
	var found []breach
	for _, host := range Hosts(s) {
		if allowed == nil || slices.ContainsFunc(allowed, func(domain string) bool { return host != "" && covers(domain, host) }) {
			continue
		}
		message := "the host " + host + " is not in allowed_remote_domains"
		if host == "" {
			message = "its address names no fixed host, so it cannot be held to allowed_remote_domains"
		}
		found = append(found, breach{cmp.Or(s.Definition.URL.Line, s.Line), host, message})
	}
	return found
}

// Hosts returns the hosts that a server is reached at, behind a bridge too, with "" for one that a variable chooses.
func Hosts(s discovery.Server) []string {
	var hosts []string
	for _, address := range []discovery.Value{s.Definition.URL, s.Definition.Target, spare(s, "url")} {
		if address.IsZero() {
			continue
		}
		id, _ := launch.Address(address.Reveal())
		if id.IsZero() || secrets.Reference(id.Host()) {
			hosts = append(hosts, "")
		} else {
			hosts = append(hosts, id.Host())
		}
	}
	return slices.Compact(hosts)
}

func covers(domain, host string) bool {
	domain = strings.ToLower(strings.Trim(domain, "[]"))
	if parent, ok := strings.CutPrefix(domain, "*."); ok {
		return strings.HasSuffix(host, "."+parent)
	}
	return host == domain
}

// onlyReferences leaves out ${NAME:-default}, whose default is literal.
var onlyReferences = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\$\{\w+(:\w[\w.-]*|:-)?\})*$`) })

func variableBreaches(s discovery.Server, secret func(string) bool, known []risk.Finding) []breach {
	if secret == nil {
		return nil
	}
	var found []breach
	for _, v := range s.Definition.Env {
		if !secret(v.Name) || onlyReferences().MatchString(v.Value.Reveal()) {
			continue
		}
		place := "env " + secrets.Redact(v.Name)
		reported := func(f risk.Finding) bool {
			return f.Rule == "literal-secret" && strings.HasPrefix(f.Message, place+" ")
		}
		if !slices.ContainsFunc(known, reported) {
			found = append(found, breach{cmp.Or(v.Value.Line, s.Line), place, place + " is named like a secret, and holds literal text"})
		}
	}
	return found
}
