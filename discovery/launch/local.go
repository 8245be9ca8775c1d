package launch

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// pythonProjectRunners run a command in a Python project's environment, as `poetry run python server.py` does.
var pythonProjectRunners = []string{"poetry", "pipenv", "pdm", "hatch", "pixi", "rye"}

// localProgram resolves a program that is not known to download anything or to start another.
func (p *process) localProgram(command string, args []string) identity.Use {
	p.trace.ServerArgs = args
	executable := withoutTokens(WithFallbacks(command))
	// The slash of @acme/files is no path's.
	if hasSlash(executable) && !isNpmName(executable) {
		executable = p.resolvePath(executable)
		p.trace.Script = executable
	}
	if mayHoldSecret(command) {
		p.harmless[command] = false
		return p.exactCommand(Redacted, prepend(command, args))
	}

	name := programName(command)
	if name == "docker-compose" {
		if server := p.compose(args); !server.Identity.IsZero() {
			return server
		}
	}
	if slices.Contains(pythonProjectRunners, name) {
		if argv, _ := p.subcommand(args, "run"); len(argv) > 0 && generalPurpose(programName(argv[0])) {
			p.pythonProject = p.resolvePath(".")
			return p.run(argv)
		}
	}
	if language, ok := interpreterFor(name); ok {
		return p.interpret(executable, language, args)
	}
	if slices.Contains(projectRunners, name) {
		p.qualifyByCode(args...)
		p.suspectArguments(anything, args)
		p.noteProjectProgram(args)
		return p.localCommand(executable, p.resolvePath("."))
	}
	if slices.Contains(runners, name) || isReference(executable) {
		return p.exactCommand(executable, args)
	}
	if name == "docker-mcp" {
		p.suspectBehindGateway(args)
	}
	if !hasSlash(executable) {
		p.qualifyByFolder(p.virtualEnv)
	}
	p.noteCommandInArgs(args)
	p.takeServerArguments(styleOf(name, anything), args)
	p.noteInstalledProgram(executable)
	return p.localCommand(executable)
}

// noteProjectProgram finds the installed program in `pnpm exec files`, `yarn files` and `poetry run files`.
func (p *process) noteProjectProgram(args []string) {
	found, argv := npmFlags.parse(args)
	if rest, ok := p.subcommand(argv, "exec", "run"); ok {
		_, argv = npmFlags.parse(rest)
	}
	if len(argv) > 0 && isPackageName(argv[0]) && !slices.Contains(commonWords, argv[0]) {
		there := p.fork()
		there.chdir(found.last("-C", "--dir", "--cwd", "--prefix"))
		there.noteInstalledProgram(argv[0])
	}
}

// mayHoldSecret reports whether a word in a program's or a script's place is really a URL, an assignment or a credential.
func mayHoldSecret(word string) bool {
	return strings.Contains(word, "://") || strings.Contains(word, "=") || isMisplacedToken(word)
}

// localCommand returns the identity that consists of these words, which are shown, and the qualifiers so far.
func (p *process) localCommand(words ...string) identity.Use {
	for _, word := range words {
		p.qualifyByVariables(word)
	}
	return identity.Use{Identity: identity.FromCommand(words, p.allQualifiers())}
}

// exactCommand returns the identity of a command that only its exact arguments tell from others. They are not shown.
func (p *process) exactCommand(command string, args []string) identity.Use {
	p.qualifyByCode(args...)
	p.suspectArguments(anything, args)
	// The compose file is the current folder's.
	if slices.Contains(args, "compose") {
		p.qualifyByFolder(p.cwd)
	}
	return p.localCommand(withoutTokens(command))
}
