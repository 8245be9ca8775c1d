// Package identity says which server a definition really is. People name
// servers freely, so every decision is made on an Identity and never on a name.
//
// An identity holds no secret, and its text parses back to an equal value:
//
//	https://notes.example/mcp          a remote server
//	pkg:npm/%40acme/files?with=extra   a package, with whatever changes the code that runs
//	cmd:node ~/notes/server.js         a local command
package identity

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
)

// Kind is how a server is reached.
type Kind uint8

// The zero Kind is a server known only by its name.
const (
	None Kind = iota
	Remote
	Package
	Command
)

// Identity is comparable, so it can key a map. The zero value is no identity.
type Identity struct {
	kind Kind
	base string
	// qualifiers are sorted, escaped key=value pairs joined by &.
	qualifiers string
}

// Parse reads the text of an identity, or a URL or purl as a person types it.
func Parse(text string) (Identity, error) {
	switch {
	case strings.HasPrefix(text, "pkg:"):
		id, _, err := ParsePurl(text)
		return id, err
	case strings.HasPrefix(text, commandPrefix):
		return ParseCommand(text[len(commandPrefix):])
	case strings.Contains(text, "://"):
		return FromURL(text)
	}
	return Identity{}, errors.New("not a URL, a pkg: purl or a cmd: command")
}

// IsIdentityText reports whether text is written as an identity, valid or not, rather than as a name.
func IsIdentityText(text string) bool {
	return strings.HasPrefix(text, "pkg:") || strings.HasPrefix(text, commandPrefix) || strings.Contains(text, "://")
}

// Kind says how the server is reached.
func (id Identity) Kind() Kind { return id.kind }

// IsZero reports whether there is no identity.
func (id Identity) IsZero() bool { return id.kind == None }

func (id Identity) String() string {
	switch {
	case id.kind == Command:
		return commandPrefix + id.CommandLine()
	case id.qualifiers != "":
		return id.base + "?" + id.qualifiers
	}
	return id.base
}

// Labelled words a server for a message, as "wiki (https://wiki.example/mcp)". Either part may be missing.
func (id Identity) Labelled(name string) string {
	if name == "" || id.IsZero() {
		return name + id.String()
	}
	return name + " (" + id.String() + ")"
}

// MarshalText writes the identity's text.
func (id Identity) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText parses text; empty text is no identity.
func (id *Identity) UnmarshalText(text []byte) (err error) {
	*id = Identity{}
	if len(text) > 0 {
		*id, err = Parse(string(text))
		*id = id.WithoutTokens()
	}
	return err
}

// Compare orders identities by their text.
func Compare(a, b Identity) int { return strings.Compare(a.String(), b.String()) }

// Base returns the identity without its qualifiers.
func (id Identity) Base() Identity { return Identity{kind: id.kind, base: id.base} }

// Family is the base with * for each token in its path.
func (id Identity) Family() string {
	if id.kind != Remote || !strings.ContainsAny(id.base, "~*$") {
		return id.base
	}
	segments := strings.Split(id.base, "/")
	for i := firstPathSegment; i < len(segments); i++ {
		if standsForToken(segments[i]) {
			segments[i] = "*"
		}
	}
	return strings.Join(segments, "/")
}

// Slug is a readable registry key that no other identity shares.
func (id Identity) Slug() string {
	text := id.base
	if id.kind == Remote {
		_, text, _ = strings.Cut(text, "://")
	}
	text = strings.ReplaceAll(strings.TrimPrefix(text, "pkg:"), "%40", "")
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	slug := strings.Join(words, "-")
	slug = strings.TrimRight(slug[:min(len(slug), 48)], "-")
	suffix := Digest(id.String())[:8]
	if slug == "" {
		return suffix
	}
	return slug + "-" + suffix
}

// Digest stands in for a value that must be told apart from others but not shown.
func Digest(value string) string {
	sum := sha256.Sum256([]byte(value))
	return hex.EncodeToString(sum[:digestLength/2])
}

const digestLength = 12
