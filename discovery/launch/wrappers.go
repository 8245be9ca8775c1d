package launch

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

const shells = "sh bash zsh dash ash ksh fish"

// unwrap resolves a program that only starts another.
func (p *process) unwrap(name string, args []string) identity.Use {
	switch {
	case among(name, shells):
		found, rest := grammar{valued: "-o -O --rcfile --init-file", clusters: true}.parse(args)
		if files := found.values("--rcfile --init-file"); files != nil {
			p.code(files...)
		}
		if found.has("-c") && len(rest) > 0 {
			return p.script(name, rest)
		}
	case name == "cmd":
		if at := slices.IndexFunc(args, func(arg string) bool { return among(strings.ToLower(arg), "/c /k //c") }); at >= 0 {
			return p.windowsLine(name, args[at+1:])
		}
	case name == "powershell" || name == "pwsh":
		if at := slices.IndexFunc(args, func(arg string) bool { return among(strings.ToLower(arg), "-c -command -file -f") }); at >= 0 {
			if !strings.HasPrefix(strings.ToLower(args[at]), "-c") {
				return p.run(args[at+1:])
			}
			return p.windowsLine(name, args[at+1:])
		}
	case name == "wsl":
		found, rest := grammar{valued: "-d --distribution -u --user --cd --shell-type"}.parse(args)
		p.enter(found.values("--cd"))
		if found.has("-e --exec") {
			return p.run(rest)
		}
		return p.windowsLine(name, rest)
	case name == "env":
		found, rest := grammar{valued: "-u --unset -C --chdir -S --split-string"}.parse(args)
		p.enter(found.values("-C --chdir"))
		return p.runAssigning(slices.Concat(fields(found.last("-S --split-string")), rest))
	case among(name, "sudo doas"):
		_, rest := grammar{valued: "-u -g -h -p -C -D -R -T -U --user --group"}.parse(args)
		return p.runAssigning(rest)
	case among(name, "exec command nohup nice stdbuf setsid time caffeinate arch call"):
		_, rest := grammar{valued: "-n -a -i -o -e"}.parse(args)
		return p.run(rest)
	case name == "timeout":
		_, rest := grammar{valued: "-s -k --signal --kill-after"}.parse(args)
		return p.run(rest[min(1, len(rest)):])
	case name == "doorman":
		if rest, ok := p.subcommand(args, "proxy"); ok {
			return p.afterDashes(rest)
		}
	case among(name, "op doppler infisical dotenvx bws mise fnm aws-vault"):
		if rest, ok := p.subcommand(args, "run", "exec", "x"); ok {
			return p.afterDashes(rest)
		}
	case name == "dotenv":
		return p.afterDashes(args)
	}
	return identity.Use{}
}

func (p *process) afterDashes(args []string) identity.Use {
	if at := slices.Index(args, "--"); at >= 0 {
		return p.run(args[at+1:])
	}
	return identity.Use{}
}

// runAssigning runs a command that NAME=value words may precede.
func (p *process) runAssigning(words []string) identity.Use {
	for len(words) > 0 && p.assign(words[0]) {
		words = words[1:]
	}
	return p.run(words)
}

// enter changes folder.
func (p *process) enter(dirs []string) {
	if dir := last(dirs); dir != "" {
		p.cwd = p.path(dir)
	}
}
