package risk

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
)

// LiteralSecret is exported because a policy decides whether it fails a check.
var LiteralSecret = Rule{
	ID: "literal-secret", Severity: High, server: findLiteralSecrets, config: findSecretsInIgnoredEntries, evenIfDisabled: true,
	Title: "A credential is written out in a config",
	Why: "Configs get committed, synced, pasted into chats and read by agents. " +
		"Critical when the file is tracked by git or readable by other users. Entries that the client ignores count too, " +
		"and so does a token in the host or path of a server's URL.",
	Fix: "Keep the value in the environment or a secret store, and refer to it from the config.",
}

func findLiteralSecrets(s *server) []Finding {
	var found []Finding
	report := func(secret secrets.Secret, place string, value discovery.Value) {
		found = append(found, s.secretFinding(secret, place, value))
	}
	d := s.Definition
	for _, group := range []struct {
		place string
		pairs []discovery.Pair
		holds func(name, value string) (secrets.Secret, bool)
	}{
		{place: "env ", pairs: d.Env, holds: secrets.InValue},
		{place: "header ", pairs: d.Headers, holds: secrets.InHeader},
		{pairs: d.Helpers, holds: inSetting},
		{pairs: d.Other, holds: inSetting},
	} {
		for _, p := range group.pairs {
			// People also paste the whole of NAME=value, or of a header's line, as the name.
			if secret, ok := secrets.InValue("", p.Name); ok {
				report(secret, "a name", p.Value)
			} else if secret, ok := group.holds(p.Name, p.Value.Reveal()); ok {
				secret.Name = p.Name
				report(secret, group.place+p.Name, p.Value)
			}
		}
	}
	// People paste the token itself where a variable's name belongs.
	for _, p := range d.Forwarded {
		if name := p.Value.Reveal(); !isUpperCase(name) && secrets.TokenLike(name) {
			report(secrets.Secret{Kind: "credential"}, "the place of a variable's name", p.Value)
		}
	}
	if secret, ok := secrets.InURL(d.URL.Reveal()); ok {
		report(secret, "the URL", d.URL)
	}
	if secret, ok := secrets.InValue("", d.Command.Reveal()); ok {
		report(secret, "the command", d.Command)
	}
	targetReported := false
	for i, secret := range secrets.InArguments(discovery.Reveal(d.Args)) {
		place := fmt.Sprintf("argument %d", i+1)
		if secret.Name != "" {
			place = "argument " + secret.Name
		}
		report(secret, place, d.Args[i])
		targetReported = targetReported || strings.Contains(d.Args[i].Reveal(), d.Target.Reveal())
	}
	// A bridge's target is among the arguments, but only here is it known to be a server's address.
	if !targetReported && !d.Command.IsZero() {
		if secret, ok := secrets.InURL(d.Target.Reveal()); ok {
			report(secret, "the URL", d.Target)
		}
	}
	return found
}

func findSecretsInIgnoredEntries(c discovery.Config) []Finding {
	unused := "the client ignores this entry"
	if c.Stray {
		unused = "no client is known to load this file"
	}
	var found []Finding
	for _, entry := range c.Dormant {
		def := discovery.Server{Subject: identity.Subject{Name: entry.Name}, Client: c.Client, Definition: entry.Definition}
		own := findLiteralSecrets(&server{Server: &def, file: &c})
		for _, f := range own[:min(len(own), maxPerRule)] {
			f.Server = entry.Name
			f.Message = unused + ", but " + f.Message
			found = append(found, f)
		}
	}
	return found
}

func inSetting(key, value string) (secrets.Secret, bool) {
	// Of a dotted key, only the last part names the value.
	name := key[strings.LastIndexByte(key, '.')+1:]
	// In a note for people, "token: from the dashboard" is prose.
	if oneOf(strings.Trim(name, "_$/"), "description", "comment", "note", "notes", "title", "instructions", "") {
		match, ok := secrets.First(value)
		return secrets.Secret{Kind: match.Kind}, ok
	}
	return secrets.InValue(name, value)
}

func (s *server) secretFinding(secret secrets.Secret, place string, value discovery.Value) Finding {
	place = secrets.Redact(place)
	f := Finding{Line: value.Line, About: place, Message: fmt.Sprintf("%s holds a literal %s", place, secret.Kind)}
	f.Secret = secretID(secret, place, value)
	_, f.isVendorToken = secrets.First(value.Reveal())
	f.Fix = referenceAdvice(s.Client, cmp.Or(suggestedVariable(s.Name, secret), "MCP_TOKEN"))
	switch {
	case s.file.Tracked:
		f.Severity = Critical
		f.Message += ", and git tracks the file"
		f.Fix = "Revoke it, since the history keeps it. " + f.Fix
	case s.file.ReadableByOthers:
		f.Severity = Critical
		f.Message += ", and other users can read the file"
		f.Fix += " Until then, run chmod 600 on the file."
	}
	return f
}

// secretID changes with a secret's place, its kind and its random parts.
// The rest of the value stays out, since a password could be guessed from the id.
func secretID(secret secrets.Secret, place string, value discovery.Value) string {
	parts := append([]string{place, secret.Kind}, secrets.Unguessable(value.Reveal())...)
	return Fingerprint(parts...)[:config.SecretIDLength]
}

// suggestedVariable names the variable to move a secret to.
func suggestedVariable(server string, secret secrets.Secret) string {
	name := secret.Name
	if name != "" && isUpperCase(name) && isVariableName(name) && !strings.Contains(name, "-") {
		return name
	}
	words := nameWords(server)
	if len(words) == 0 {
		return ""
	}
	suffix := "_TOKEN"
	if secret.Kind == "password" {
		suffix = "_PASSWORD"
	}
	lastWords := words[max(len(words)-3, 0):]
	return strings.ToUpper(strings.Join(lastWords, "_")) + suffix
}

// referenceAdvice spells a reference as the client does: any other spelling would be sent as it is.
func referenceAdvice(client, variable string) string {
	form := "${%s}"
	switch client {
	case "codex":
		return "Export it as " + variable + " and name that in env_vars or bearer_token_env_var."
	case "goose":
		return "Store it with `goose configure` and list " + variable + " in env_keys."
	case "claude-desktop", "zed":
		return "Start the server through a secret store's runner, such as `op run --`, so that the file holds no value."
	case "cursor", "vscode", "windsurf", "amazon-q", "cline", "roo":
		form = "${env:%s}"
	case "opencode", "kilo":
		form = "{env:%s}"
	case "continue":
		return "Move it to ~/.continue/.env and write ${{ secrets." + variable + " }} instead."
	}
	return "Move it to the environment and write " + fmt.Sprintf(form, variable) + " instead."
}
