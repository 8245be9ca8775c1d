package gate

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/registry/manifest"
)

// role is what an argument is for, going by its name.
type role uint8

const (
	noRole role = iota
	prose
	pathName
	workingDir
	commandLine
	commandArgs
	credential
	// typedText is a command only when a shell receives it.
	typedText
)

var (
	proseNames = []string{
		"content", "contents", "body", "message", "description", "title", "query", "q", "search", "pattern", "patterns", "glob", "regex",
		"comment", "prompt", "summary", "string", "diff", "selector", "exclude", "excludes", "ignore", "pointer",
	}
	pathNames = []string{
		"path", "paths", "file", "files", "filename", "filenames", "filepath", "filepaths", "pathname",
		"dir", "directory", "directories", "folder", "source", "sources", "src", "destination", "dest", "dst", "target",
		"uri", "uris", "url", "attachment", "attachments", "keyfile", "output",
	}
	dirNames     = []string{"cwd", "workdir", "workingdir", "workingdirectory", "dirpath"}
	commandNames = []string{
		"command", "commands", "cmd", "cmds", "commandline", "cmdline", "shellcommand", "bashcommand", "argv", "executable", "program",
	}
	argsNames       = []string{"args", "arguments"}
	credentialNames = []string{
		"password", "passwd", "passphrase", "apikey", "xapikey", "apitoken", "accesstoken", "refreshtoken",
		"clientsecret", "secretkey", "secretaccesskey", "authorization",
	}
	typedNames = []string{"script", "input", "code", "text", "keys"}
)

func roleOf(name string) role {
	words := wordsOf(name)
	if len(words) == 0 {
		return noRole
	}
	whole := strings.Join(words, "")
	first, last := words[0], words[len(words)-1]
	switch {
	case slices.Contains(commandNames, whole):
		return commandLine
	case slices.Contains(argsNames, whole):
		return commandArgs
	case slices.Contains(credentialNames, whole):
		return credential
	case slices.Contains(dirNames, whole):
		return workingDir
	case slices.Contains(typedNames, last):
		return typedText
	case slices.Contains(proseNames, last), first == "exclude":
		return prose
	case slices.Contains(pathNames, last):
		return pathName
	case slices.Contains(proseNames, first):
		return prose
	case slices.Contains(pathNames, whole):
		return pathName
	}
	return noRole
}

// roleCache remembers roleOf for the names that the rows of a table repeat.
// The speed goal for 20 MB of arguments needs it: see BenchmarkRun's "20 MB of paths".
type roleCache map[token]role

const maxCachedRoles = 4096

func (cache roleCache) of(name token) role {
	r, cached := cache[name]
	if cached {
		return r
	}
	r = roleOf(name.text())
	if len(cache) < maxCachedRoles {
		cache[name] = r
	}
	return r
}

// wordsOf splits a name into words, and drops their numbers, as in file2.
func wordsOf(name string) []string {
	words := manifest.Words(name[:min(len(name), maxName)])
	for i := range words {
		words[i] = strings.TrimRight(words[i], "0123456789")
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}

func containsAny(list, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, word) })
}
