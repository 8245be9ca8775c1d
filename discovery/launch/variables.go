package launch

import (
	"strings"
	"unicode"
)

// WithFallbacks replaces each ${VAR:-x} with x. Other references stay as written.
func WithFallbacks(text string) string {
	if !strings.Contains(text, ":-") {
		return text
	}
	var out strings.Builder
	// For each ${ that is still open, whether it was dropped, so that its } is dropped too.
	var dropped []bool
	for i := 0; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], "${"):
			opening, hasFallback := fallbackOpening(text[i:])
			dropped = append(dropped, hasFallback)
			if hasFallback {
				i += len(opening) - 1
				continue
			}
		case text[i] == '}' && len(dropped) > 0:
			drop := dropped[len(dropped)-1]
			dropped = dropped[:len(dropped)-1]
			if drop {
				continue
			}
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// fallbackOpening returns the "${VAR:-" at the start of text, which starts with "${".
func fallbackOpening(text string) (opening string, ok bool) {
	// Looking no further keeps WithFallbacks linear.
	const maxOpening = 130
	name, _, found := strings.Cut(text[len("${"):min(len(text), maxOpening)], ":-")
	if !found || !isVariableName(strings.TrimPrefix(name, "env:")) {
		return "", false
	}
	return "${" + name + ":-", true
}

// referenceForms are the ways in which clients enclose a variable's name.
var referenceForms = []struct{ open, close string }{
	{"${env:", "}"}, {"${input:", "}"}, {"${", "}"}, {"{env:", "}"}, {"%", "%"},
}

// cutReference splits a word that starts with a variable, such as ${HOME}/bin, into that variable's name and the rest.
func cutReference(word string) (name, rest string, ok bool) {
	for _, form := range referenceForms {
		if inner, opened := strings.CutPrefix(word, form.open); opened {
			name, rest, closed := strings.Cut(inner, form.close)
			// As in ${input:api-key} and ${user_config.folder}.
			unpunctuated := strings.NewReplacer("-", "", ".", "").Replace(name)
			return name, rest, closed && isVariableName(unpunctuated) && !isMisplacedToken(name)
		}
	}
	inner, hasDollar := strings.CutPrefix(word, "$")
	name, _, _ = strings.Cut(inner, "/")
	return name, inner[len(name):], hasDollar && isUpperCaseVariable(name) && !isMisplacedToken(name)
}

// isReference reports whether a word is one variable and nothing else.
func isReference(word string) bool {
	_, rest, ok := cutReference(word)
	return ok && rest == ""
}

func isVariableName(name string) bool {
	forbidden := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return name != "" && !strings.ContainsFunc(name, forbidden)
}

func isUpperCaseVariable(name string) bool {
	return isVariableName(name) && name == strings.ToUpper(name)
}
