package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/enforce"
	"github.com/doorman/doorman/cmd/internal/enforce/hook"
)

func gateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate",
		Short: "Judge one tool call, as a client's hook",
		Long: `Gate reads a hook's payload on stdin and answers in that client's protocol.
"doorman install" wires it; you do not normally run it yourself.

A call to an MCP server is held to the registries in force. A call to the
client's own shell or editor needs consent if it would change a registry or the
hook settings. Any other tool passes.

For Claude Code a pass is exit 0 with no output, and a block is exit 2 with the
reason on stderr. Whatever goes wrong, the gate blocks; it never exits 1.`,
		Example: `  echo '{"tool_name":"mcp__wiki__search","tool_input":{}}' | doorman gate`,
		Args:    cobra.NoArgs,
	}
	client := choiceFlag(cmd, "client", "", "the client that runs the hook, if its payload is not to decide", hook.IDs()...)
	cmd.RunE = func(*cobra.Command, []string) error {
		// The process lives for one call, so it collects garbage only if it grows large.
		debug.SetGCPercent(-1)
		debug.SetMemoryLimit(400 << 20)
		answer := enforce.AnswerHook(a.session(), hook.ByID(*client), a.stdin)
		if code := answer.Deliver(a.stdout, a.stderr); code != 0 {
			return exitWith(code)
		}
		return nil
	}
	return cmd
}
