package cli

import (
	"cmp"
	"errors"
	"os/user"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/agent"
)

func agentApproveCommand(a *app, flags *agentFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [REPO]",
		Short: "Sign off the prompts, tools and servers as they are now",
		Long: `Adds a sign-off to the review logs for whatever lacks one, bound to its digest,
and brings the baselines up to date. The next change needs a new sign-off.
A new tool that the policy does not list gets a guessed risk: confirm it.

A sign-off lifts no other violation, such as a forbidden pattern.`,
		Example: `  doorman agent approve --reviewer dana --pr 412 --summary 'Tightens the refund rules'
  doorman agent approve --gate prompt
  doorman agent approve --tool run_shell`,
		Args: cobra.MaximumNArgs(1),
	}
	format := formatFlag(cmd)
	names := gateFlag(cmd, "sign off only for these `GATES`: prompt, tools, mcp")
	tools := cmd.Flags().StringSlice("tool", nil, "sign off only the tools with these `NAMES`")
	review := reviewFlags(a, cmd, "")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		gates, err := gatesToApprove(*names, *tools)
		if err != nil {
			return err
		}
		w, err := agent.Open(a.machine, flags.location(args))
		if err != nil {
			return err
		}
		defer w.Close()
		changes, err := w.Approve(gates, *tools, review())
		if err != nil {
			return err
		}
		return a.sayAgentChanges(changes, *format)
	}
	return cmd
}

// gatesToApprove reads --gate, to which --tool adds the tools gate.
func gatesToApprove(names, tools []string) ([]agent.Gate, error) {
	if tools != nil {
		names = append(names, "tools")
	}
	gates, err := agent.Gates(names...)
	if err != nil {
		return nil, err
	}
	if names != nil && slices.Contains(gates, agent.EvalsGate) {
		return nil, errors.New("evals have no sign-off; refresh their fixtures with `doorman agent check --live COMMAND --record`")
	}
	return gates, nil
}

// reviewFlags adds the flags that describe a sign-off, and returns a function that reads them once they are parsed.
func reviewFlags(a *app, cmd *cobra.Command, summary string) func() agent.Review {
	var review agent.Review
	cmd.Flags().StringVar(&review.Reviewer, "reviewer", "", "record `NAME` as the reviewer (default: your login name)")
	cmd.Flags().StringVar(&review.PR, "pr", "", "record the pull request's `NUMBER` or address")
	cmd.Flags().StringVar(&review.Summary, "summary", summary, "record `TEXT` on what was reviewed")
	return func() agent.Review {
		me, err := user.Current()
		if err == nil && !cmd.Flags().Changed("reviewer") {
			review.Reviewer = cmp.Or(a.machine.Getenv("USER"), me.Username)
		}
		review.Date = a.now()
		return review
	}
}

func (a *app) sayAgentChanges(c agent.Changes, format string) error {
	if format == "json" {
		return writeJSON(a.stdout, c)
	}
	for _, found := range c.Found {
		a.say("Found %s", found)
	}
	kinds := map[agent.Gate]string{agent.PromptGate: "prompt", agent.ToolsGate: "tool", agent.ServersGate: "server"}
	for _, s := range c.SignOffs {
		line := strings.TrimSpace(s.Subject + " " + s.SHA256)
		if s.DynamicSHA256 != "" {
			line += ", dynamic text " + s.DynamicSHA256
		}
		a.say("Signed off %s %s", kinds[s.Gate], line)
	}
	for _, guess := range c.Guessed {
		a.say("Guessed that the risk of %s is %s; confirm it", guess.Tool, guess.Risk)
	}
	for _, path := range c.Written {
		a.say("Wrote %s", path)
	}
	if c.Written == nil {
		a.say("Nothing needs a sign-off.")
	}
	return nil
}
