package cli

import (
	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/agent"
)

func agentInitCommand(a *app, flags *agentFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [REPO]",
		Short: "Write a profile and baselines for a repository",
		Long: `Finds the prompts, the tools and the MCP configs in REPO, or in the current
folder, and writes a profile, baselines, and whichever policies are missing.
What is there today is signed off in your name, so that checks start from it.

It replaces no profile and no policy. Tool risks are guessed: confirm them in
policies/tool_manifest_policy.yaml.`,
		Example: `  doorman agent init
  doorman agent init ../bot --policy-root . --prompt-file bot/main.py --variable RULES`,
		Args: cobra.MaximumNArgs(1),
	}
	format := formatFlag(cmd)
	var hints agent.Hints
	cmd.Flags().StringVar(&hints.PromptFile, "prompt-file", "", "take the main prompt from `FILE` in REPO")
	cmd.Flags().StringVar(&hints.Variable, "variable", "", "take the main prompt from the variable `NAME`")
	cmd.Flags().StringVar(&hints.Decorator, "decorator", "", "take functions decorated with `NAME` as tools too")
	review := reviewFlags(a, cmd, "First baseline, taken as found.")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		changes, err := agent.Init(a.machine, flags.location(args), hints, review())
		if err != nil {
			return err
		}
		a.note("confirm the guessed tool risks, add eval cases, then run `doorman agent check`")
		return a.sayAgentChanges(changes, *format)
	}
	return cmd
}
