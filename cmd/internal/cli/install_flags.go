package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/cmd/internal/enforce/install"
	"github.com/doorman/doorman/discovery/clients"
)

// wiringFlags is what install and uninstall share.
type wiringFlags struct {
	*app
	clients       []string
	scope, format *string
	dryRun        bool
}

type wiringResult struct {
	DryRun bool           `json:"dry_run"`
	Steps  []install.Step `json:"changes"`
}

func hookClientNames() (names []string) {
	for _, c := range hook.Clients() {
		names = append(names, string(c))
	}
	return names
}

func (c *wiringFlags) add(cmd *cobra.Command) {
	cmd.ValidArgs = hookClientNames()
	cmd.Flags().StringSliceVar(&c.clients, "client", nil, "a client's `NAME`, as an argument gives it: "+strings.Join(cmd.ValidArgs, ", "))
	c.scope = choiceFlag(cmd, "scope", "user", "whose settings", "user", "project")
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "say what would change, and change nothing")
	c.format = formatFlag(cmd)
}

// request is for the clients that are named, or else for the fallback.
func (c *wiringFlags) request(args []string, fallback []hook.Client) (install.Request, error) {
	r := install.Request{Machine: c.machine, Scope: clients.Scope(*c.scope)}
	for _, name := range slices.Concat(args, c.clients) {
		if !slices.Contains(hookClientNames(), name) {
			return r, fmt.Errorf("doorman has no hook for %q; name one of %s. Any other client can start its servers through `doorman proxy`", name, strings.Join(hookClientNames(), ", "))
		}
		if !slices.Contains(r.Clients, hook.Client(name)) {
			r.Clients = append(r.Clients, hook.Client(name))
		}
	}
	if r.Clients == nil {
		r.Clients = fallback
	}
	return r, nil
}

func (c *wiringFlags) saySteps(steps []install.Step) {
	for _, s := range steps {
		words := map[install.Action][2]string{
			install.Wire:         {"wired the gate into", "would wire the gate into"},
			install.Unchanged:    {"the gate is already wired in", "the gate is already wired in"},
			install.Unwire:       {"removed the gate from", "would remove the gate from"},
			install.RemoveNPM:    {"removed the npm tool's hook from", "would remove the npm tool's hook from"},
			install.CopyPlugin:   {"copied the plugin to", "would copy the plugin to"},
			install.RemovePlugin: {"removed the plugin from", "would remove the plugin from"},
		}[s.Action]
		if c.dryRun {
			words[0] = words[1]
		}
		c.say("%s: %s %s", clients.Title(string(s.Client)), words[0], c.machine.Tilde(s.Path))
	}
}
