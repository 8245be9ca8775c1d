package cli

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/agent"
	"github.com/doorman/doorman/cmd/internal/agent/live"
)

func agentCheckCommand(a *app, flags *agentFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [REPO]",
		Short: "Run the gates on a repository",
		Long: `Runs four gates on REPO, or on the current folder, and exits 1 if any fails.

  prompt  every prompt held to the patterns, the length cap, its baseline and a sign-off
  tools   every tool classified; new ones approved; changed risky ones signed off
  mcp     MCP configs vetted by the scan's rules and the policy; every server reviewed
  evals   recorded transcripts judged against the suite

Nothing is started or written unless you pass --live. That command runs once a
case, in the current folder, with the query as its last argument and on its
standard input. It must print {"tool_calls": ["name"], "output": "text"}.`,
		Example: `  doorman agent check
  doorman agent check ../bot --policy-root ../policies --profile bot --format json
  doorman agent check --gate evals --live 'python3 ask.py' --record`,
		Args: cobra.MaximumNArgs(1),
	}
	format := formatFlag(cmd)
	names := gateFlag(cmd, "run only these `GATES`: prompt, tools, mcp, evals")
	var evals liveEvalFlags
	cmd.Flags().StringVar(&evals.command, "live", "", "get each transcript from `COMMAND` instead of its fixture")
	cmd.Flags().BoolVar(&evals.record, "record", false, "save the transcripts of --live as the fixtures")
	cmd.Flags().DurationVar(&evals.timeout, "timeout", 2*time.Minute, "skip a case whose --live command takes longer than `DURATION`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		gates, err := agent.Gates(*names...)
		if err != nil {
			return err
		}
		mode, err := evals.mode(cmd, gates, a.stderr)
		if err != nil {
			return err
		}
		w, err := agent.Open(a.machine, flags.location(args))
		if err != nil {
			return err
		}
		defer w.Close()
		ctx, stop := interruptible(cmd.Context())
		defer stop()
		results, err := w.Check(ctx, gates, mode)
		if ctx.Err() != nil {
			return unfinished(errors.New("interrupted"))
		}
		if err != nil {
			return err
		}
		if err := a.sayGates(results, *format); err != nil {
			return err
		}
		if agent.Overall(results) == agent.Fail {
			return exitWith(exitFailed)
		}
		return nil
	}
	return cmd
}

// liveEvalFlags make the evals ask the agent instead of replaying its transcripts.
type liveEvalFlags struct {
	command string
	record  bool
	timeout time.Duration
}

func (f liveEvalFlags) mode(cmd *cobra.Command, gates []agent.Gate, stderr io.Writer) (agent.Live, error) {
	if !cmd.Flags().Changed("live") {
		if f.record {
			return agent.Live{}, errors.New("--record needs the command that makes transcripts; name it with --live")
		}
		return agent.Live{}, nil
	}
	if !slices.Contains(gates, agent.EvalsGate) {
		return agent.Live{}, errors.New("--live is for the evals gate; add it to --gate")
	}
	run, err := live.Command(f.command, f.timeout, stderr)
	return agent.Live{Run: run, Record: f.record}, err
}

func (a *app) sayGates(results []agent.Result, format string) error {
	if format == "json" {
		return writeJSON(a.stdout, results)
	}
	for _, r := range results {
		a.say("[%s] %s", strings.ToUpper(string(r.Status)), r.Gate)
		for _, violation := range r.Violations {
			a.say("  VIOLATION: %s", violation)
		}
		for _, warning := range r.Warnings {
			a.say("  warning: %s", warning)
		}
		for _, note := range r.Notes {
			a.say("  note: %s", note)
		}
	}
	return nil
}
