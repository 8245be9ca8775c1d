package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/enforce/proxy"
)

func proxyCommand(a *app) *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "proxy [--name NAME] -- COMMAND [ARG…]",
		Short: "Run a stdio server behind the gate, for a client without hooks",
		Long: `Proxy takes a server's place in a client's config. It starts the server only if
the registry allows it, relays messages byte for byte, answers a blocked call
itself, and withholds tools that differ from the pinned list. It cannot ask, so
a call that needs consent is refused until "doorman allow --tool" gives it.

In the place of a blocked server it gives the client the reason, as instructions
and as one tool. "doorman install --proxy CLIENT" edits the config for you.

It exits with the server's code, with 2 if the server is blocked, and with 3 if
it cannot be started.`,
		Example: `  doorman proxy -- npx -y @modelcontextprotocol/server-filesystem ~/notes`,
		RunE: func(_ *cobra.Command, argv []string) error {
			if len(argv) == 0 {
				return errors.New("give the server's command after --, as in `doorman proxy -- npx -y PACKAGE`")
			}
			p := proxy.Proxy{
				Session: a.session(), Name: name, Argv: argv,
				Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr,
				ByHand: isTerminal(a.stdin), Version: version(),
			}
			code, err := p.Run()
			if errors.Is(err, proxy.ErrBlocked) {
				return exitWith(exitRefused)
			}
			if code != 0 {
				return exitWith(code)
			}
			return unfinished(err)
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&name, "name", "", "the server's `NAME`, for name-only entries, rules and the log")
	cmd.Flags().String("installed", "", "marks an entry that install wrote, with `NOTES` for uninstall; the proxy ignores it")
	cmd.Flags().Lookup("installed").NoOptDefVal = "true"
	return cmd
}
