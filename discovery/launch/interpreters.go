package launch

import (
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// An interpreter runs the script that is its first operand.
type interpreter struct {
	// The flags that take a value: inline ones hold code, loading ones name more of it, and settings do neither.
	inline, loading, settings []string
	// clusters is as in a grammar.
	clusters bool
	// hasModules is set when -m makes the operand a Python module.
	hasModules bool
}

// interpreterFor knows a program under any version: python3.12 is python.
func interpreterFor(name string) (interpreter, bool) {
	switch strings.TrimRight(name, "0123456789.") {
	case "node", "nodejs", "tsx", "ts-node", "vite-node", "jiti", "nodemon", "bun", "deno":
		return interpreter{
			inline:   []string{"-e", "--eval", "-p", "--print"},
			loading:  []string{"-r", "--require", "--import", "--loader", "--experimental-loader", "--preload"},
			settings: []string{"--env-file", "-C", "--conditions", "--tsconfig", "--project", "--cwd", "-c", "--config"},
		}, true
	case "python", "pythonw", "py", "pypy":
		return interpreter{inline: []string{"-c"}, settings: []string{"-W", "-X"}, clusters: true, hasModules: true}, true
	case "java":
		return interpreter{
			loading:  []string{"-cp", "-classpath", "--class-path", "-p", "--module-path"},
			settings: []string{"--add-opens", "--add-modules"},
		}, true
	case "ruby", "perl", "lua", "rscript", "osascript", "julia", "elixir":
		return interpreter{inline: []string{"-e", "-E"}, loading: []string{"-I", "-r"}}, true
	case "php":
		return interpreter{inline: []string{"-r"}, loading: []string{"-d", "-c"}}, true
	case "fastmcp", "mcp", "dotnet":
		return interpreter{settings: []string{"-t", "--transport"}}, true
	}
	if slices.Contains(shells, name) {
		return interpreter{settings: []string{"-o", "-O"}}, true
	}
	return interpreter{}, false
}

func (i interpreter) grammar() grammar {
	return grammar{valued: slices.Concat(i.inline, i.loading, i.settings), clusters: i.clusters}
}

// loadedCode returns what the flags load beside the script.
func (i interpreter) loadedCode(found flags) []string {
	loaded := found.values(i.loading...)
	for _, f := range found {
		// -javaagent:FILE has its file in its name.
		if strings.HasPrefix(f.name, "-javaagent") {
			loaded = append(loaded, f.name)
		}
	}
	return loaded
}

// haveRunSubcommand are the interpreters whose script may follow run or exec.
var haveRunSubcommand = []string{"bun", "deno", "fastmcp", "mcp", "dotnet"}

// interpret resolves an interpreter's arguments to the script or the module that it runs.
func (p *process) interpret(executable string, language interpreter, args []string) identity.Use {
	if language.hasModules && len(args) > 0 && len(args[0]) > len("-m") && strings.HasPrefix(args[0], "-m") {
		args = slices.Concat([]string{"-m", args[0][len("-m"):]}, args[1:])
	}
	found, operands := language.grammar().parse(args)
	if name := programName(executable); slices.Contains(haveRunSubcommand, name) {
		if rest, ok := p.subcommand(operands, "run", "exec"); ok {
			if name == "dotnet" && operands[0] == "run" {
				return p.dotnetRun(executable, rest)
			}
			var more flags
			more, operands = language.grammar().parse(rest)
			found = append(found, more...)
		}
	}
	p.chdir(found.last("--cwd"))
	p.qualifyByCode(language.loadedCode(found)...)

	for _, f := range found {
		// As in java -Dloader.main=CLASS.
		if strings.HasPrefix(f.name, "-D") && endsInOneOf(f.name, codeWords) {
			p.qualifyByPlace(f.value)
		}
	}

	if len(args) == 0 {
		return p.localCommand(executable)
	}
	if len(operands) == 0 || found.has(language.inline...) {
		return p.exactCommand(executable, args)
	}
	script, serverArgs := operands[0], operands[1:]
	if language.hasModules && found.has("-m") {
		return p.pythonModule(executable, script, serverArgs)
	}
	holdsArguments := strings.Contains(script, " -") || strings.Contains(script, "\n")
	if holdsArguments || mayHoldSecret(script) || isUnknownFlagValue(found, operands) {
		return p.exactCommand(executable, args)
	}
	p.harmless[script] = true
	p.trace.Script = p.resolvePath(script)
	style := styleOf(path.Base(p.trace.Script), probablySettings)
	// What follows `deno task` names one of the project's tasks, even if it is a word such as serve.
	if script == "task" && len(serverArgs) > 0 {
		style = anything
		serverArgs = operands
	}
	p.takeServerArguments(style, serverArgs)
	// A script without an ending may be an installed program, as in `bun run files` and `python .venv/bin/files`.
	if path.Ext(script) == "" {
		p.noteInstalledProgram(script)
		p.suspectArguments(anything, serverArgs[:min(len(serverArgs), 1)])
	}
	if path.Ext(script) != "" || !hasSlash(script) {
		p.noteInstalledScript(p.trace.Script)
	}
	p.suspectInstalled(executable)
	return p.localCommand(executable, p.trace.Script)
}

var scriptExtensions = []string{".js", ".mjs", ".cjs", ".ts", ".py", ".jar", ".rb"}

// isUnknownFlagValue reports whether the first operand is no script but a flag's value, as in `node --unknown value server.js`.
func isUnknownFlagValue(found flags, operands []string) bool {
	if len(found) == 0 || len(operands) < 2 {
		return false
	}
	return !strings.ContainsAny(operands[0], `./\`) && slices.Contains(scriptExtensions, path.Ext(operands[1]))
}
