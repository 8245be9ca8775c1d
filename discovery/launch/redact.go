package launch

import (
	"slices"
	"strings"
	"unicode"

	"github.com/doorman/doorman/internal/secrets"
)

// Redacted stands in for text that is not known to be harmless.
const Redacted = "***"

// Unredacted reports whether nothing was redacted from a command line.
func Unredacted(commandLine []string) bool {
	return !slices.ContainsFunc(commandLine, func(word string) bool { return strings.Contains(word, Redacted) })
}

// commonWords are subcommands and modes, which are nobody's secret.
var commonWords = []string{
	"mcp", "mcp-server", "server", "serve", "start", "run", "stdio", "sse", "http", "streamable-http", "proxy", "exec",
	"true", "false", "always", "never", "host", "latest", "-", "--",
}

// cmdSwitches are in lower case.
var cmdSwitches = []string{"/c", "/d", "/s", "/k"}

// longFlagsWithOneDash are those of PowerShell, Java and Go programs, in lower case.
var longFlagsWithOneDash = []string{
	"command", "noprofile", "nologo", "noninteractive", "executionpolicy", "file", "classpath", "stdio", "transport",
}

// redact returns a command line with only what is known to be harmless. depth counts the words that it lies within.
func (r *resolution) redact(argv []string, depth int) []string {
	holdsSecret := map[int]bool{}
	for i := range secrets.InArguments(argv) {
		holdsSecret[i] = true
	}
	shown := make([]string, len(argv))
	previous := ""
	for i, word := range argv {
		_, holdsToken := secrets.First(word)
		innerWords, wasSplit := r.splitWords[word]
		switch {
		case isSecretFlagValue(previous, word):
			shown[i] = Redacted
		case wasSplit && depth < maxSteps && !slices.Contains(innerWords, word):
			shown[i] = strings.Join(r.redact(innerWords, depth+1), " ")
		case r.harmless[word] && !holdsToken && !holdsSecret[i]:
			shown[i] = word
		case isFlagName(word):
			shown[i] = word
		case isEnvFlag(previous) && isHarmlessVariable(word):
			shown[i] = word
		default:
			shown[i] = r.redactWord(word, holdsSecret[i])
		}
		previous = word
	}
	return shown
}

// isSecretFlagValue reports whether a word is the value of a flag such as --token, and not a variable or the next flag.
func isSecretFlagValue(previous, word string) bool {
	if !isFlagName(previous) || !secrets.SecretName(previous) {
		return false
	}
	isNextFlag := strings.HasPrefix(word, "--") && isFlagName(word) && isPlainWords(word)
	return !isNextFlag && !isReference(word)
}

// redactWord redacts a word that resolving has not placed. It keeps the name in --flag=value and in NAME=value.
func (r *resolution) redactWord(word string, holdsSecret bool) string {
	name, value, hasValue := strings.Cut(word, "=")
	setsFlag := hasValue && isFlagName(name)
	// Base64 ends in = too, with nothing after it.
	setsVariable := hasValue && isHarmlessVariable(name) && strings.Trim(value, "=") != ""
	setsOrdinaryFlag := setsFlag && !holdsSecret && !secrets.SecretName(name)
	switch {
	case (setsFlag || setsVariable) && isReference(value):
		return word
	case setsOrdinaryFlag && r.harmless[value]:
		return word
	case setsOrdinaryFlag:
		return name + "=" + r.redactValue(value)
	case setsFlag || setsVariable:
		return name + "=" + Redacted
	case holdsSecret && !strings.Contains(word, "://"):
		return Redacted
	}
	return r.redactValue(word)
}

// redactValue shows a variable, a common word, a path, or a URL without its secret parts.
func (r *resolution) redactValue(value string) string {
	isCommon := slices.Contains(commonWords, value) || slices.Contains(cmdSwitches, strings.ToLower(value))
	if value == "" || isCommon || isReference(value) || isPlainPath(value) {
		return value
	}
	if strings.ContainsAny(value, " \t\n;,\"'") {
		return Redacted
	}
	return r.redactURL(value)
}

// redactURL returns Redacted for what is no URL at all.
func (r *resolution) redactURL(url string) string {
	id, spelling := Address(url)
	_, holdsSecret := secrets.InURL(spelling)
	_, path, _ := strings.Cut(strings.Replace(spelling, "://", "", 1), "/")
	// Only a server's address is known to be public: a webhook's path is its password.
	publicPath := url == r.trace.Target || isPlainWords(path)

	if spelling != "" && !holdsSecret && publicPath {
		if spelling == url {
			return url
		}
		return spelling + "?" + Redacted
	}
	if id.Host() == "" {
		return Redacted
	}
	scheme, _, _ := strings.Cut(id.String(), "://")
	return scheme + "://" + id.Host() + "/" + Redacted
}

// isPlainPath reports whether a word is a path and nothing more.
func isPlainPath(word string) bool {
	if !looksLikePath(word) {
		return false
	}
	// Parameters, a variable's fallback or further arguments.
	holdsMore := strings.ContainsAny(word, "=+?&;|\"'\n") || strings.Contains(word, ":-") || strings.Contains(word, " -")
	if holdsMore || secrets.Redact(word) != word {
		return false
	}
	if name, value, hasColon := strings.Cut(word, ":"); hasColon {
		isShareWithLogin := strings.Contains(value, "@")                  // as in //user:word@host
		isSecretSwitch := !hasSlash(name[1:]) && secrets.SecretName(name) // as in /password:word
		if isShareWithLogin || isSecretSwitch {
			return false
		}
	}
	if word == "~" || hasSlash(word[1:]) {
		return true
	}
	// One name may be a password that happens to start with ~ or a slash.
	return word[0] != '~' && !strings.ContainsFunc(word, unicode.IsDigit)
}

// isPlainWords reports whether text is lower-case words and short labels such as v1.
func isPlainWords(text string) bool {
	const maxLabel = 3
	notLowerCase := func(r rune) bool { return r < 'a' || r > 'z' }
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("/-_.", r) }) {
		if len(word) > maxLabel && strings.ContainsFunc(word, notLowerCase) {
			return false
		}
	}
	return true
}

func isHarmlessVariable(name string) bool {
	return isUpperCaseVariable(name) && !secrets.TokenLike(name)
}

// isFlagName reports whether a word is a flag with no value stuck to it.
func isFlagName(word string) bool {
	const maxName, maxCluster = 48, 3
	name := strings.TrimLeft(word, "-")
	if name == "" || name == word || len(name) > maxName {
		return false
	}
	if strings.ContainsFunc(name, forbiddenInFlag) || secrets.TokenLike(name) {
		return false
	}
	// After one dash, a longer name may be -pSECRET, which is how some programs take a password.
	return strings.HasPrefix(word, "--") || len(name) <= maxCluster || slices.Contains(longFlagsWithOneDash, strings.ToLower(name))
}

func forbiddenInFlag(r rune) bool {
	allowed := unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.", r)
	return r > unicode.MaxASCII || !allowed
}
