package cli

import (
	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/agent"
)

func agentCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Review an agent repository's prompts, tools, MCP servers and evals",
		Long: `Holds a Python agent's repository to a policy root: a folder of profiles,
policies, baselines, review logs and eval suites, in the formats of
policy-gate-mcp. The Python is read, never run.`,
		Example: "  doorman agent init\n  doorman agent check\n  doorman agent approve --reviewer dana --summary 'Adds the refund tool'",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var flags agentFlags
	cmd.PersistentFlags().StringVar(&flags.policyRoot, "policy-root", "",
		"read profiles and policies from `DIR` (default REPO/"+agent.DefaultRoot+")")
	cmd.PersistentFlags().StringVar(&flags.profile, "profile", "",
		"use the profile `NAME` (default: the only one, or the one named like REPO)")
	cmd.AddCommand(agentCheckCommand(a, &flags), agentInitCommand(a, &flags), agentApproveCommand(a, &flags))
	return cmd
}

// agentFlags are those that every agent command has.
type agentFlags struct{ policyRoot, profile string }

func (f agentFlags) location(args []string) agent.Location {
	at := agent.Location{Repo: ".", PolicyRoot: f.policyRoot, Profile: f.profile}
	if len(args) > 0 {
		at.Repo = args[0]
	}
	return at
}

func gateFlag(cmd *cobra.Command, usage string) *[]string {
	names := cmd.Flags().StringSlice("gate", nil, usage)
	completions := cobra.FixedCompletions([]string{"prompt", "tools", "mcp", "evals"}, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("gate", completions)
	return names
}
