package risk

import (
	"iter"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/doorman/doorman/discovery"
)

// A command is one program that a definition runs, with its exact arguments.
type command struct {
	// program is the base name in lower case, without a Windows extension.
	program string
	line    int
	args    []discovery.Value
}

// commandsOf lists each layer of a launch, and each command in its shell scripts and helpers.
func commandsOf(d discovery.Definition) []command {
	steps := d.Steps
	if len(steps) == 0 && !d.Command.IsZero() {
		steps = [][]discovery.Value{d.Words()}
	}
	var commands []command
	for _, step := range steps {
		commands = appendCommand(commands, step, 0)
	}
	// A whole shell line in the command field, too involved to have been unwrapped.
	if len(d.Args) == 0 && strings.ContainsAny(d.Command.Reveal(), "|;&") {
		commands = appendScript(commands, d.Command, 0)
	}
	for _, helper := range d.Helpers {
		commands = appendScript(commands, helper.Value, 0)
	}
	return commands
}

// Limits on the shell text that is parsed. Longer scripts are inline code whatever they say.
const (
	maxNesting = 4
	maxScript  = 16 << 10
)

func appendCommand(commands []command, words []discovery.Value, depth int) []command {
	if len(words) == 0 {
		return commands
	}
	c := command{program: programName(words[0].Reveal()), line: words[0].Line, args: words[1:]}
	commands = append(commands, c)
	if depth == maxNesting {
		return commands
	}
	if script, ok := c.script(); ok {
		return appendScript(commands, script, depth+1)
	}
	if oneOf(c.program, "exec", "env", "nohup", "command") || elevates(c.program) {
		next := slices.IndexFunc(c.args, func(v discovery.Value) bool {
			return !strings.HasPrefix(v.Reveal(), "-") && !strings.Contains(v.Reveal(), "=")
		})
		if next >= 0 {
			return appendCommand(commands, c.args[next:], depth+1)
		}
	}
	return commands
}

func appendScript(commands []command, script discovery.Value, depth int) []command {
	file := parseScript(script.Reveal())
	if file == nil {
		return commands
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			words := make([]discovery.Value, len(call.Args))
			for i, word := range call.Args {
				text := script.Reveal()[word.Pos().Offset():word.End().Offset()]
				words[i] = discovery.NewValue(unquoted(text), script.Line)
			}
			commands = appendCommand(commands, words, depth)
		}
	}
	return commands
}

// unquoted drops a shell word's quotes and leaves its variables as written.
func unquoted(word string) string {
	for _, quote := range []string{`"`, `'`} {
		rest, opens := strings.CutPrefix(word, quote)
		inner, closes := strings.CutSuffix(rest, quote)
		if opens && closes && !strings.Contains(inner, quote) {
			return inner
		}
	}
	return strings.ReplaceAll(word, `"`, "")
}

// parseScript returns nil for text that is too long or is not shell.
func parseScript(text string) *syntax.File {
	if len(text) > maxScript {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil
	}
	return file
}

func programName(path string) string {
	name := strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:])
	for _, extension := range []string{".exe", ".cmd", ".bat", ".ps1"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}

// script returns the text that a POSIX shell is given with -c.
func (c command) script() (discovery.Value, bool) {
	if !oneOf(c.program, "sh", "bash", "zsh", "dash", "ksh", "ash", "fish") {
		return discovery.Value{}, false
	}
	for i := range len(c.args) - 1 {
		flag := c.args[i].Reveal()
		shortFlags := strings.HasPrefix(flag, "-") && !strings.HasPrefix(flag, "--") // such as -lc
		if shortFlags && strings.Contains(flag, "c") {
			return c.args[i+1], true
		}
	}
	return discovery.Value{}, false
}

// flags yields each flag with what may be its value: the text after =, else the next argument.
func (c command) flags() iter.Seq2[string, discovery.Value] {
	return func(yield func(string, discovery.Value) bool) {
		for i, arg := range c.args {
			flag, text, joined := strings.Cut(arg.Reveal(), "=")
			if !strings.HasPrefix(flag, "-") {
				continue
			}
			value := discovery.Value{Line: arg.Line}
			if joined {
				value = discovery.NewValue(text, arg.Line)
			} else if i+1 < len(c.args) {
				value = discovery.NewValue(c.args[i+1].Reveal(), arg.Line)
			}
			if !yield(flag, value) {
				return
			}
		}
	}
}
