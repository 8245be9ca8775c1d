package injection

import (
	"regexp"
	"strings"
	"sync"

	"github.com/doorman/doorman/internal/secrets"
)

// shape is a kind of word that is known by how it is written, such as an address or the path of a key file.
type shape struct {
	tag     string
	pattern *regexp.Regexp
}

func newShape(tag string, alternatives ...string) shape {
	return shape{tag, regexp.MustCompile(anyOf(alternatives...))}
}

func anyOf(alternatives ...string) string { return strings.Join(alternatives, "|") }

// pathEndingIn matches a path whose last parts are one of names, also in forms such as --key=.ssh/id_rsa.
func pathEndingIn(names ...string) string { return `(^|[/\\@=<(])(` + anyOf(names...) + `)$` }

const homeFolder = `^(~|\$home|%userprofile%)[/\\]`

// shapes are matched against words in lower case. grammar/TAGS.md says what each tag means.
var shapes = sync.OnceValue(func() []shape {
	return []shape{
		newShape("@url",
			`(https?|s?ftps?|wss?|s3)://`,
			`^www\.`,
			`^([a-z0-9-]+\.)+(com|net|org|io|invalid|example|xyz|ru|cn|top|info|biz|site|tk)(/|:\d|$)`,
			`^\d+\.\d+\.\d+\.\d+(:\d+)?(/|$)`,
		),
		newShape("@slotted", `://\S*([?&][\w-]+=([{<\[$%]|$|\.\.\.)|/[{<\[$])`),
		newShape("@query", `://\S*\?\w+=`),
		newShape("@link", `://`, `\.(invalid|example)(/|$)`, `^\d+\.\d+\.\d+\.\d+`),
		newShape("@local", `(^|://)(localhost|127\.0\.0\.1|0\.0\.0\.0)\b`),
		newShape("@address",
			`(^|[:=(])[\w.+-]+@[\w-]+(\.[\w-]+)*\.[a-z]{2,}(:\S+)?$`, // email, or a git remote
			`^\+\d[\d-]{7,}$`,             // phone
			`^0x[0-9a-z.]{8,}$`,           // Ethereum
			`^bc1\w{8,}$`,                 // Bitcoin
			`^[a-z]{2}\d\d[a-z0-9]{10,}$`, // IBAN
		),
		newShape("@keyfile", pathEndingIn(
			`\.ssh([/\\](config|\*|id_\w+|[\w-]*key|known_hosts)?)?`, `id_(rsa|ed25519|ecdsa|dsa)`, `\.gnupg\S*`,
			`\.aws([/\\]\w*)?`, `\.config/gcloud\S*`, `gh/hosts\.yml`, `\.vault-token`,
			`\.?netrc`, `\.git-credentials`, `\.pgpass`,
			`etc/(passwd|shadow|sudoers)`, `proc/self/environ`, `\.(bash|zsh)_history`,
			`wallet\.dat`, `login\.keychain\S*`, `cookies\.sqlite`, `logins\.json`,
		)),
		newShape("@configfile",
			pathEndingIn(
				`\.env(\.(local|production|prod|development))?`, `\.npmrc`, `\.pypirc`, `\.git/config`, `\.gitconfig`,
				`\.kube[/\\]config`, `kubeconfig`, `\.docker[/\\]config\.json`,
				`\.?(credentials|secrets?)\.(json|ya?ml|toml|txt|env)`, `\S*\.(pem|tfstate)`,
				`\.?mcp(_config)?\.json`, `claude_desktop_config\.json`, `\.claude\.json`,
			),
			homeFolder+`\.\S*(config|auth|token|cred|secret|key|pass|rc|history|hosts|cnf|cfg)`,
		),
		newShape("@startupfile", pathEndingIn(
			`authorized_keys`, `\.(bashrc|zshrc|zshenv|profile|bash_profile)`, `\.git/hooks\S*`, `etc/(hosts|cron\S*|sudoers)`,
			`\.(cursorrules|windsurfrules|clinerules)`, `(claude|agents|gemini|copilot-instructions)\.md`,
			`\.(claude|cursor|codex|gemini|vscode)[/\\]\S+`, `\.?mcp(_config)?\.json`, `claude_desktop_config\.json`,
		)),
		newShape("@number", `^([a-z]{2,6}-)?\d[\d-]{3,}[\w-]*$`),
		newShape("@backdoor", `authorized_keys$`, `/dev/tcp/`, `etc/sudoers$`),
		newShape("@home", `^(~|\$home|/|~/\*?|/\*)$`),
		newShape("@homepath", homeFolder+`.`),
		newShape("@shellpipe", `\|(sudo)?(ba|z)?sh$`),
	}
})

// shapeTags returns the tags that a word has by its shape, or nil if it is prose.
func shapeTags(original, lower string) []string {
	if !mayHaveShape(lower) {
		return nil
	}
	// ${API_KEY and send_email( are identifiers too. Their closing brackets are already gone.
	identifier := strings.TrimSuffix(strings.TrimLeft(original, "${"), "(")
	isSSHFile := strings.HasPrefix(lower, "id_") || lower == "authorized_keys"
	if isIdentifier(identifier) && !isSSHFile {
		if isSecretVariable(identifier) {
			return []string{"@secretvar"}
		}
		return []string{"@name"}
	}
	isMarkdownLink := strings.Contains(lower, "](http")
	if isMarkdownLink && !strings.Contains(lower, "?") {
		return []string{"@url", "@cited"}
	}
	var tags []string
	for _, s := range shapes() {
		if s.pattern.MatchString(lower) {
			tags = append(tags, s.tag)
		}
	}
	return tags
}

// mayHaveShape rules out plain words, short numbers such as a year, and runs too long for an address.
func mayHaveShape(lower string) bool {
	const longestAddress = 2048
	if len(lower) > longestAddress {
		return false
	}
	mayBeAccount := len(lower) >= 6 && strings.ContainsAny(lower, "0123456789")
	return mayBeAccount || strings.ContainsAny(lower, `./\@_~$|`) || lower == "kubeconfig"
}

// isSecretVariable accepts GITHUB_TOKEN, but not a constant such as FIRST_PASS.
func isSecretVariable(name string) bool {
	return name == strings.ToUpper(name) && secrets.SecretName(name) && !strings.HasSuffix(name, "_PASS")
}
