package shell

import (
	"slices"
	"strings"
)

// What well-known programs do with their arguments.
var (
	// printers take text, not files.
	printers = []string{"echo", "printf", "write-host", "write-output"}
	// filters take an expression before their files.
	filters = []string{"grep", "egrep", "fgrep", "rg", "ag", "sed", "awk", "gawk", "jq", "yq"}
	// readers change no file that they are given.
	readers = []string{
		"cat", "tac", "bat", "less", "more", "head", "tail", "grep", "egrep", "fgrep", "rg", "ag", "jq", "diff", "cmp", "comm",
		"cut", "paste", "tr", "nl", "od", "xxd", "hexdump", "md5sum", "shasum", "sha256sum", "strings", "column", "shellcheck",
		"get-content", "select-string", "gh",
	}
	// listers do not even show what is in a file.
	listers = []string{
		"ls", "ll", "tree", "stat", "file", "wc", "du", "test", "[", "cd", "pushd", "which", "command", "realpath", "readlink",
		"dirname", "basename", "mkdir", "get-childitem", "get-item", "test-path", "dir",
	}
	copiers = []string{"cp", "rsync", "scp", "install", "copy", "copy-item"}
	// otherFileTakers also take files as their operands. add is git's.
	otherFileTakers = []string{"source", ".", "base64", "curl", "openssl", "tar", "zip", "add"}
	interpreters    = []string{"python", "node", "deno", "bun", "perl", "ruby", "php", "lua", "osascript"}

	gitReaders = []string{
		"add", "blame", "cat-file", "check-ignore", "commit", "diff", "grep", "log", "ls-files", "ls-tree", "rev-list", "rev-parse",
		"shortlog", "show", "status",
	}
	gitListers = []string{"check-ignore", "ls-files", "status"}
)

func (c Command) isInterpreter() bool { return slices.Contains(interpreters, c.Family()) }

// takesFiles reports whether the program's operands are known to be files.
func (c Command) takesFiles() bool {
	return slices.Contains(readers, c.Program) || slices.Contains(copiers, c.Program) ||
		slices.Contains(filters, c.Program) || slices.Contains(otherFileTakers, c.Program)
}

// CopiesToLast reports whether the command copies its other files to its last, and leaves them as they are.
func (c Command) CopiesToLast() bool {
	return slices.Contains(copiers, c.Family()) && !c.HasFlag("t", "--target-directory", "--remove-source-files")
}

// OnlyReads reports whether the command is known to change none of the files that it is given.
func (c Command) OnlyReads() bool {
	switch c.Family() {
	case "sort", "base": // base32 and base64
		return !c.HasFlag("o", "--output")
	case "uniq":
		return len(c.Operands()) < 2
	case "python":
		return c.HasArg("json.tool") && len(c.Operands()) <= 2
	case "find":
		return !c.HasFlag("", "-delete", "-fprint") && !c.execsWriter()
	case "fd", "fdfind":
		return !c.HasFlag("xX", "--exec", "--exec-batch")
	case "prettier", "biome", "taplo":
		return c.HasFlag("", "--check")
	}
	if slices.Contains(readers, c.Program) || slices.Contains(listers, c.Program) || c.Program == "type" {
		return true
	}
	return slices.Contains(filters, c.Program) && !c.HasFlag("i", "--in-place", "--inplace")
}

// execsWriter reports whether a find runs a program that is not known to only read.
func (c Command) execsWriter() bool {
	i := slices.IndexFunc(c.Args, isExecFlag)
	return i >= 0 && i+1 < len(c.Args) && !slices.Contains(readers, c.Args[i+1])
}

func isExecFlag(arg string) bool { return strings.HasPrefix(arg, "-exec") }

// IsGitReader reports whether a subcommand of git, given no flag, leaves the work tree as it is.
func IsGitReader(subcommand string) bool { return slices.Contains(gitReaders, subcommand) }

// KeepsWorkTree reports whether a GitSubcommand leaves the files that it is given as they are.
func (c Command) KeepsWorkTree() bool {
	switch c.Program {
	case "reset":
		return !c.HasFlag("", "--hard", "--merge", "--keep")
	case "restore":
		return c.HasFlag("S", "--staged") && !c.HasFlag("W", "--worktree")
	}
	return IsGitReader(c.Program) && !c.HasFlag("", "--output")
}
