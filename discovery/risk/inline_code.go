package risk

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var inlineCode = Rule{
	ID: "inline-code", Severity: Medium, server: findInlineCode,
	Title: "A config holds a program",
	Why: "Code in a config has no version and escapes review. " +
		"A shell line that only prepares the environment and starts one server is not reported.",
	Fix: "Move the code to a script under version control, and run that.",
}

func findInlineCode(s *server) []Finding {
	var found []Finding
	for _, c := range s.commands {
		if line, ok := c.inlineProgram(); ok {
			found = append(found, Finding{Line: line, About: c.program, Message: c.program + " runs code that is written in the config"})
		}
	}
	for _, p := range s.Definition.Other {
		if p.Name == "code" && !p.Value.IsZero() {
			found = append(found, Finding{Line: p.Value.Line, Message: "the entry's code field holds a program"})
		}
	}
	return found
}

func (c command) inlineProgram() (line int, ok bool) {
	if script, ok := c.script(); ok {
		return script.Line, !onlyLaunches(script.Reveal())
	}
	var flags []string
	switch strings.TrimRight(c.program, "0123456789.") {
	case "node", "nodejs", "bun", "tsx", "ts-node":
		flags = []string{"-e", "--eval", "-p", "--print"}
	case "python", "py", "pythonw":
		flags = []string{"-c"}
	case "ruby", "perl", "osascript", "lua", "rscript":
		flags = []string{"-e"}
	case "php":
		flags = []string{"-r"}
	case "deno":
		flags = []string{"eval"}
	case "pwsh", "powershell":
		for _, arg := range c.args {
			if containsAny(strings.ToLower(arg.Reveal()), "iex ", "iex(", "invoke-expression", "new-object") {
				return arg.Line, true
			}
		}
	}
	// The interpreter's own flags end at the script or module.
	for i, arg := range c.args {
		flag, _, _ := strings.Cut(arg.Reveal(), "=")
		if oneOf(flag, flags...) {
			return arg.Line, true
		}
		flagValue := i > 0 && oneOf(c.args[i-1].Reveal(), "-r", "--require", "--import", "--input-type", "-W", "-X")
		if flag == "-m" || !strings.HasPrefix(flag, "-") && !flagValue {
			break
		}
	}
	return 0, false
}

// onlyLaunches reports whether a script does no more than set up and start one program.
func onlyLaunches(script string) bool {
	file := parseScript(script)
	if file == nil {
		return false
	}
	programs := 0
	doesMore := false
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ForClause, *syntax.WhileClause, *syntax.FuncDecl:
			doesMore = true
		case *syntax.Redirect:
			if containsAny(node.Word.Lit(), "/dev/tcp/", "/dev/udp/") {
				doesMore = true
			}
		case *syntax.Word:
			return false // a substitution fetches a value, such as a token
		case *syntax.CallExpr:
			if len(node.Args) > 0 && !onlySetsUp(node.Args[0].Lit()) {
				programs++
			}
		}
		return true
	})
	return programs <= 1 && !doesMore
}

func onlySetsUp(program string) bool {
	return oneOf(program, "cd", "source", ".", "set", "unset", "nvm", "conda", "mkdir", "test", "true", "exit", "tee", "umask", "ulimit")
}
