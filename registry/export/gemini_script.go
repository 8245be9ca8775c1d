package export

// Gemini CLI skips a server in its system settings, and excludes its name, if anyone but root
// could change a file that it starts. This file finds the files that it looks at.

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

var (
	geminiInterpreters = []string{
		"sh", "bash", "zsh", "dash", "ksh", "fish", "csh", "tcsh", "cmd", "pwsh", "powershell", "osascript", "cscript", "wscript",
		"node", "nodejs", "deno", "bun", "tsx", "ts-node", "ts-node-esm", "python", "python2", "python3", "py",
		"ruby", "perl", "php", "lua", "rscript",
	}
	// inlineFlags give an interpreter its code, after which Gemini CLI looks no further. loadFlags give it a file of any kind.
	inlineFlags = []string{"-c", "-e", "-p", "--eval", "--print", "-command", "-encodedcommand"}
	loadFlags   = []string{
		"-r", "-f", "-file", "--require", "--import", "--loader", "--experimental-loader", "--preload",
		"--env-file", "--env-file-if-exists",
	}
	// dataEndings are common on files that Gemini CLI does not take for scripts.
	dataEndings = []string{".json", ".toml", ".yaml", ".yml", ".db", ".log", ".txt"}
)

// checkedFiles returns the program, if it is given as a path, and the scripts that it is given if it is an interpreter.
// In doubt it returns a file too many, which costs a name its tie where one too few would cost the server.
func checkedFiles(line []string) []string {
	if len(line) == 0 {
		return nil
	}
	var files []string
	program := forwardSlashes(line[0])
	if strings.Contains(program, "/") {
		files = append(files, line[0])
	}
	name := strings.ToLower(path.Base(program))
	for _, ending := range []string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, ending)
	}
	switch {
	case name == "env":
		return append(files, checkedFiles(afterEnv(line[1:]))...)
	case slices.Contains(geminiInterpreters, name):
		return append(files, scriptsAmong(line[1:], name == "cmd")...)
	}
	return files
}

// afterEnv returns the command among the arguments of env.
func afterEnv(args []string) []string {
	for len(args) > 0 {
		switch word := args[0]; {
		case slices.Contains([]string{"-u", "--unset", "-C", "--chdir"}, word):
			args = args[min(2, len(args)):]
		case strings.HasPrefix(word, "-S") || strings.HasPrefix(word, "--split-string"):
			first := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(word, "-S"), "--split-string"), "=")
			args = strings.Fields(first + " " + strings.Join(args[1:], " "))
		case strings.HasPrefix(word, "-") || strings.Contains(word, "="):
			args = args[1:]
		default:
			return args
		}
	}
	return nil
}

// scriptsAmong stops at the first script that cannot be a flag's value: what follows is that script's own arguments.
func scriptsAmong(args []string, hasSlashFlags bool) []string {
	var scripts []string
	previous := ""
	for _, word := range args {
		flag, value, _ := strings.Cut(word, "=")
		switch {
		case slices.Contains(inlineFlags, strings.ToLower(flag)):
			return scripts
		case slices.Contains(loadFlags, flag) && isFilePath(value):
			scripts = append(scripts, value)
		case hasSlashFlags && len(word) == len("/c") && word[0] == '/':
		case slices.Contains(loadFlags, strings.ToLower(previous)) && isFilePath(word):
			scripts = append(scripts, word)
		case isFilePath(word) && !slices.Contains(dataEndings, path.Ext(word)):
			scripts = append(scripts, word)
			if !strings.HasPrefix(previous, "-") {
				return scripts
			}
		}
		previous = word
	}
	return scripts
}

// isFilePath tells /srv/a, C:\a and ./a from a package such as @acme/a.
func isFilePath(word string) bool {
	word = forwardSlashes(word)
	return strings.IndexAny(word, "/.~") == 0 || strings.Index(word, ":/") == 1
}

// geminiWouldSkip reports whether Gemini CLI may skip a definition on some machine: one of its files is not root's here, or is not here.
func (in Input) geminiWouldSkip(line []string) bool {
	return slices.ContainsFunc(checkedFiles(line), func(file string) bool {
		// Doorman cannot tell who may write a file on Windows.
		return in.Machine.OS == "windows" || !filepath.IsAbs(file) || in.inHomeFolder(file) || !onlyRootChanges(in.Machine, file)
	})
}

// onlyRootChanges reports whether a file exists, and only root can write it and the folders above it, through links too.
func onlyRootChanges(m host.Machine, file string) bool {
	for _, step := range []string{filepath.Clean(file), textfile.Resolved(file)} {
		for ; step != m.Root; step = filepath.Dir(step) {
			info, err := os.Lstat(step)
			if err != nil || !onlyRootWrites(info) {
				return false
			}
			if step == filepath.Dir(step) {
				break
			}
		}
	}
	return true
}
