package install

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/escape"
)

const cannotRun = "doorman: blocked: the gate could not run. A person can put doorman back, or take its hook out of the settings."

// Most clients let a call through unless its hook exits 2, so a line turns every failure into that.
const (
	shellTail      = " || { [ $? = 2 ] || echo '" + cannotRun + "' >&2; exit 2; }"
	powerShellHead = "try { & '"
	powerShellTail = "; if ($LASTEXITCODE -eq 0) { exit 0 } } catch { [Console]::Error.WriteLine('" + cannotRun + "') }; exit 2"
)

// shortTail is for a client that needs no reason to block. Claude Code quotes the whole line in every refusal.
const shortTail = " || exit 2"

// form is how a client is told to start the gate.
type form uint8

const (
	posixShell form = iota
	powerShell
	noShell
)

// Command is a way to start the gate.
type Command struct {
	Binary string
	Args   []string
	form   form
	// tail follows the arguments on a shell line.
	tail string
}

// NewCommand returns the command that Install wires for a client.
func NewCommand(m host.Machine, c *hook.Client, binary string) Command {
	run := Command{Binary: binary, Args: c.GateArgs()}
	switch windows := m.OS == "windows"; {
	case windows && c.Wiring.NoShellOnWindows:
		run.form = noShell
	case windows:
		run.form, run.tail = powerShell, powerShellTail
	case c.Wiring.BlocksWithoutReason:
		run.form, run.tail = posixShell, shortTail
	default:
		run.form, run.tail = posixShell, shellTail
	}
	return run
}

// String returns the command as the settings hold it.
func (c Command) String() string {
	args := " " + strings.Join(c.Args, " ")
	switch c.form {
	case posixShell:
		return escape.Shell(c.Binary) + args + c.tail
	case powerShell:
		return powerShellHead + quotePowerShell(c.Binary) + "'" + args + c.tail
	}
	return c.Binary
}

// powerShellQuotes are the characters that PowerShell takes for a single quote. Inside a string each is doubled.
var powerShellQuotes = []string{"'", "‘", "’", "‚", "‛"}

func quotePowerShell(text string) string {
	for _, quote := range powerShellQuotes {
		text = strings.ReplaceAll(text, quote, quote+quote)
	}
	return text
}

func unquotePowerShell(text string) string {
	for _, quote := range powerShellQuotes {
		text = strings.ReplaceAll(text, quote+quote, quote)
	}
	return text
}

// argv is the process that a client starts for the command.
func (c Command) argv(m host.Machine) []string {
	switch c.form {
	case posixShell:
		if m.OS == "windows" {
			return []string{"bash", "-c", c.String()}
		}
		return []string{"/bin/sh", "-c", c.String()}
	case powerShell:
		return []string{"powershell", "-NoProfile", "-Command", c.String()}
	}
	return append([]string{c.Binary}, c.Args...)
}

// gateCommand recognises a handler that starts the gate and does nothing else,
// whether Install or a person wrote it.
func gateCommand(m host.Machine, h hook.Handler) (Command, bool) {
	c := parseCommand(m, h)
	isNamedDoorman := strings.HasPrefix(path.Base(strings.ReplaceAll(c.Binary, `\`, "/")), "doorman")
	if slices.Equal(c.Args, []string{"gate"}) {
		return c, isNamedDoorman
	}
	namesClient := slices.ContainsFunc(hook.Clients(), func(client *hook.Client) bool { return slices.Equal(c.Args, client.GateArgs()) })
	// A binary of another name counts only in the very form that Install writes.
	hasInstalledForm := c.tail != "" || c.form == noShell
	return c, namesClient && (isNamedDoorman || hasInstalledForm)
}

func parseCommand(m host.Machine, h hook.Handler) Command {
	if line, ok := strings.CutSuffix(h.Command, powerShellTail); ok {
		binary, args, _ := strings.Cut(strings.TrimPrefix(line, powerShellHead), "' gate ")
		return Command{Binary: unquotePowerShell(binary), Args: strings.Fields("gate " + args), form: powerShell, tail: powerShellTail}
	}
	if h.Args != nil {
		return Command{Binary: h.Command, Args: h.Args, form: noShell}
	}
	return parseShellLine(m, h.Command)
}

func parseShellLine(m host.Machine, line string) Command {
	var c Command
	for _, tail := range []string{shellTail, shortTail} {
		if rest, ok := strings.CutSuffix(line, tail); ok {
			line, c.tail = rest, tail
			break
		}
	}
	if !strings.Contains(line, " gate") {
		return c
	}
	// Fields runs nothing: it fails on an operator or a substitution.
	if words, err := shell.Fields(line, m.Getenv); err == nil && len(words) > 0 {
		c.Binary, c.Args = words[0], words[1:]
	}
	return c
}
