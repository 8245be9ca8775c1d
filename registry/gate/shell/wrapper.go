package shell

import (
	"slices"
	"strings"
)

var (
	shells = []string{"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su", "script"}
	// windowsShells take the rest of their line, after one of windowsCommandFlags, as the command.
	windowsShells       = []string{"cmd", "powershell", "pwsh"}
	windowsCommandFlags = []string{"/c", "/k", "-c", "-command"}
	// joiners are wrappers that hand their arguments to a shell as one line.
	joiners = []string{"eval", "ssh", "watch"}
)

// A wrapper is a program that runs its arguments.
type wrapper struct {
	// valueFlags take the next argument as their value.
	valueFlags []string
	// operands is how many come before the command, as ssh's host does.
	operands int
	// assigns is set when NAME=value may come before the command.
	assigns bool
}

func wrapperNamed(program string) (wrapper, bool) {
	switch program {
	case "sudo", "doas":
		flags := []string{"-u", "-g", "-h", "-p", "-C", "-D", "-R", "-T", "-U", "--user", "--group"}
		return wrapper{valueFlags: flags, assigns: program == "sudo"}, true
	case "env":
		return wrapper{valueFlags: []string{"-u", "-C", "--unset", "--chdir"}, assigns: true}, true
	case "nice", "ionice":
		return wrapper{valueFlags: []string{"-n", "-c"}}, true
	case "xargs":
		return wrapper{valueFlags: []string{"-I", "-n", "-P", "-L", "-d", "-a", "-s", "-E"}}, true
	case "npx", "bunx", "pnpx":
		return wrapper{valueFlags: []string{"-p", "--package"}}, true
	case "timeout":
		return wrapper{valueFlags: []string{"-s", "-k", "--signal", "--kill-after"}, operands: 1}, true
	case "chroot", "flock", "taskset":
		return wrapper{valueFlags: []string{"-w"}, operands: 1}, true
	case "ssh":
		flags := []string{"-b", "-c", "-D", "-E", "-e", "-F", "-i", "-J", "-L", "-l", "-m", "-O", "-o", "-p", "-R", "-S", "-W", "-w"}
		return wrapper{valueFlags: flags, operands: 1}, true
	case "nohup", "time", "command", "builtin", "exec", "setsid", "stdbuf", "busybox", "caffeinate", "wsl", "eval", "watch":
		return wrapper{valueFlags: []string{"-n"}}, true
	case "unshare":
		return wrapper{}, true
	}
	return wrapper{}, false
}

// wrapped returns the words of the command that a wrapper runs.
func (c Command) wrapped() ([]string, bool) {
	w, isWrapper := wrapperNamed(c.Program)
	onlyLooksUp := c.Program == "command" && len(c.Args) > 0 && strings.EqualFold(c.Args[0], "-v")
	if !isWrapper || onlyLooksUp {
		return nil, false
	}
	for i := 0; i < len(c.Args); i++ {
		arg := c.Args[i]
		if slices.Contains(w.valueFlags, arg) {
			i++
			continue
		}
		if strings.HasPrefix(arg, "-") || w.assigns && strings.Contains(arg, "=") {
			continue
		}
		if w.operands == 0 {
			return c.Args[i:], true
		}
		w.operands--
	}
	return nil, false
}

// innerScript returns the text that a shell is started to run.
func (c Command) innerScript() (string, bool) {
	isShell := slices.Contains(shells, c.Program)
	isWindowsShell := slices.Contains(windowsShells, c.Program)
	for i, arg := range c.Args {
		switch {
		case isShell && isFlag(arg, "c", "--command"):
			if rest := operands(c.Args[i+1:]); len(rest) > 0 {
				return rest[0], true
			}
		case isWindowsShell && slices.Contains(windowsCommandFlags, strings.ToLower(arg)):
			return strings.ReplaceAll(strings.Join(c.Args[i+1:], " "), `\`, "/"), true
		}
	}
	return c.Input, isShell && c.Input != ""
}

// record adds a command to the script, seeing through wrappers and into the shells that it starts.
func (r *reader) record(words []string, input string) {
	c := newCommand(words, r.dir, input)
	for rest, ok := c.wrapped(); ok; rest, ok = c.wrapped() {
		if slices.Contains(joiners, c.Program) {
			r.read(strings.Join(rest, " "))
			return
		}
		if c.Program == "xargs" && input != "" {
			rest = slices.Concat(rest, strings.Fields(input))
			input = ""
		}
		c = newCommand(rest, r.dir, input)
	}
	if text, ok := c.innerScript(); ok {
		r.read(text)
		r.dir = c.Dir // a cd in the inner shell ends with it
		return
	}
	if c.Program == "cd" || c.Program == "pushd" {
		r.changeDir(c)
	}
	// Each file of a command is later written out with its folder.
	if r.afford(len(c.Args) * len(c.Dir) / 16) {
		r.Commands = append(r.Commands, c)
	}
}

func (r *reader) changeDir(cd Command) {
	target := r.variable("HOME")
	if named := cd.Operands(); len(named) > 0 {
		target = named[0]
	}
	r.dir = InDir(r.dir, target)
	if cd.HasArg("-") || len(r.dir) > MaxPath {
		r.dir = Unknown
	}
}
