package launch

import (
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// manager resolves a version manager or an environment runner, which starts a command with some runtime on its PATH.
func (p *process) manager(name string, args []string) identity.Use {
	argv := p.managedCommand(name, args)
	if len(argv) == 0 || !p.usesNewerRule() {
		return identity.Use{}
	}
	return p.run(p.takeAssignments(argv))
}

// managedCommand returns the command that a manager is to start, or nil for a form that could start other code too.
func (p *process) managedCommand(name string, args []string) []string {
	switch name {
	case "fnm":
		return p.afterVersionFlags(args, "exec", "--using", "--log-level")
	case "volta":
		return p.afterVersionFlags(args, "run", "--node", "--npm", "--pnpm", "--yarn")
	case "asdf", "nodenv", "pyenv", "rbenv", "goenv", "jenv":
		return p.afterVersionFlags(args, "exec")
	case "nvm", "nvs", "n":
		return withoutVersion(p.afterVersionFlags(args, "exec"))
	case "mise", "rtx":
		rest, _ := p.subcommand(args, "exec", "x")
		line := slices.IndexFunc(rest, func(word string) bool { return word == "-c" || word == "--command" })
		if line >= 0 && line == len(rest)-2 && !slices.Contains(rest, "--") && namesRuntimes(rest[:line]) {
			return []string{"sh", "-c", rest[line+1]}
		}
		if name == "rtx" && rest != nil {
			return prepend("mise", args)
		}
	case "vfox", "proto", "flox":
		rest, _ := p.subcommand(args, "exec", "activate")
		if dashes := slices.Index(rest, "--"); dashes >= 0 && namesRuntimes(rest[:dashes]) {
			return rest[dashes+1:]
		}
	case "pkgx", "powershell":
		if len(args) > 0 && slices.Contains(plainLaunchers, args[0]) && isShellFree(args) {
			return args
		}
	case "envchain":
		if len(args) > 1 && isPackageName(args[0]) && !isSwitch(args[0]) {
			return args[1:]
		}
	case "corepack":
		return corepackCommand(args)
	case "conda", "mamba", "micromamba":
		return p.condaCommand(args)
	case "direnv":
		if rest, _ := p.subcommand(args, "exec"); len(rest) > 1 && !p.suppliedByProject(rest[0]+"/.envrc") {
			return rest[1:]
		}
	case "node", "nodejs":
		return p.launcherScript(args)
	case "nvm-exec", "cross-env", "winpty", "unbuffer":
		return args
	case "flatpak-spawn":
		rest, _ := p.subcommand(args, "--host")
		return rest
	case "cd":
		// A shell line that is given without its shell.
		if slices.Contains(args, "&&") {
			return slices.Concat([]string{"cmd", "/c", name}, args)
		}
	}
	return nil
}

// afterVersionFlags returns the command in `SUBCOMMAND [FLAG…] COMMAND`, if the flags only choose versions.
func (p *process) afterVersionFlags(args []string, subcommand string, valued ...string) []string {
	rest, _ := p.subcommand(args, subcommand)
	found, argv := valuedFlags(valued...).parse(rest)
	if slices.ContainsFunc(found, func(f flag) bool {
		return f.value != "" && (!slices.Contains(valued, f.name) || !isVersionName(f.value))
	}) {
		return nil
	}
	return argv
}

// isVersionName accepts 22, v22.1.0, default and lts/iron, but no path or address.
func isVersionName(word string) bool { return isPackageName(strings.TrimPrefix(word, "lts/")) }

// withoutVersion drops the version that nvm takes before the command, if there is one.
func withoutVersion(argv []string) []string {
	if len(argv) < 2 {
		return argv
	}
	first := argv[0]
	isAlias := slices.Contains([]string{"default", "stable", "lts", "latest", "auto", "current"}, first) || strings.HasPrefix(first, "lts/")
	// In `nvm exec node npx x`, node is the newest version.
	isNewest := first == "node" && generalPurpose(programName(argv[1]))
	if isAlias || isNewest || startsWithDigit(strings.TrimPrefix(first, "v")) && isVersionName(first) {
		return argv[1:]
	}
	return argv
}

// namesRuntimes reports whether mise's tools are such as node@22, and none is a package such as npm:files.
func namesRuntimes(tools []string) bool {
	return !slices.ContainsFunc(tools, func(tool string) bool { return strings.ContainsAny(tool, `:/\`) })
}

// corepackCommand reads `pnpm@9 dlx files`. An address in the version's place would be any code at all.
func corepackCommand(args []string) []string {
	if len(args) == 0 {
		return nil
	}
	program, version := cutVersion(args[0])
	isManager := slices.Contains([]string{"npm", "npx", "pnpm", "pnpx", "yarn"}, program)
	if !isManager || version != "" && !isVersionName(version) {
		return nil
	}
	return prepend(program, args[1:])
}

// plainLaunchers download what they run, so that the environment around them does not decide it.
var plainLaunchers = []string{"npx", "uvx", "pipx", "bunx"}

// isShellFree reports whether words mean the same to a shell as they do to a program.
func isShellFree(words []string) bool {
	return !strings.ContainsAny(strings.Join(words, ""), ";|&($`\n")
}

// condaCommand reads `run -n NAME COMMAND`, if that is a launcher. For any other, the environment decides the code.
func (p *process) condaCommand(args []string) []string {
	argv := p.afterVersionFlags(args, "run", "-n", "--name")
	if len(argv) == 0 || !slices.Contains(plainLaunchers, argv[0]) {
		return nil
	}
	return argv
}

// launcherScripts are the files that a launcher really is, by the ends of their paths.
var launcherScripts = []struct{ file, launcher string }{
	{"node_modules/npm/bin/npx-cli.js", "npx"}, {"node_modules/npm/bin/npm-cli.js", "npm"},
	{"node_modules/pnpm/bin/pnpm.cjs", "pnpm"}, {"node_modules/pnpm/bin/pnpx.cjs", "pnpx"},
	{"bin/npx", "npx"}, {"bin/npm", "npm"},
}

// launcherScript reads `node …/npx-cli.js files` as `…/npx files`.
func (p *process) launcherScript(args []string) []string {
	if len(args) == 0 {
		return nil
	}
	script := forwardSlashes(args[0])
	for _, known := range launcherScripts {
		if strings.HasSuffix(script, "/"+known.file) {
			p.harmless[args[0]] = true
			return prepend(path.Dir(script)+"/"+known.launcher, args[1:])
		}
	}
	return nil
}
