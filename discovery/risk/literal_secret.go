package risk

import (
	"fmt"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/config"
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
	for _, l := range Literals(s.Definition) {
		found = append(found, secretFinding(s.file, l, secretAdvice(s.Server, l)))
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
		literals := Literals(entry.Definition)
		for _, l := range literals[:min(len(literals), maxPerRule)] {
			f := secretFinding(&c, l, "Take it out, or delete the entry.")
			f.Server = entry.Name
			f.Message = unused + ", but " + f.Message
			found = append(found, f)
		}
	}
	return found
}

func secretFinding(file *discovery.Config, l Literal, fix string) Finding {
	f := Finding{Line: l.Value.Line, About: l.Place, Message: fmt.Sprintf("%s holds a literal %s", l.Place, l.Kind), Fix: fix}
	f.Secret = l.id()
	_, f.isVendorToken = secrets.First(l.Value.Reveal())
	switch {
	case file.Tracked:
		f.Severity = Critical
		f.Message += ", and git tracks the file"
		f.Fix = "Revoke it, since the history keeps it. " + f.Fix
	case file.ReadableByOthers:
		f.Severity = Critical
		f.Message += ", and other users can read the file"
		f.Fix += " Until then, run chmod 600 on the file."
	}
	return f
}

// id changes with a secret's place, its kind and its random parts.
// The rest of the value stays out, since a password could be guessed from the id.
func (l Literal) id() string {
	parts := append([]string{l.Place, l.Kind}, secrets.Unguessable(l.Value.Reveal())...)
	return Fingerprint(parts...)[:config.SecretIDLength]
}
