package launch

// This file places an argument. Whatever it cannot place as a setting tells servers apart,
// so a word that is missing from a list here costs a second allow, and never admits a second server.

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
)

type argumentKind uint8

const (
	// aSetting is a credential, a number, a database address or the like.
	aSetting argumentKind = iota
	// aMode is a word such as stdio.
	aMode
	aFolder
	// aFile may be code, or a list of servers.
	aFile
	// aTarget is a web address.
	aTarget
	// aWord is anything else.
	aWord
)

// An argumentStyle is what a program is likely to be given. It decides whether an unknown path is taken for a folder.
type argumentStyle uint8

// The styles, from the most harmless.
const (
	// folders are for a filesystem server, and databases for a program that is named after one.
	folders argumentStyle = iota
	databases
	// settings are for a program that is named like a server.
	settings
	// probablySettings are for a package or a script whose name says nothing.
	probablySettings
	// anything is for a program that may well start another.
	anything
	// servers are for a program whose name says that it starts or reaches others.
	servers
)

// runnerWords are in the names of programs that start or reach others.
var runnerWords = []string{
	"wrap", "wrapper", "proxy", "run", "runner", "launch", "launcher", "bridge", "gateway", "hub", "exec", "shim", "inspector", "adapter",
}

// styleOf goes by a program's name, and returns otherwise if that says nothing.
func styleOf(name string, otherwise argumentStyle) argumentStyle {
	words := nameWords(name)
	has := func(list ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, word) })
	}
	switch {
	case has(runnerWords...):
		return servers
	case !has("mcp", "server"):
		return otherwise
	case has("filesystem"):
		return folders
	case has(databaseSchemes...):
		return databases
	}
	return settings
}

// The last words in the names of flags and variables.
var (
	folderWords   = []string{"dir", "dirs", "directory", "directories", "folder", "folders", "root", "roots", "workspace", "vault", "home"}
	databaseWords = []string{"database", "db", "dbname", "dsn"}
	hostWords     = []string{"host", "hostname"}
	// codeWords take a path that is code, whatever it looks like.
	codeWords = []string{"plugin", "plugins", "module", "require", "import", "script", "command", "cmd", "exec", "entry", "main", "class"}
	// settingWords take a value that names no code and no server.
	settingWords = []string{
		"transport", "port", "timeout", "level", "timezone", "tz", "locale", "lang", "language", "encoding", "format",
		"browser", "device", "viewport", "size", "caps", "toolsets", "region", "user", "username", "header", "headers",
		"tools", "clientid", "apiclientid",
	}
)

// modes say how a server runs, not which.
var modes = []string{"mcp", "mcp-server", "server", "serve", "start", "stdio", "sse", "http", "streamable-http"}

var databaseSchemes = []string{
	"postgres", "postgresql", "mysql", "mariadb", "mssql", "sqlserver", "oracle", "sqlite", "sqlite3", "duckdb", "jdbc", "odbc",
	"mongodb", "redis", "rediss", "valkey", "neo4j", "bolt", "clickhouse", "cockroachdb", "snowflake", "cassandra", "libsql",
}

// The endings of files that hold code, of those that may list servers, and of those that do neither.
var (
	codeEndings = []string{
		".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".tsx", ".py", ".pyz", ".rb", ".php", ".phar", ".pl", ".lua", ".go", ".r", ".jl", ".exs",
		".sh", ".bash", ".zsh", ".ps1", ".cmd", ".bat", ".exe", ".jar", ".dll", ".so", ".dylib", ".wasm", ".bin", ".appimage",
		".csproj", ".nix", ".tgz", ".gz", ".whl", ".zip", ".mcpb", ".dxt",
	}
	listEndings = []string{".json", ".jsonc", ".yaml", ".yml", ".toml"}
	dataEndings = []string{".db", ".sqlite", ".sqlite3", ".duckdb", ".log", ".env", ".pem", ".crt", ".key"}
)

func (p *process) kindOf(a argument, style argumentStyle) argumentKind {
	switch {
	case isCredential(a, style):
		return aSetting
	case isWebAddress(a.value):
		return aTarget
	case isDatabaseAddress(a), isNumber(a.value), isOwnHost(a):
		return aSetting
	case slices.Contains([]string{"", "true", "false"}, strings.ToLower(a.value)):
		return aSetting
	case isSettingFlagValue(a, style):
		return aSetting
	case slices.Contains(modes, a.value):
		return aMode
	case strings.Contains(a.value, "://"):
		return aWord
	case slices.Contains(dataEndings, strings.ToLower(path.Ext(a.value))):
		return aSetting
	case style == folders && a.flag == "":
		return aFolder
	case isReference(a.value):
		return p.kindOfVariable(a)
	}
	return p.kindOfPath(a, style)
}

func isSettingFlagValue(a argument, style argumentStyle) bool {
	// In `runner --no-browser notes`, the flag is a switch and notes is what runs.
	mayBeOperand := style >= anything && a.first < a.last && len(nameWords(a.flag)) > 1 && !endsInOneOf(a.flag, []string{"level"})
	mayBeCode := looksLikePath(a.value) || namesCode(a.value) || strings.HasPrefix(a.value, "@")
	isNamed := endsInOneOf(a.flag, settingWords) || a.flag == "--access-mode"
	return isNamed && !mayBeOperand && !mayBeCode
}

