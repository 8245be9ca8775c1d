package secrets

import (
	"slices"
	"strings"
)

// evidence is how strongly a name suggests that its value is a credential.
type evidence int

const (
	unrelated evidence = iota
	// public names hold random-looking values that are no secret: PROJECT_KEY, CLIENT_ID.
	public
	// possible names need a random-looking value as well: MAPS_KEY, AUTH.
	possible
	// certain names make any literal value a secret: API_KEY, DB_PASSWORD.
	certain
)

// Last words of names.
var (
	// variantWords say nothing of their own: TOKEN_PROD is named by what comes before.
	variantWords    = []string{"prod", "production", "dev", "staging", "test", "live", "value", "b64", "base64", "json", "string", "v"}
	identifierWords = []string{"id", "ids", "sha", "hash", "commit", "digest", "uuid", "fingerprint", "path", "file", "dir", "url", "uri"}
	passwordWords   = []string{"pass", "pwd", "pw", "pgpass", "dbpass", "dbpwd", "senha", "contrasena", "passwort", "mnemonic"}
	// certainEndings may end a longer word, as in AUTHTOKEN.
	certainEndings = []string{"token", "secret", "apikey", "accesskey", "secretkey", "privatekey", "accountkey", "bearer"}
	possibleWords  = []string{
		"auth", "credential", "credentials", "creds", "cookie", "cookies", "session", "sessionid",
		"jwt", "sig", "signature", "tokens", "secrets", "appkey", "authkey",
	}
	// describingWords tell about a credential instead of holding it: TOKEN_TYPE.
	describingWords = []string{
		"name", "env", "var", "type", "mode", "header", "format", "prefix", "limit", "ttl", "expiry", "timeout", "endpoint",
		"command", "cmd", "helper", "store", "backend", "source", "provider", "arn", "ref", "length", "budget", "count", "enabled", "stdin",
	}
)

// Earlier words of names.
var (
	// switchWords start the name of a setting: USE_TOKEN.
	switchWords = []string{"no", "use", "ask", "require", "enable", "disable", "skip", "allow", "show", "has", "is"}
	secretKeys  = []string{
		"api", "secret", "access", "private", "auth", "license", "master", "admin", "role",
		"encryption", "signing", "subscription", "functions",
	}
	publicKeys   = []string{"project", "space", "partition", "primary", "sort", "cache", "idempotency", "host", "issue", "object"}
	publicTokens = []string{"page", "next", "continuation", "max", "eos", "bos", "pad", "progress"}
)

// SecretName reports whether a variable, header, flag or field of this name
// usually holds a credential. It goes by whole words, so KEYBOARD,
// MAX_TOKENS and TOKEN_FILE do not.
func SecretName(name string) bool { return weigh(name) >= possible }

// weigh judges a name by its last word and those before it. The first case that fits decides.
func weigh(name string) evidence {
	parts := withoutVariant(words(name))
	if len(parts) == 0 {
		return unrelated
	}
	before, last := parts[:len(parts)-1], parts[len(parts)-1]
	has := func(list ...string) bool {
		return slices.ContainsFunc(before, func(word string) bool { return slices.Contains(list, word) })
	}
	isKey := last == "key" || last == "keys"
	shellFolder := last == "pwd" && len(before) == 0
	switch {
	case last == "id" && has("access") && has("key"), last == "hash" && has("api"), last == "ak", last == "sk":
		return possible
	case has("public", "publishable") && !has("secret", "private"), slices.Contains(identifierWords, last):
		return public
	case len(before) > 0 && slices.Contains(switchWords, before[0]):
		return unrelated
	case isKey && has(secretKeys...):
		return certain
	case isKey && has(publicKeys...), last == "token" && has(publicTokens...):
		return public
	case isKey:
		return possible
	case passwordWord(last) && !shellFolder, hasSuffix(last, certainEndings...), last == "authorization", last == "pat":
		return certain
	case slices.Contains(possibleWords, last):
		return possible
	case has("token", "secret", "password", "apikey", "key") && !slices.Contains(describingWords, last):
		return possible
	}
	return unrelated
}

// withoutVariant drops the ends of API_KEY_2 and TOKEN_PROD.
func withoutVariant(parts []string) []string {
	for len(parts) > 1 {
		last := parts[len(parts)-1]
		if !allDigits(last) && !slices.Contains(variantWords, last) {
			break
		}
		parts = parts[:len(parts)-1]
	}
	return parts
}

func passwordName(name string) bool {
	parts := words(name)
	return len(parts) > 0 && passwordWord(parts[len(parts)-1])
}

func passwordWord(word string) bool {
	return hasSuffix(word, "password", "passwd", "passphrase") || slices.Contains(passwordWords, word)
}

// words splits snake_case, kebab-case, dotted and camelCase names into lower-case words.
func words(name string) []string {
	var parts []string
	start := 0
	endWord := func(end int) {
		if end > start {
			parts = append(parts, strings.ToLower(name[start:end]))
		}
	}
	for i := range len(name) {
		switch {
		case !alphanumeric(name[i]):
			endWord(i)
			start = i + 1
		case i > start && wordBreak(name, i):
			endWord(i)
			start = i
		}
	}
	endWord(len(name))
	return parts
}

// wordBreak splits apiKey and token2, but not S3_KEY or base64.
func wordBreak(name string, i int) bool {
	before, here := class(rune(name[i-1])), class(rune(name[i]))
	if here == digit {
		return before != digit && i > 1 && !strings.HasPrefix(name[i:], "64")
	}
	return here == upper && before == lower
}

// A name in free text has up to maxName letters, digits and namePunctuation.
const (
	maxName         = 80
	namePunctuation = "_-."
)

func isName(word string) bool { return runEnd(word, 0, namePunctuation) == len(word) }
