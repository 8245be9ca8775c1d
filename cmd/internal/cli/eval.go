package cli

import (
	"context"
	"errors"
	"io"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/eval"
	"github.com/doorman/doorman/discovery/standing"
)

type evalFlags struct {
	format, agent          *string
	task, command, model   string
	variables, credentials []string
	runs                   int
	maxCost                float64
	price                  []float64
	timeout                time.Duration
	estimate, noSandbox    bool
	bridge                 string
}

func evalCommand(a *app) *cobra.Command {
	var flags evalFlags
	cmd := &cobra.Command{
		Use:   "eval {NAME | URL | PURL} --task FILE",
		Short: "Measure whether a server helps your own agent with a task",
		Long: `Have your agent do a task without any MCP server, and with exactly this one, in
turn. The verdict is ADOPT, DECLINE or INCONCLUSIVE.

The server is graded first. One that is denied or hard-fails is declined, and never
reaches the agent. The agent and the server run in the sandbox, with the network
but none of your files. The runs are paid for with the key in your environment,
which the server never sees.

It exits 1 on DECLINE, and 3 if it could not start or was stopped early.`,
		Example: `  doorman eval notes --task task.yaml --estimate
  doorman eval notes --task task.yaml
  doorman eval https://docs.example/mcp --task task.yaml --agent codex --runs 5
  doorman eval pkg:npm/@acme/files --task task.yaml --agent exec --exec 'python3 agent.py'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.bridge != "" {
				return unfinished(eval.Bridge(cmd.Context(), flags.bridge, a.stdin, a.stdout))
			}
			if flags.command != "" && !cmd.Flags().Changed("agent") {
				*flags.agent = eval.Exec
			}
			if err := flags.validate(args); err != nil {
				return err
			}
			return a.eval(cmd.Context(), args[0], flags)
		},
	}
	flags.format = formatFlag(cmd)
	flags.agent = choiceFlag(cmd, "agent", "claude-code", "the agent to drive", eval.Agents()...)
	set := cmd.Flags()
	set.StringVar(&flags.task, "task", "", "read the prompt and what counts as success from `FILE`")
	set.StringVar(&flags.command, "exec", "", "with --agent exec, the shell `COMMAND` that is the agent")
	set.StringVar(&flags.model, "model", "", "have the agent use the model `NAME`")
	set.StringArrayVar(&flags.variables, "env", nil, "give the agent this `VARIABLE` too")
	set.StringArrayVar(&flags.credentials, "credential", nil, credentialUsage)
	set.IntVar(&flags.runs, "runs", 3, "how many runs each arm gets, from 1 to 20")
	set.Float64Var(&flags.maxCost, "max-cost", 5, "stop before spending more than this many `DOLLARS`")
	set.Float64SliceVar(&flags.price, "price", []float64{3, 15}, "dollars a million tokens, as `IN,OUT`, for --estimate and for an agent that reports no cost")
	set.DurationVar(&flags.timeout, "timeout", 5*time.Minute, "stop if one run takes longer than this")
	set.BoolVar(&flags.estimate, "estimate", false, "print what it might cost, and run nothing")
	set.BoolVar(&flags.noSandbox, "no-sandbox", false, "run the agent and a local server as you, with your files, and with nobody to approve their acts")
	set.StringVar(&flags.bridge, "bridge", "", "be the server that an --exec agent starts")
	set.Lookup("bridge").Hidden = true
	set.Lookup("price").DefValue = "3,15"
	return cmd
}

func (f evalFlags) validate(args []string) error {
	isExec := *f.agent == eval.Exec
	switch {
	case len(args) != 1 || f.task == "":
		return errors.New("give one server and --task FILE; see `doorman eval --help`")
	case isExec != (f.command != ""):
		return errors.New("--agent exec and --exec COMMAND go together")
	case isExec && f.model != "":
		return errors.New("--model is not for --agent exec; name the model in your command")
	case f.runs < 1 || f.runs > 20:
		return errors.New("--runs must be from 1 to 20")
	case !isAmount(f.maxCost) || f.maxCost == 0:
		return errors.New("--max-cost must be more than zero dollars")
	case len(f.price) != 2 || !isAmount(f.price[0]) || !isAmount(f.price[1]):
		return errors.New("--price takes the dollars for a million tokens in and out, such as 3,15")
	case f.timeout <= 0:
		return errors.New("--timeout must be more than zero, such as 10m")
	}
	return nil
}

func isAmount(dollars float64) bool { return dollars >= 0 && !math.IsInf(dollars, 0) }

func (a *app) eval(ctx context.Context, server string, flags evalFlags) error {
	task, err := eval.ReadTask(flags.task)
	if err != nil {
		return err
	}
	ceiling := eval.Ceiling{Dollars: flags.maxCost, PerMillionInput: flags.price[0], PerMillionOutput: flags.price[1]}
	if flags.estimate {
		return a.reportEval(ceiling.Estimate(flags.runs), flags)
	}
	grader, request, err := a.gradeRequest(server, flags.credentials)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	report, err := eval.Eval{
		Request: request, Grader: grader, Task: task,
		Agent: *flags.agent, Command: flags.command, Model: flags.model, Variables: flags.variables,
		Runs: flags.runs, Timeout: flags.timeout, Ceiling: ceiling, NoSandbox: flags.noSandbox,
	}.Run(ctx)
	_, missing := errors.AsType[eval.MissingError](err)
	_, unscanned := errors.AsType[standing.ScanError](err)
	if missing || unscanned {
		return unfinished(err)
	}
	if err != nil {
		return err
	}
	if err := a.reportEval(report, flags); err != nil {
		return err
	}
	switch {
	case report.Verdict == eval.Decline:
		return exitWith(exitFailed)
	case report.Stopped != "":
		return exitWith(exitUnfinished)
	}
	return nil
}

func (a *app) reportEval(result interface{ Page() string }, flags evalFlags) error {
	if *flags.format == "json" {
		return writeJSON(a.stdout, result)
	}
	_, err := io.WriteString(a.stdout, result.Page())
	return unfinished(err)
}
