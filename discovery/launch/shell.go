package launch

import (
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// posixLine resolves the operands of sh -c: a script and its parameters.
func (p *process) posixLine(shell string, operands []string) identity.Use {
	line, parameters := operands[0], operands[1:]
	// A script that does not parse has no statements, and so is known by its exact text.
	script, _, _ := ParseScript(line)
	mayUseParameters := len(parameters) > 0 && strings.Contains(line, "$")
	if mayUseParameters {
		script.Plain = false
	} else {
		// Another shell around this one may group the words otherwise.
		p.qualifyByArguments(servers, parameters)
	}
	if script.Plain && len(script.Statements) == 1 {
		p.splitWords[line] = script.Statements[0].Words
	}
	return p.runScript(shell, operands, script)
}

// windowsLine resolves a line for cmd, PowerShell or wsl, given as one word or as several.
func (p *process) windowsLine(shell string, args []string) identity.Use {
	words := args
	if len(args) == 1 {
		if split := p.splitCommand(args[0]); split != nil {
			p.splitWords[args[0]] = split
			words = split
		}
	}
	return p.runScript(shell, args, windowsScript(shell, words))
}

// windowsScript groups words into statements, at each operator that is a word of its own and each ; that ends a word.
func windowsScript(shell string, words []string) Script {
	script := Script{Plain: true}
	var current []string
	endStatement := func() {
		script.Statements = append(script.Statements, Statement{Words: current})
		current = nil
	}
	for _, word := range words {
		word, endsStatement := strings.CutSuffix(word, ";")
		switch word {
		case "&&", "&":
			endStatement()
		case "||":
			script.Plain = false
			endStatement()
		case "|":
			script.Plain = false
			script.Piped = true
			endStatement()
		default:
			if hidesCommand(shell, word) {
				script.Plain = false
			}
			if word != "" {
				current = append(current, strings.TrimPrefix(word, "$env:"))
			}
			if endsStatement {
				endStatement()
			}
		}
	}
	endStatement()
	return script
}

// hidesCommand reports whether an operator inside a word starts another command, as in a&b.
func hidesCommand(shell, word string) bool {
	if strings.ContainsAny(word, "|`\n") || strings.Contains(word, "$(") {
		return true
	}
	if shell != "cmd" && strings.ContainsAny(word, ";(") {
		return true
	}
	afterAmpersands := strings.Split(word, "&")[1:]
	return slices.ContainsFunc(afterAmpersands, func(part string) bool { return !isURLParameter(part) })
}

func isURLParameter(text string) bool {
	name, _, hasValue := strings.Cut(text, "=")
	return hasValue && isVariableName(name) && !strings.Contains(text, " ")
}

// runScript resolves a script to the server that its last command starts. If it does any
// other work, its source becomes part of the identity, so that no allow carries over.
func (p *process) runScript(shell string, source []string, script Script) identity.Use {
	others := slices.DeleteFunc(script.Statements, func(s Statement) bool { return len(s.Words) == 0 })
	// No one command of a pipeline is the server.
	var serverWords []string
	if len(others) > 0 && !script.Piped {
		serverWords = others[len(others)-1].Words
		others = others[:len(others)-1]
	}

	doesOtherWork := !script.Plain
	for _, statement := range others {
		argv := p.takeAssignments(statement.Words)
		if len(argv) == 0 || p.applySetup(argv) {
			continue
		}
		doesOtherWork = true
		// Half of the steps are kept for the server itself.
		if len(p.trace.Steps) < maxSteps/2 {
			p.runBeside(argv)
		}
	}

	child := p.fork()
	if doesOtherWork {
		child.qualifyByCode(source...)
		child.wholeLineCounts = true
	}
	argv := child.takeAssignments(serverWords)
	if server := child.run(argv); !server.Identity.IsZero() {
		return server
	}
	return p.exactCommand(shell, source)
}

// applySetup applies a command that only prepares the folder or the variables, and reports whether it is one.
func (p *process) applySetup(argv []string) bool {
	command, args := argv[0], argv[1:]
	switch strings.ToLower(command) {
	case "cd", "pushd", "set-location":
		p.chdir(lastWord(args))
		return true
	case "set":
		p.assign(strings.Join(args, " "))
		return true
	case "source", ".":
		return len(args) == 1 && p.isSetupFile(args[0])
	case "nvm":
		return len(args) > 0 && args[0] == "use"
	}
	return slices.Contains([]string{"unset", "chcp", "true", ":"}, command)
}

// isSetupFile reports whether a sourced file is taken only to set variables:
// a .env, a virtual environment's activate, or a file from outside the project.
func (p *process) isSetupFile(word string) bool {
	file := p.resolvePath(word)
	name := path.Base(file)
	if name == "activate" {
		p.virtualEnv = path.Dir(path.Dir(file))
	}
	if strings.Contains(name, ".env") || name == "activate" {
		return true
	}
	return isRooted(file) && !p.suppliedByProject(file)
}