// kindOfVariable goes by the variable's name, since its value is not known.
func (p *process) kindOfVariable(a argument) argumentKind {
	name, _, _ := cutReference(a.value)
	_, isProjectFolder := p.command.Folders[name]
	words := nameWords(name)
	isDatabase := func(word string) bool {
		return slices.Contains(databaseWords, word) || slices.Contains(databaseSchemes, word) || word == "pg"
	}
	switch {
	case secrets.SecretName(name) || slices.ContainsFunc(words, isDatabase):
		return aSetting
	case isProjectFolder || name == "PWD" || name == "USERPROFILE" || endsInOneOf(name, folderWords) || endsInOneOf(a.flag, folderWords):
		return aFolder
	}
	return aWord
}

// kindOfPath tells a folder from a file that may be run. It returns aWord for what is no path.
func (p *process) kindOfPath(a argument, style argumentStyle) argumentKind {
	takesPath := style < anything && hasSlash(a.value) && endsInOneOf(a.flag, []string{"path", "repository", "repo"})
	saysFolder := takesPath || endsInOneOf(a.flag, folderWords)
	// As in --command "./start --fast".
	holdsArguments := strings.Contains(a.value, " -")
	if holdsArguments || !saysFolder && !looksLikePath(a.value) && !namesCode(a.value) {
		return aWord
	}
	file := p.resolvePath(a.value)
	var info os.FileInfo
	if isRooted(file) {
		info, _ = os.Stat(p.onDisk(file))
	}
	switch {
	case endsInOneOf(a.flag, codeWords):
		return aFile
	case info != nil && info.IsDir():
		return aFolder
	case info != nil && info.Mode()&0o111 != 0, namesCode(a.value), inBinFolder(file):
		return aFile
	case saysFolder || style < anything || strings.HasSuffix(a.value, "/") || strings.Trim(a.value, "./~") == "":
		return aFolder
	}
	return aFile
}

func isWebAddress(value string) bool {
	scheme, _, isURL := strings.Cut(strings.ToLower(value), "://")
	return isURL && slices.Contains([]string{"http", "https", "ws", "wss"}, scheme) && !strings.ContainsFunc(value, unicode.IsSpace)
}

// isCredential reports whether a value is a credential or its file, and nothing besides.
func isCredential(a argument, style argumentStyle) bool {
	isRandom := style < anything && !looksLikePath(a.value) && !strings.ContainsAny(a.value, ".@ ") && secrets.TokenLike(a.value)
	name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(a.flag), "-file"), "-path")
	hasParts := strings.ContainsAny(a.value, "{ ") && !isReference(a.value)
	isNamed := secrets.SecretName(a.flag) || secrets.SecretName(name) || strings.HasSuffix(name, "client-id")
	return isNamed || isRandom || a.holdsSecret && !hasParts && !strings.Contains(a.value, "://")
}

func isDatabaseAddress(a argument) bool {
	value := strings.ToLower(a.value)
	scheme, _, hasScheme := strings.Cut(value, ":")
	scheme, _, _ = strings.Cut(scheme, "+") // as in mongodb+srv
	isConnectionString := strings.Contains(value, ";database=") || strings.Contains(value, ";initial catalog=") ||
		strings.Contains(value, " dbname=")
	isNamed := endsInOneOf(strings.TrimSuffix(a.flag, "-path"), databaseWords)
	return hasScheme && slices.Contains(databaseSchemes, scheme) || isConnectionString || isNamed
}

// isNumber accepts a unit, as in 30s and 10MB.
func isNumber(value string) bool {
	digits := strings.TrimRightFunc(value, unicode.IsLetter)
	_, err := strconv.ParseFloat(digits, 64)
	return err == nil && len(value)-len(digits) <= len("ms")
}

// isOwnHost reports whether a value is an address to listen on, as in --host 0.0.0.0. Elsewhere, localhost:8080 may be a target.
func isOwnHost(a argument) bool {
	if !endsInOneOf(a.flag, []string{"host", "hostname", "bind", "listen", "addr", "address"}) || strings.ContainsAny(a.value, `/\@?#`) {
		return false
	}
	id, err := identity.FromURL("tcp://" + a.value)
	return err == nil && id.Loopback()
}

// endsInOneOf reports whether a name's last word is in the list.
func endsInOneOf(name string, list []string) bool {
	return slices.Contains(list, lastWord(nameWords(name)))
}

// nameWords splits a name at its punctuation, in lower case.
func nameWords(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func namesCode(value string) bool {
	ending := strings.ToLower(path.Ext(value))
	return slices.Contains(codeEndings, ending) || slices.Contains(listEndings, ending)
}

func inBinFolder(file string) bool {
	return slices.Contains([]string{"bin", ".bin", "sbin"}, path.Base(path.Dir(file)))
}
