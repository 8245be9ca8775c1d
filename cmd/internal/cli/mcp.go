package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/mcpserver"
)

func mcpCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp [DIR...]",
		Short: "Serve doorman's reports to an agent, as an MCP server",
		Long: `Speaks MCP on standard input and output, so that an agent can scan, ask why a
server was blocked, grade a public server, verify dossiers and check an agent
repository. No tool writes a file, starts a program or picks the trusted keys.

A path that the agent gives must lie in one of the DIRs, and no link may lead it
out. The default is the current folder, unless that is the home folder or above.`,
		Example: `  claude mcp add doorman -- doorman mcp
  doorman mcp ~/code/app ~/runbooks
  doorman mcp --root ~/code --policy-root ~/code/policies`,
	}
	roots := cmd.Flags().StringArray("root", nil, "take paths inside `DIR`, as an argument does")
	policyRoot := cmd.Flags().String("policy-root", "", "hold agent repositories to the policies in `DIR` instead of their own")
	cmd.RunE = func(cmd *cobra.Command, dirs []string) error {
		server, err := mcpserver.New(mcpserver.Options{
			Session: a.session(),
			Roots:   slices.Concat(dirs, *roots), PolicyRoot: *policyRoot, Version: version(), Log: a.note,
		})
		if err != nil {
			return err
		}
		if isTerminal(a.stdin) {
			a.note("waiting for an MCP client on standard input; `doorman mcp --help` shows how to add it to one")
		}
		if err := server.Run(cmd.Context(), mcpserver.Stdio{In: a.stdin, Out: a.stdout}); err != nil {
			return unfinished(fmt.Errorf("the MCP session ended: %w", err))
		}
		return nil
	}
	return cmd
}
