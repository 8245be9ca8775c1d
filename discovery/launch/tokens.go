package launch

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
)

// isMisplacedToken reports whether a word that stands where a program, script or image
// belongs is a credential, as after a space too many or a flag that takes a value.
func isMisplacedToken(word string) bool {
	if strings.ContainsAny(word, `./\:`) {
		return false
	}
	parts := strings.FieldsFunc(word, func(r rune) bool { return r == '-' || r == '_' })
	return slices.ContainsFunc(parts, secrets.TokenLike)
}

// withoutTokens puts a digest in place of each unmistakable credential in a name or path.
func withoutTokens(text string) string {
	var b strings.Builder
	done := 0
	for _, match := range secrets.Find(text) {
		if match.Start >= done {
			b.WriteString(text[done:match.Start] + "~" + identity.Digest(text[match.Start:match.End]))
			done = match.End
		}
	}
	return b.String() + text[done:]
}
