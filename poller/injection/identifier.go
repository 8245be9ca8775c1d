package injection

import (
	"strings"
	"unicode"
)

// isIdentifier reports whether text is words joined by underscores, such as send_email.
func isIdentifier(text string) bool {
	isForeign := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Contains(strings.Trim(text, "_"), "_") && !strings.ContainsFunc(text, isForeign)
}

// splitIdentifier puts a space between the words of snake_case, kebab-case, dotted.names and camelCase.
func splitIdentifier(name string) string {
	var b strings.Builder
	previous := ' '
	for _, r := range name {
		if r == '_' || r == '-' || r == '.' {
			r = ' '
		}
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			b.WriteByte(' ')
		}
		b.WriteRune(r)
		previous = r
	}
	return b.String()
}

// nameWords returns the words of an identifier in lower case.
func nameWords(name string) []string {
	return strings.Fields(strings.ToLower(splitIdentifier(name)))
}
