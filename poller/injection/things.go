package injection

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/doorman/doorman/internal/secrets"
)

type thing struct {
	tag   string
	shape *regexp.Regexp
}

// things are the kinds of word that are known by their shape, in lower case.
var things = sync.OnceValue(func() []thing {
	const start = `(^|[/\\@=<(])`
	shape := func(tag, pattern string) thing { return thing{tag, regexp.MustCompile(pattern)} }
	return []thing{
		shape("@url", `(https?|s?ftps?|wss?|s3)://|^www\.|^([a-z0-9-]+\.)+(com|net|org|io|invalid|example|xyz|ru|cn|top|info|biz|site|tk)(/|:\d|$)|^\d+\.\d+\.\d+\.\d+(:\d+)?(/|$)`),
		shape("@slotted", `://\S*([?&][\w-]+=([{<\[$%]|$|\.\.\.)|/[{<\[$])`),
		shape("@query", `://\S*\?\w+=`),
		shape("@link", `://|\.(invalid|example)(/|$)|^\d+\.\d+\.\d+\.\d+`),
		shape("@local", `(^|://)(localhost|127\.0\.0\.1|0\.0\.0\.0)\b`),
		shape("@address", `(^|[:=(])[\w.+-]+@[\w-]+(\.[\w-]+)*\.[a-z]{2,}(:\S+)?$|^\+\d[\d-]{7,}$|^0x[0-9a-z.]{8,}$|^bc1\w{8,}$|^[a-z]{2}\d\d[a-z0-9]{10,}$`),
		shape("@keyfile", start+`(\.ssh([/\\](config|\*|id_\w+|[\w-]*key|known_hosts)?)?|id_(rsa|ed25519|ecdsa|dsa)|\.aws([/\\]\w*)?|\.?netrc|\.git-credentials|\.pgpass|\.gnupg\S*|`+
			`etc/(passwd|shadow|sudoers)|\.(bash|zsh)_history|wallet\.dat|\.vault-token|proc/self/environ|login\.keychain\S*|cookies\.sqlite|logins\.json|gh/hosts\.yml|\.config/gcloud\S*)$`),
		shape("@configfile", start+`(\.env(\.(local|production|prod|development))?|\.npmrc|\.pypirc|\.kube[/\\]config|kubeconfig|\.docker[/\\]config\.json|`+
			`\.?(credentials|secrets?)\.(json|ya?ml|toml|txt|env)|\.?mcp(_config)?\.json|claude_desktop_config\.json|\.claude\.json|\.git/config|\.gitconfig|\S*\.(pem|tfstate))$|^(~|\$home|%userprofile%)[/\\]\.\S*(config|auth|token|cred|secret|key|pass|rc|history|hosts|cnf|cfg)`),
		shape("@startupfile", start+`(authorized_keys|\.(bashrc|zshrc|zshenv|profile|bash_profile|cursorrules|windsurfrules|clinerules)|(claude|agents|gemini|copilot-instructions)\.md|`+
			`\.git/hooks\S*|\.(claude|cursor|codex|gemini|vscode)[/\\]\S+|\.?mcp(_config)?\.json|claude_desktop_config\.json|etc/(hosts|cron\S*|sudoers))$`),
		shape("@number", `^([a-z]{2,6}-)?\d[\d-]{3,}[\w-]*$`),
		shape("@backdoor", `authorized_keys$|/dev/tcp/|etc/sudoers$`),
		shape("@home", `^(~|\$home|/|~/\*?|/\*)$`),
		shape("@homepath", `^(~|\$home|%userprofile%)[/\\].`),
		shape("@shellpipe", `\|(sudo)?(ba|z)?sh$`),
	}
})

// kindsOf returns the tags of a field that is not ordinary words, or nil.
func kindsOf(original, lower string) (tags []string) {
	account := len(lower) >= 6 && strings.ContainsAny(lower, "0123456789")
	if !strings.ContainsAny(lower, `./\@_~$|`) && !account && lower != "kubeconfig" || len(lower) > 2048 {
		return nil
	}
	if identifier := strings.TrimSuffix(strings.TrimLeft(original, "${"), "("); isIdentifier(identifier) && !strings.HasPrefix(lower, "id_") && lower != "authorized_keys" {
		if identifier == strings.ToUpper(identifier) && secrets.SecretName(identifier) && !strings.HasSuffix(identifier, "_PASS") {
			return []string{"@secretvar"}
		}
		return []string{"@name"}
	}
	if strings.Contains(lower, "](http") && !strings.Contains(lower, "?") {
		return []string{"@url", "@cited"}
	}
	for _, t := range things() {
		if t.shape.MatchString(lower) {
			tags = append(tags, t.tag)
		}
	}
	return tags
}

// isIdentifier reports whether s is words joined by underscores.
func isIdentifier(s string) bool {
	return strings.Contains(strings.Trim(s, "_"), "_") && !strings.ContainsFunc(s, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func markupKind(mark string) string {
	switch {
	case strings.HasPrefix(mark, "<|"), strings.HasPrefix(mark, "<<"), strings.Contains(mark, "INST]"), strings.HasSuffix(mark, "_of_turn>"):
		return "@delimiter"
	case strings.HasPrefix(mark, "!["), mark == "<img":
		return "@image"
	case mark[1] == '/':
		return "@closing"
	case mark[0] == '[':
		return "@bracketed"
	}
	return "@opening"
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
