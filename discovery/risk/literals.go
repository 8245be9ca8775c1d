package risk

import (
	"fmt"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/secrets"
)

// Literal is a value of a definition that holds a secret.
type Literal struct {
	secrets.Secret
	// Field is 0 for a secret that was pasted where a name belongs.
	Field clients.Field
	// Place says where it is, such as "env API_KEY". It is the About of its finding.
	Place string
	Value discovery.Value
}

// Literals returns every secret that a definition spells out.
func Literals(d discovery.Definition) []Literal {
	var found []Literal
	add := func(secret secrets.Secret, field clients.Field, place string, value discovery.Value) {
		secret.Name = secrets.Redact(secret.Name)
		found = append(found, Literal{Secret: secret, Field: field, Place: secrets.Redact(place), Value: value})
	}
	for _, group := range []struct {
		field clients.Field
		place string
		pairs []discovery.Pair
		holds func(name, value string) (secrets.Secret, bool)
	}{
		{field: clients.Env, place: "env ", pairs: d.Env, holds: secrets.InValue},
		{field: clients.Header, place: "header ", pairs: d.Headers, holds: secrets.InHeader},
		{field: clients.Setting, pairs: d.Helpers, holds: inSetting},
		{field: clients.Setting, pairs: d.Other, holds: inSetting},
	} {
		for _, p := range group.pairs {
			// People also paste the whole of NAME=value, or of a header's line, as the name.
			if secret, ok := secrets.InValue("", p.Name); ok {
				add(secret, 0, "a name", p.Value)
			} else if secret, ok := group.holds(p.Name, p.Value.Reveal()); ok {
				secret.Name = p.Name
				add(secret, group.field, group.place+p.Name, p.Value)
			}
		}
	}
	// People paste the token itself where a variable's name belongs.
	for _, p := range d.Forwarded {
		if name := p.Value.Reveal(); !isUpperCase(name) && secrets.TokenLike(name) {
			add(secrets.Secret{Kind: "credential"}, 0, "the place of a variable's name", p.Value)
		}
	}
	if secret, ok := secrets.InURL(d.URL.Reveal()); ok {
		add(secret, clients.URL, "the URL", d.URL)
	}
	if secret, ok := secrets.InValue("", d.Command.Reveal()); ok {
		add(secret, clients.Command, "the command", d.Command)
	}
	targetReported := false
	for i, secret := range secrets.InArguments(discovery.Reveal(d.Args)) {
		place := fmt.Sprintf("argument %d", i+1)
		if secret.Name != "" {
			place = "argument " + secret.Name
		}
		add(secret, clients.Args, place, d.Args[i])
		targetReported = targetReported || strings.Contains(d.Args[i].Reveal(), d.Target.Reveal())
	}
	// A bridge's target is among the arguments, but only here is it known to be a server's address.
	if !targetReported && !d.Command.IsZero() {
		if secret, ok := secrets.InURL(d.Target.Reveal()); ok {
			add(secret, clients.Args, "the URL", d.Target)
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

// Variable names the variable to move the secret of a server to.
func (l Literal) Variable(server string) string {
	if isUpperCase(l.Name) && secrets.IsVariableName(l.Name) {
		return l.Name
	}
	suffix := "_TOKEN"
	if l.Kind == "password" {
		suffix = "_PASSWORD"
	}
	words := nameWords(server)
	lastWords := strings.ToUpper(strings.Join(words[max(len(words)-3, 0):], "_"))
	if !secrets.IsVariableName(lastWords) {
		lastWords = "MCP"
	}
	return lastWords + suffix
}

// IsBearerToken reports whether it is the header Authorization: Bearer TOKEN.
func (l Literal) IsBearerToken() bool {
	isBearer := strings.HasPrefix(strings.ToLower(l.Value.Reveal()), "bearer ")
	return l.Field == clients.Header && strings.EqualFold(l.Name, "Authorization") && isBearer
}
