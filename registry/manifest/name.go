package manifest

import (
	"slices"
	"strings"
	"unicode"

	"github.com/doorman/doorman/internal/secrets"
)

// RedactName returns a tool's name without any secret that was pasted in its place.
// It keeps names such as getEC2InstanceByID and token:create, which in free text would pass for secrets.
func RedactName(name string) string {
	if readsAsName(name) {
		return name
	}
	return secrets.Redact(name)
}

func readsAsName(name string) bool {
	isForeign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.:", r)
	}
	_, holdsToken := secrets.First(name)
	if holdsToken || strings.ContainsFunc(name, isForeign) {
		return false
	}
	// Only a bare verb may follow a colon, since password:get-lost is no tool.
	if _, action, hasColon := strings.Cut(name, ":"); hasColon && !isVerb(action) {
		return false
	}
	parts := Words(name)
	return slices.ContainsFunc(parts, isVerb) && !slices.ContainsFunc(parts, isJumble)
}

// isVerb leaves out verbs as short as rm, which turn up in random text.
func isVerb(word string) bool {
	others := []string{"fetch", "query", "refresh", "rotate", "verify"}
	return len(word) > 2 && (slices.Contains(readVerbs, word) || slices.Contains(others, word) || words{word}.acts())
}

// isJumble is true of q7rw2lm9, but not of k8s, oauth2 or v1beta1.
func isJumble(word string) bool {
	const mostNumbers = 2
	return len(strings.FieldsFunc(word, unicode.IsLetter)) > mostNumbers
}
