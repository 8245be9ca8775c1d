package shell

import (
	"path"
	"slices"
	"strings"
)

// Command is one program that a script runs, without its wrappers.
type Command struct {
	// Program is the lower-case base name, and Path the word that named it.
	Program, Path string
	Args          []string
	Dir           string
	// Input is the text that it is known to be fed.
	Input string
}

func newCommand(words []string, dir, input string) Command {
	if len(words) == 0 {
		return Command{}
	}
	program := strings.TrimSuffix(strings.ToLower(path.Base(words[0])), ".exe")
	return Command{Program: program, Path: words[0], Args: words[1:], Dir: dir, Input: input}
}

// Family is the program without its version: python for python3.12.
func (c Command) Family() string { return strings.TrimRight(c.Program, "0123456789.") }

// Text is all that the command is told, such as an interpreter's inline code or a patch.
func (c Command) Text() string { return strings.Join(c.Args, "\n") + "\n" + c.Input }

// Operands are the arguments that are not flags.
func (c Command) Operands() []string { return operands(c.Args) }

func operands(args []string) []string {
	var found []string
	for i, arg := range args {
		if arg == "--" {
			return append(found, args[i+1:]...)
		}
		if arg != "" && arg[0] != '-' {
			found = append(found, arg)
		}
	}
	return found
}

// HasArg reports whether any argument is exactly one of the words.
func (c Command) HasArg(words ...string) bool {
	return slices.ContainsFunc(c.Args, func(arg string) bool { return slices.Contains(words, arg) })
}

// HasFlag reports whether any of the short letters, alone or in a cluster, or any of the whole flags is given.
func (c Command) HasFlag(letters string, whole ...string) bool {
	return slices.ContainsFunc(c.Args, func(arg string) bool { return isFlag(arg, letters, whole...) })
}

func isFlag(arg, letters string, whole ...string) bool {
	name, _, _ := strings.Cut(strings.ToLower(arg), "=")
	isCluster := len(arg) > 1 && arg[0] == '-' && arg[1] != '-'
	return slices.Contains(whole, name) || isCluster && strings.ContainsAny(arg[1:], letters)
}

// GitSubcommand returns git's subcommand as a command of its own: `push origin` for `git -C app push origin`.
func (c Command) GitSubcommand() Command {
	dir := c.Dir
	for i := 0; i < len(c.Args); i++ {
		switch arg := c.Args[i]; {
		case arg == "-C" && i+1 < len(c.Args):
			i++
			dir = InDir(dir, c.Args[i])
		case arg == "-c":
			i++
		case !strings.HasPrefix(arg, "-"):
			return newCommand(c.Args[i:], dir, c.Input)
		}
	}
	return Command{}
}
