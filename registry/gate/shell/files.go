package shell

import (
	"slices"
	"strings"
)

// textFlags take a message or a pattern, in any program.
var textFlags = []string{
	"--message", "--title", "--body", "--notes", "--description", "--grep", "--regexp", "--expression", "--format", "--query",
	"--exclude", "--exclude-dir", "--ignore",
}

// ownTextFlags are the further flags that take text in this program, or in this subcommand of git.
func (c Command) ownTextFlags() []string {
	switch c.Family() {
	case "grep", "egrep", "fgrep", "rg", "ag":
		return []string{"-e", "-A", "-B", "-C", "-m", "-g", "-t", "--glob", "--type", "--context", "--max-count"}
	case "sed":
		return []string{"-e"}
	case "awk", "gawk":
		return []string{"-v", "-F"}
	case "commit", "tag", "stash", "merge", "log":
		return []string{"-m", "-am", "-sm", "-qm", "-S", "-G"}
	case "gh":
		return []string{"-t", "-b", "-q"}
	case "zip":
		return []string{"-x"}
	case "find":
		// A find that acts on what it finds does touch the files that its patterns name.
		if c.HasArg("-delete") || slices.ContainsFunc(c.Args, isExecFlag) {
			return nil
		}
		return []string{"-name", "-iname", "-path", "-ipath", "-regex"}
	}
	if c.isInterpreter() {
		return []string{"-c", "-e", "--eval"}
	}
	return nil
}

// textValues returns how many of the arguments after a flag are its text, and so no files.
func (c Command) textValues(flag string) int {
	if c.Family() == "jq" && (flag == "--arg" || flag == "--argjson") {
		return 2
	}
	if slices.Contains(c.ownTextFlags(), flag) || slices.Contains(textFlags, flag) {
		return 1
	}
	return 0
}

// startsWithExpression reports whether the first operand is no file, as in `grep KEY a.txt` but not `grep -e KEY a.txt`.
func (c Command) startsWithExpression() bool {
	if !slices.Contains(filters, c.Program) {
		return false
	}
	givenByFlag := c.HasFlag("f", "--regexp", "--expression") || c.textValues("-e") > 0 && c.HasArg("-e")
	return !givenByFlag
}

// Files returns the arguments that may name a file, as in `--out=FILE`, `of=FILE` and `@FILE`.
func (c Command) Files() []string {
	if slices.Contains(printers, c.Program) {
		return nil
	}
	var files []string
	expressionDue := c.startsWithExpression()
	for i := 0; i < len(c.Args); i++ {
		arg := c.Args[i]
		name, value, assigns := strings.Cut(arg, "=")
		isText := strings.Contains(arg, "://") || strings.Contains(arg, "\n") || assigns && slices.Contains(textFlags, name)
		if arg == "" || isText {
			continue
		}
		switch {
		case arg[0] == '-' && !assigns:
			i += c.textValues(arg)
		case expressionDue && arg[0] != '-':
			expressionDue = false
		case assigns:
			files = append(files, strings.TrimPrefix(value, "@"))
		default:
			files = append(files, strings.TrimPrefix(arg, "@"))
		}
	}
	return files
}

// Opened returns the full paths of the files whose content the command may read or replace.
// exists, which may be nil, settles a word that need not be a file's name.
func (c Command) Opened(exists func(path string) bool) []string {
	if c.Program == "git" {
		c = c.GitSubcommand()
		if slices.Contains(gitListers, c.Program) {
			return nil
		}
	}
	if slices.Contains(listers, c.Program) {
		return nil
	}
	takesFiles := c.takesFiles()
	var opened []string
	for _, file := range append(c.Files(), c.PathsInCode()...) {
		name := InDir(c.Dir, file)
		if takesFiles || !readsAsField(file) || exists != nil && exists(name) {
			opened = append(opened, name)
		}
	}
	return opened
}

// readsAsField reports whether a word is as likely a field, such as users.key or import.meta.env, as a file.
func readsAsField(word string) bool {
	lower := strings.ToLower(word)
	hasEnding := strings.HasSuffix(lower, ".key") || strings.HasSuffix(lower, ".env")
	return hasEnding && len(word) > len(".env") && !strings.Contains(word, "/")
}

// PathsInCode returns the string literals of an interpreter's inline code that may be paths.
func (c Command) PathsInCode() []string {
	if !c.isInterpreter() {
		return nil
	}
	isQuote := func(r rune) bool { return r == '"' || r == '\'' || r == '`' }
	var paths []string
	for part := range strings.FieldsFuncSeq(c.Text(), isQuote) {
		if strings.Contains(part, ".") && !strings.ContainsAny(part, " \n(") {
			paths = append(paths, part)
		}
	}
	return paths
}

// signsOfWriting are the words and file modes by which inline code could change a file.
var signsOfWriting = []string{
	"write", "dump(", "put_", "puts", "append", "remove", "delete", "rm(", "rm_", "rmsync", "rmdir", "rmtree",
	"link", "rename", "replace", "move", "copy", "cp(", "cpsync", "trunc", "chmod", "touch",
	"system", "subprocess", "exec", "spawn", "popen", "shell", "inplace", "'w", "'a'", "'ab'", "'a+", "'x'", "'r+", "'>", "`",
}

// CodeMayWrite reports whether the command is an interpreter whose inline code could change a file.
func (c Command) CodeMayWrite() bool {
	if !c.isInterpreter() {
		return false
	}
	code := strings.ReplaceAll(strings.ToLower(c.Text()), `"`, "'")
	return slices.ContainsFunc(signsOfWriting, func(sign string) bool { return strings.Contains(code, sign) })
}
