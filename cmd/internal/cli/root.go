// Package cli is doorman's command line. A command's file parses its flags,
// calls the package that does the work, and renders the result.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/escape"
)

type builder func(*app) *cobra.Command

// A group is a section of the help page.
type group struct {
	id, title string
	commands  []builder
}

// groups is the table of commands.
func groups() []group {
	return []group{
		{id: "find", title: "Find and rate:", commands: []builder{scanCommand, fixCommand, gradeCommand, loginCommand, logoutCommand}},
		{id: "registry", title: "Keep the registry:", commands: []builder{
			initCommand, trustCommand, pollCommand, checkCommand, allowCommand, denyCommand, liftCommand, scheduleCommand,
		}},
		{id: "enforce", title: "Enforce it:", commands: []builder{
			gateCommand, proxyCommand, logCommand, consentCommand, installCommand, uninstallCommand, doctorCommand, exportCommand,
		}},
		{id: "team", title: "Work in a team:", commands: []builder{joinCommand, pullCommand, requestCommand, reportCommand}},
		{id: "agent", title: "Agents:", commands: []builder{
			agentCommand, dossierCommand, needsCommand, evalCommand, mcpCommand, noticeCommand,
		}},
	}
}

// Main runs the command line by a clock, and returns its exit code.
func Main(now func() time.Time) int {
	a := &app{now: now, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	err := a.run()
	if err != nil && !errors.Is(err, errReported) {
		// Clients let a call through when its hook dies of a signal.
		signal.Ignore(syscall.SIGPIPE)
		fmt.Fprintln(a.stderr, "doorman:", escape.Lines(err.Error()))
	}
	return exitCode(err)
}

func (a *app) run() error {
	machine, err := host.Current()
	if err != nil {
		return err
	}
	a.machine = machine
	commands := groups()
	// The gate runs before every tool call, and setting up the other commands would take a twentieth of its time.
	if len(os.Args) > 1 && os.Args[1] == "gate" {
		commands = []group{{id: "enforce", commands: []builder{gateCommand}}}
	}
	return newRoot(a, commands).ExecuteContext(context.Background())
}

// Commands returns the command tree, for writing its manual.
func Commands() *cobra.Command { return newRoot(&app{}, groups()) }

func newRoot(a *app, commands []group) *cobra.Command {
	root := &cobra.Command{
		Use:              "doorman",
		Short:            "Find MCP servers, rate them, and hold agents to a reviewed registry",
		Version:          version(),
		SilenceUsage:     true,
		SilenceErrors:    true,
		PersistentPreRun: a.warnIfStuck,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.PersistentFlags().StringVar(&a.configFile, "config", "", "read settings from `FILE` instead of the project's doorman.toml")
	for _, g := range commands {
		root.AddGroup(&cobra.Group{ID: g.id, Title: g.title})
		for _, build := range g.commands {
			cmd := build(a)
			cmd.GroupID = g.id
			root.AddCommand(cmd)
		}
	}
	return root
}
