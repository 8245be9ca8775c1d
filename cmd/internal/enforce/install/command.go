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

// shortTail is for Claude Code, which needs no reason to block, and quotes the whole line in every refusal.
const shortTail = " || exit 2"

// form is how a client is told to start the gate.
type form uint8

const (
	posixShell form = iota
	powerShell
	// noShell is for Claude Code on Windows, whose shell depends on what is installed.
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
func NewCommand(m host.Machine, c hook.Client, binary string) Command {
	args := c.Entries()[0].Args
	switch {
	case m.OS != "windows" && c == hook.ClaudeCode:
		return Command{binary, args, posixShell, shortTail}
	case m.OS != "windows":
		return Command{binary, args, posixShell, shellTail}
	case c == hook.ClaudeCode:
		return Command{binary, args, noShell, ""}
	}
	return Command{binary, args, powerShell, powerShellTail}
}

// String returns the command as the settings hold it.
func (c Command) String() string {
	switch args := " " + strings.Join(c.Args, " "); c.form {
	case posixShell:
		return escape.Shell(c.Binary) + args + c.tail
	case powerShell:
		return powerShellHead + powerShellQuotes(false).Replace(c.Binary) + "'" + args + c.tail
	}
	return c.Binary
}

// powerShellQuotes doubles, or halves, every character that PowerShell takes for a single quote.
func powerShellQuotes(undo bool) *strings.Replacer {
	var pairs []string
	for _, quote := range "'‘’‚‛" {
		pairs = append(pairs, string(quote), string(quote)+string(quote))
	}
	if undo {
		slices.Reverse(pairs)
	}
	return strings.NewReplacer(pairs...)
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
func (h handler) gateCommand(m host.Machine) (Command, bool) {
	c := Command{Binary: h.Command, Args: h.Args, form: noShell}
	if line, ok := strings.CutSuffix(h.Command, powerShellTail); ok {
		binary, args, _ := strings.Cut(strings.TrimPrefix(line, powerShellHead), "' gate ")
		c = Command{powerShellQuotes(true).Replace(binary), strings.Fields("gate " + args), powerShell, powerShellTail}
	} else if h.Args == nil {
		c = parseShellLine(m, h.Command)
	}
	name := path.Base(strings.ReplaceAll(c.Binary, `\`, "/"))
	// A binary of another name counts only in the very form that Install writes.
	named := strings.HasPrefix(name, "doorman") || len(c.Args) > 1 && (c.tail != "" || c.form == noShell)
	return c, named && (slices.Equal(c.Args, []string{"gate"}) ||
		slices.ContainsFunc(hook.Clients(), func(client hook.Client) bool { return slices.Equal(c.Args, client.Entries()[0].Args) }))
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
