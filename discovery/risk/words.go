package risk

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/secrets"
)

func oneOf(word string, list ...string) bool { return slices.Contains(list, word) }

func containsAny(text string, list ...string) bool {
	return slices.ContainsFunc(list, func(part string) bool { return strings.Contains(text, part) })
}

// nameWords splits a variable's or a server's name into lower-case words.
func nameWords(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !isAlphanumeric(r) })
}

// isVariableName tells a name from a value that was put where a name belongs.
func isVariableName(text string) bool {
	outOfPlace := func(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '-' }
	return !strings.ContainsFunc(text, outOfPlace) && !secrets.TokenLike(text)
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func isUpperCase(text string) bool { return text == strings.ToUpper(text) }

// consistsOf reports whether text has no character but these.
func consistsOf(text, characters string) bool { return strings.Trim(text, characters) == "" }
