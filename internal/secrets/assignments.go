package secrets

import (
	"iter"
	"strings"
)

// An assignment gives the value text[start:end] a name.
type assignment struct {
	name       string
	start, end int
	// query is set for a URL's parameter.
	query bool
}

// assignments yields NAME=value, Name: value, "name": "value" (under any
// depth of escaping) and --name value, where the name or the place suggests a secret.
func assignments(text string) iter.Seq[assignment] {
	return func(yield func(assignment) bool) {
		for start := 0; start < len(text); {
			end := runEnd(text, start, namePunctuation)
			a, ok := assignmentTo(text, start, end)
			start = end + 1
			if !ok {
				continue
			}
			if !yield(a) {
				return
			}
			start = max(start, a.end)
		}
	}
}

// assignmentTo reads the assignment whose name is text[start:end], if there is one.
func assignmentTo(text string, start, end int) (assignment, bool) {
	before, name := text[:start], text[start:end]
	if name == "" || len(name) > maxName {
		return assignment{}, false
	}
	valueAt, ok := valueAfter(text, start, end)
	if !ok {
		return assignment{}, false
	}
	if strings.EqualFold(name, "pwd") && hasSuffix(before, ";", "; ") {
		name = "password" // in a connection string, not the shell's folder
	}
	a := assignment{
		name:  strings.TrimPrefix(name, "-D"), // a Java property
		query: text[end] == '=' && hasSuffix(before, "?", "&"),
	}
	if !a.query && !SecretName(a.name) {
		return assignment{}, false
	}
	// A space straight after NAME= means that the value is empty.
	if text[end] != '=' {
		valueAt = skip(text, valueAt, " \t")
	}
	a.start, a.end = valueSpan(text, valueAt)
	return a, true
}

// valueAfter returns the position past the =, the colon or the flag that makes text[start:end] the name of a value.
func valueAfter(text string, start, end int) (int, bool) {
	next := skip(text, end, `\"' `)
	if next == len(text) {
		return 0, false
	}
	fallback := strings.HasSuffix(text[:start], "${")                        // ${TOKEN:-none}
	hostOrImage := strings.HasSuffix(text[:start], "/") && text[next] == ':' // ghcr.io/acme/token:latest
	switch {
	case fallback || hostOrImage:
		return 0, false
	case text[next] == '=' || text[next] == ':' && !strings.HasPrefix(text[next:], "://"):
		return next + 1, true
	case text[end] == ' ' && strings.HasPrefix(text[start:end], "--") && text[next] != '-':
		return end, true
	}
	return 0, false
}

// valueSpan bounds the value at text[at], without its quotes or the "Bearer" before it.
func valueSpan(text string, at int) (start, end int) {
	start = skip(text, at, `\`)
	if hasPrefix(text[start:], `"`, "'") {
		quote := text[start : start+1]
		start++
		quoted := text[start:until(text, start, quote+"\n")]
		return start, start + len(strings.TrimRight(quoted, `\`))
	}
	if scheme, _, ok := strings.Cut(head(text[start:], 16), " "); ok && authScheme(scheme) {
		start += len(scheme) + 1
	}
	if hasPrefix(text[start:], "{", "[", "<", "$(", "${{", "`") {
		return start, start // a nested object, a placeholder or a reference
	}
	return start, until(text, start, " \t\r\n\"'&;,\\")
}
