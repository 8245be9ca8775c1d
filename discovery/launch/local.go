package launch

import (
	"cmp"
	"path"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// An interpreter runs the script that is its first operand.
type interpreter struct {
	grammar
	// inline flags hold code, and loading flags name more of it.
	inline, loading string
}

func interpreterFor(name string) (interpreter, bool) {
	const nodeLoading = "-r --require --import --loader --experimental-loader --preload"
	switch strings.TrimRight(name, "0123456789.") {
	case "node", "nodejs", "tsx", "ts-node", "vite-node", "jiti", "nodemon", "bun", "deno":
		return interpreter{grammar{valued: nodeLoading + " -e --eval -p --print --env-file -C --conditions --tsconfig --project --cwd -c --config"}, "-e --eval -p --print", nodeLoading}, true
	case "python", "pythonw", "py", "pypy":
		return interpreter{grammar{valued: "-c -W -X", clusters: true}, "-c", ""}, true
	case "java":
		return interpreter{grammar{valued: "-cp -classpath --class-path -p --module-path --add-opens --add-modules"}, "", "-cp -classpath --class-path -p --module-path"}, true
	case "ruby", "perl", "lua", "rscript", "osascript", "julia", "elixir":
		return interpreter{grammar{valued: "-e -E -I -r"}, "-e -E", "-I -r"}, true
	case "php":
		return interpreter{grammar{valued: "-r -d -c"}, "-r", "-d -c"}, true
	case "fastmcp", "mcp", "dotnet":
		return interpreter{grammar{valued: "-t --transport"}, "", ""}, true
	}
	return interpreter{grammar: grammar{valued: "-o -O"}}, among(name, shells)
}

// Runners do whatever their arguments say. Project runners take that from the current folder too.
const (
	runners = "ssh kubectl oc socat nc ncat websocat curl wget cmd powershell pwsh wsl env sudo doas xargs find awk sed git rm cp cat eval su " +
		"npx bunx pnpx uvx pipx dnx docker podman flatpak snap jbang op doppler infisical dotenvx dotenv direnv conda mamba micromamba asdf volta nvm thv"
	projectRunners = "npm pnpm yarn uv pip poetry pipenv pdm hatch pixi rye cargo go make just task mvn gradle bundle mix swift dart composer " +
		"nix nix-shell devbox clojure clj lein bb docker-compose ddev lando"
)

// general reports whether a program is a tool for running things and not one server.
func general(name string) bool {
	_, interprets := interpreterFor(name)
	return interprets && name != "mcp" || among(name, runners) || among(name, projectRunners)
}

// local resolves a program that downloads nothing that is known.
func (p *process) local(command string, args []string) identity.Use {
	name, executable := program(command), withoutTokens(Fallbacks(command))
	p.trace.ServerArgs = args
	if strings.ContainsAny(executable, `/\`) && !npmName(executable) {
		executable = p.path(executable)
		p.trace.Script = executable
	}
	if strings.Contains(command, "://") || strings.Contains(command, "=") || strayToken(command) {
		p.harmless[command] = false
		return p.opaque(Redacted, append([]string{command}, args...))
	}
	if name == "docker-compose" {
		if use := p.compose(args); !use.Identity.IsZero() {
			return use
		}
	}
	if rest, ok := p.subcommand(args, "run"); ok && len(rest) > 0 && among(name, "poetry pipenv pdm hatch pixi rye") && general(program(rest[0])) {
		p.modules = p.path(".")
		return p.run(rest)
	}
	if language, ok := interpreterFor(name); ok {
		return p.interpreted(executable, language, args)
	}
	switch {
	case among(name, projectRunners):
		p.code(args...)
		return p.named(executable, p.path("."))
	case among(name, runners), reference(executable):
		return p.opaque(executable, args)
	}
	p.carried(args)
	return p.named(executable)
}

func (p *process) interpreted(executable string, language interpreter, args []string) identity.Use {
	found, rest := language.parse(args)
	if after, ok := p.subcommand(rest, "run", "exec"); ok && among(program(executable), "bun deno fastmcp mcp dotnet") {
		if program(executable) == "dotnet" && rest[0] == "run" {
			found, p.trace.ServerArgs = grammar{valued: "--project -p -c --configuration -f --framework"}.interspersed(after)
			return p.named(executable, "run", p.path(cmp.Or(found.last("--project -p"), ".")))
		}
		var more flags
		more, rest = language.parse(after)
		found = append(found, more...)
	}
	p.enter(found.values("--cwd"))
	loaded := found.values(language.loading)
	for _, f := range found {
		if strings.HasPrefix(f.name, "-javaagent") {
			loaded = append(loaded, f.name)
		}
	}
	p.code(loaded...)
	switch {
	case found.has(language.inline) || len(rest) == 0 && len(args) > 0:
		return p.opaque(executable, args)
	case len(rest) == 0:
		return p.named(executable)
	case found.has("-m") && language.inline == "-c":
		return p.module(executable, rest[0], rest[1:])
	case strings.ContainsAny(rest[0], "=\n") || strings.Contains(rest[0], "://") || strings.Contains(rest[0], " -") || strayToken(rest[0]),
		// The value of a flag that is not known, with the script after it.
		len(found) > 0 && len(rest) > 1 && !strings.ContainsAny(rest[0], `./\`) && among(path.Ext(rest[1]), ".js .mjs .cjs .ts .py .jar .rb"):
		return p.opaque(executable, args)
	}
	p.harmless[rest[0]] = true
	p.trace.ServerArgs, p.trace.Script = rest[1:], p.path(rest[0])
	return p.named(executable, p.trace.Script)
}

// projectCommand resolves a command that the project in the current folder defines.
func (p *process) projectCommand(runner string, argv []string) identity.Use {
	if _, ok := interpreterFor(argv[0]); ok {
		return p.run(argv)
	}
	if !packageWord(argv[0]) {
		return p.opaque(runner, argv)
	}
	p.harmless[argv[0]], p.trace.ServerArgs = true, argv[1:]
	return p.named(runner, "run", p.path("."), withoutTokens(argv[0]))
}

// named returns the identity of a local command.
func (p *process) named(words ...string) identity.Use {
	return identity.Use{Identity: identity.FromCommand(words, p.qualifiers())}
}

// opaque returns the identity of a command that only its exact arguments tell from others.
func (p *process) opaque(command string, args []string) identity.Use {
	p.code(args...)
	return p.named(withoutTokens(command))
}
