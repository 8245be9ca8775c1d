package launch

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// wrapper resolves a program that only starts another.
func (p *process) wrapper(name string, args []string) identity.Use {
	if slices.Contains(shells, name) {
		return p.posixShell(name, args)
	}
	switch name {
	case "cmd":
		return p.cmd(args)
	case "powershell", "pwsh":
		return p.powerShell(name, args)
	case "wsl":
		return p.wsl(args)
	case "env":
		found, rest := valuedFlags("-u", "--unset", "-C", "--chdir", "-S", "--split-string").parse(args)
		p.chdir(found.last("-C", "--chdir"))
		words := slices.Concat(splitAtSpaces(found.last("-S", "--split-string")), rest)
		return p.run(p.takeAssignments(words))
	case "sudo", "doas":
		found, rest := valuedFlags("-u", "-g", "-h", "-p", "-C", "-D", "-R", "-T", "-U", "--user", "--group").parse(args)
		p.qualifyByPlace(found.values("-D", "-R", "--chdir", "--chroot")...)
		return p.run(p.takeAssignments(rest))
	case "exec", "command", "nohup", "nice", "stdbuf", "setsid", "time", "arch", "call":
		_, rest := valuedFlags("-n", "-a", "-i", "-o", "-e").parse(args)
		return p.run(rest)
	case "caffeinate":
		_, rest := valuedFlags("-t", "-w").parse(args)
		return p.run(rest)
	case "timeout":
		_, durationAndCommand := valuedFlags("-s", "-k", "--signal", "--kill-after").parse(args)
		if len(durationAndCommand) > 0 {
			return p.run(durationAndCommand[1:])
		}
	case "doorman":
		if rest, ok := p.subcommand(args, "proxy"); ok {
			return p.runAfterDashes(rest)
		}
	case "op", "doppler", "infisical", "dotenvx", "bws", "fnm", "aws-vault":
		if rest, ok := p.subcommand(args, "run", "exec", "x"); ok {
			return p.runAfterDashes(rest)
		}
	case "mise":
		return p.mise(args)
	case "dotenv":
		return p.runAfterDashes(args)
	}
	return identity.Use{}
}

// mise resolves `mise exec TOOL… -- COMMAND`, where a tool may be a package that supplies the command.
func (p *process) mise(args []string) identity.Use {
	rest, _ := p.subcommand(args, "run", "exec", "x")
	dashes := slices.Index(rest, "--")
	if dashes < 0 {
		return identity.Use{}
	}
	// `mise run TASK -- ARGS` runs one of the project's tasks instead.
	if args[0] == "run" {
		p.takeArguments(anything, args[:dashes+1])
	} else if !namesRuntimes(rest[:dashes]) {
		p.takeArguments(anything, rest[:dashes])
	}
	return p.run(rest[dashes+1:])
}

func (p *process) runAfterDashes(args []string) identity.Use {
	dashes := slices.Index(args, "--")
	if dashes < 0 {
		return identity.Use{}
	}
	// In `dotenv npx files -- x`, the command starts before the dashes. One operand may be a profile's name.
	_, operands := grammar{switches: []string{}}.parseInterspersed(args[:dashes])
	if len(operands) > 1 {
		p.takeArguments(anything, args[:dashes])
	}
	return p.run(args[dashes+1:])
}

var shellFlags = grammar{clusters: true, valued: []string{"-o", "-O", "--rcfile", "--init-file"}}

// posixShell resolves sh -c. A shell that is given a file is an interpreter like any other.
func (p *process) posixShell(name string, args []string) identity.Use {
	found, operands := shellFlags.parse(args)
	if !found.has("-c") || len(operands) == 0 {
		return identity.Use{}
	}
	p.qualifyByCode(found.values("--rcfile", "--init-file")...)
	return p.posixLine(name, operands)
}

func (p *process) cmd(args []string) identity.Use {
	// Git Bash would turn /c into a path, so its users write //c.
	at := indexAnyCase(args, "/c", "/k", "//c")
	if at < 0 {
		return identity.Use{}
	}
	return p.windowsLine("cmd", args[at+1:])
}

func (p *process) powerShell(name string, args []string) identity.Use {
	at := indexAnyCase(args, "-c", "-command", "-f", "-file")
	if at < 0 {
		return identity.Use{}
	}
	if strings.HasPrefix(strings.ToLower(args[at]), "-f") {
		return p.run(args[at+1:])
	}
	return p.windowsLine(name, args[at+1:])
}

func (p *process) wsl(args []string) identity.Use {
	found, rest := valuedFlags("-d", "--distribution", "-u", "--user", "--cd", "--shell-type").parse(args)
	p.chdir(found.last("--cd"))
	if found.has("-e", "--exec") {
		return p.run(rest)
	}
	return p.windowsLine("wsl", rest)
}

// indexAnyCase returns the position of the first argument that is one of the lower-case words, or -1.
func indexAnyCase(args []string, words ...string) int {
	return slices.IndexFunc(args, func(arg string) bool { return slices.Contains(words, strings.ToLower(arg)) })
}

// commandStarters are the programs that mark the start of a command among a server's arguments.
var commandStarters = []string{"npx", "bunx", "pnpx", "uvx", "uv", "pipx", "docker", "node", "python", "python3", "sh", "bash"}

// noteCommandInArgs looks for a command among a server's arguments, as in `./wrap npx other`.
// A wrapper that is not known by name must not lend its allow to whatever it is given to run.
func (p *process) noteCommandInArgs(args []string) {
	// The last argument has none of its own, so it starts nothing.
	for i := range len(args) - 1 {
		isFlagValue := i > 0 && args[i-1] != "--" && strings.HasPrefix(args[i-1], "-")
		if !isFlagValue && slices.Contains(commandStarters, args[i]) {
			p.qualifyByCode(args[i:]...)
			p.runBeside(args[i:])
			return
		}
	}
}
