package launch

import (
	"slices"
	"strings"
	"unicode"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
)

// commonWords are subcommands and modes, which are nobody's secret.
const commonWords = "mcp mcp-server server serve start run stdio sse http streamable-http proxy exec true false always never host latest - --"

// redact returns a command line with only what is known to be harmless.
func (f *findings) redact(argv []string, depth int) []string {
	stored := map[int]bool{}
	for i := range secrets.InArguments(argv) {
		stored[i] = true
	}
	shown := make([]string, len(argv))
	for i, word := range argv {
		_, isToken := secrets.First(word)
		switch words, isLine := f.lines[word]; {
		case i > 0 && flagName(argv[i-1]) && secrets.SecretName(argv[i-1]) && !reference(word) && (!strings.HasPrefix(word, "--") || !flagName(word) || !plainWords(word)):
			shown[i] = Redacted
		case isLine && depth < maxSteps && !slices.Contains(words, word):
			shown[i] = strings.Join(f.redact(words, depth+1), " ")
		case f.harmless[word] && !isToken && !stored[i], flagName(word):
			shown[i] = word
		case i > 0 && among(argv[i-1], "-e --env") && variableName(word) && word == strings.ToUpper(word) && !secrets.TokenLike(word):
			shown[i] = word
		default:
			shown[i] = f.redactWord(word, stored[i])
		}
	}
	return shown
}

func (f *findings) redactWord(word string, stored bool) string {
	name, value, assigned := strings.Cut(word, "=")
	switch {
	case assigned && flagName(name) && !stored && (reference(value) || !secrets.SecretName(name)):
		if f.harmless[value] {
			return word
		}
		return name + "=" + f.redactValue(value)
	case assigned && flagName(name), assigned && variableName(name) && name == strings.ToUpper(name) && !secrets.TokenLike(name) && strings.Trim(value, "=") != "":
		if reference(value) {
			return word
		}
		return name + "=" + Redacted
	case stored && !strings.Contains(word, "://"):
		return Redacted
	}
	return f.redactValue(word)
}

// redactValue shows a reference, a path, or a URL without its secret parts.
func (f *findings) redactValue(value string) string {
	switch {
	case value == "" || reference(value) || among(value, commonWords) || among(strings.ToLower(value), "/c /d /s /k"):
		return value
	case plainPath(value):
		return value
	case strings.ContainsAny(value, " \t\n;,\"'"):
		return Redacted
	}
	id, spelling := Address(value)
	// Only a server's address is known to be public: a webhook's path is its password.
	_, path, _ := strings.Cut(strings.Replace(spelling, "://", "", 1), "/")
	if _, secret := secrets.InURL(spelling); secret || spelling == "" || value != f.trace.Target && !plainWords(path) {
		if scheme, _, _ := strings.Cut(id.String(), "://"); id.Host() != "" {
			return scheme + "://" + id.Host() + "/" + Redacted
		}
		return Redacted
	}
	if spelling != value {
		return spelling + "?" + Redacted
	}
	return value
}

// plainPath reports whether a word is a path and nothing more.
func plainPath(word string) bool {
	if !pathLike(word) || strings.ContainsAny(word, "=+?&;|\"'\n") || strings.Contains(word, ":-") || strings.Contains(word, " -") || secrets.Redact(word) != word {
		return false
	}
	// A Windows switch such as /password:word, or a share such as //user:word@host.
	if name, value, paired := strings.Cut(word, ":"); paired && (strings.Contains(value, "@") || !strings.ContainsAny(name[1:], `/\`) && secrets.SecretName(name)) {
		return false
	}
	return strings.ContainsAny(word[1:], `/\`) || word == "~" || word[0] != '~' && !strings.ContainsFunc(word, unicode.IsDigit)
}

// strayToken reports whether a word that stands where a program, script or image
// belongs is a credential, as after a space too many or a flag that takes a value.
func strayToken(word string) bool {
	return !strings.ContainsAny(word, `./\:`) && slices.ContainsFunc(strings.FieldsFunc(word, func(r rune) bool { return r == '-' || r == '_' }), secrets.TokenLike)
}

// plainWords reports whether text is lower-case words and short labels such as v1.
func plainWords(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("/-_.", r) })
	return !slices.ContainsFunc(words, func(word string) bool {
		return len(word) > 3 && strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' })
	})
}

// flagName reports whether a word is a flag with no value stuck to it.
func flagName(word string) bool {
	name := strings.TrimLeft(word, "-")
	if name == "" || name == word || len(name) > 48 || secrets.TokenLike(name) ||
		strings.ContainsFunc(name, func(r rune) bool {
			return r > 'z' || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
		}) {
		return false
	}
	// -pSECRET is how some programs take a password.
	return word[1] == '-' || len(name) <= 3 || among(strings.ToLower(name), "command noprofile nologo noninteractive executionpolicy file classpath stdio transport")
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
