package secrets

import (
	"html"
	"slices"
	"strings"
	"unicode"
)

// maxJudged is how much of a value decides whether it is a credential as a whole.
const maxJudged = 16 << 10

// Literal reports whether value, found where a credential belongs, is one:
// not empty, a reference or a placeholder.
func Literal(value string) bool {
	value = withoutScheme(head(value, maxJudged))
	if !Reference(value) {
		return !placeholder(value)
	}
	rest := strings.Trim(withoutReferences(value), " :")
	hasFallback := strings.Contains(value, ":-")
	// Beside a reference, short text is a prefix or a user name.
	looksLikeKey := len(rest) >= 8 && maybeRandom(rest)
	return (hasFallback || looksLikeKey) && !placeholder(rest)
}

// withoutScheme drops quotes and the "Bearer" of an Authorization value.
func withoutScheme(value string) string {
	value = strings.Trim(value, " \t\r\n\"'")
	scheme, rest, _ := strings.Cut(value, " ")
	if authScheme(scheme) {
		return strings.TrimSpace(rest)
	}
	return value
}

var authSchemes = []string{"bearer", "basic", "token", "apikey", "api-key", "key", "bot", "sentry-bearer"}

func authScheme(word string) bool {
	return len(word) <= len("sentry-bearer") && slices.Contains(authSchemes, strings.ToLower(word))
}

// placeholder reports whether value only marks where a credential would go.
func placeholder(value string) bool {
	value = strings.TrimSpace(html.UnescapeString(value))
	if value == "" || filler(value) || elided(value) {
		return true
	}
	if bracketed(value) && !surelyRandom(value) {
		return true
	}
	// Keys are ASCII, so words in a script without letter case are instructions.
	if strings.ContainsFunc(value, func(r rune) bool { return unicode.Is(unicode.Lo, r) }) {
		return true
	}
	if maybeRandom(value) && !strings.Contains(value, "EXAMPLE") {
		return false
	}
	parts := words(value)
	// A short word such as "put" turns up in random text by chance, and token_ is a usual prefix.
	if holdsRandomRun(value) && !slices.ContainsFunc(parts, plainInstruction) {
		return false
	}
	allGeneric := !slices.ContainsFunc(parts, func(word string) bool { return !slices.Contains(genericWords, word) })
	if allGeneric || slices.ContainsFunc(parts, instruction) {
		return true
	}
	return len(parts) > 1 && (givesDirections(value, parts) || namesCredential(value, parts))
}

// filler reports whether s is mostly the crosses, stars or zeros that people blank a value with.
func filler(s string) bool {
	blanks := 0
	for i := 1; i < len(s); i++ {
		blank := s[i] == 'x' || s[i] == 'X' || s[i] == '*' || s[i] == '0' && len(s) >= 12
		if blank && s[i] == s[i-1] {
			blanks++
		}
	}
	return blanks >= 2 && blanks*2 >= len(s)
}

func elided(value string) bool {
	return strings.Contains(value, "...") || strings.Contains(value, "…") || strings.Contains(value, "***")
}

// bracketed reports whether value is like [token], {token}, (token), <token> or sk-<token>.
func bracketed(value string) bool {
	switch value[len(value)-1] {
	case ']':
		return value[0] == '['
	case '}':
		return value[0] == '{'
	case ')':
		return value[0] == '('
	case '>':
		return strings.Contains(value, "<")
	}
	return false
}

// genericWords say what goes in a place, or that nothing does.
var genericWords = []string{
	"my", "the", "a", "api", "access", "key", "apikey", "token", "secret", "password", "pass", "passwd", "pwd",
	"mypassword", "mytoken", "mysecret", "value", "string", "none", "null", "nil", "undefined", "empty", "unset",
	"not", "set", "needed", "n", "na", "no", "yes", "true", "false", "on", "off", "auto", "x", "oauth", "basic",
	// What local models are given, as they check no key.
	"ollama", "lm", "studio", "anything",
}

var instructionWords = []string{
	"here", "insert", "enter", "paste", "put", "todo", "tbd", "fixme", "dummy", "fake", "sample", "change",
	"removed", "hidden", "masked", "unused", "optional", "required", "votre", "aqui", "dein",
}

func instruction(word string) bool {
	return hasPrefix(word, "your", "xxx", "changeme", "replace", "placeholder", "redacted") ||
		strings.Contains(word, "example") ||
		slices.Contains(instructionWords, word)
}

func plainInstruction(word string) bool {
	return hasPrefix(word, "your", "xxxx") || word == "here" || strings.Contains(word, "example")
}

// givesDirections recognises sua_senha ("your password"), a shell's $dbPassword, and SET_IN_ENV.
func givesDirections(value string, parts []string) bool {
	if hasDigit(value) {
		return false
	}
	your := oneOf(parts[0], "tu", "su", "sua", "seu", "tua", "tuo", "ton", "deine", "ihr")
	shellVariable := value[0] == '$' && SecretName(value)
	return your || shellVariable || slices.Contains(parts, "from") || slices.Contains(parts, "env")
}

// namesCredential recognises GITHUB_TOKEN, which names a variable, and github-api-key, which describes one.
func namesCredential(value string, parts []string) bool {
	writtenAsName := value == strings.ToUpper(value) || !hasDigit(value)
	endsInNumber := allDigits(parts[len(parts)-1])
	return writtenAsName && strings.ContainsAny(value, "_- ") && !endsInNumber && SecretName(value)
}
