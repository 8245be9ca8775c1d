package cli

import (
	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/cmd/internal/enforce/install"
)

type uninstallResult struct {
	DryRun bool           `json:"dry_run"`
	Steps  []install.Step `json:"changes"`
}

func uninstallCommand(a *app) *cobra.Command {
	c := &wiringFlags{app: a}
	cmd := &cobra.Command{
		Use:   "uninstall [CLIENT...]",
		Short: "Take the gate out of clients' settings",
		Long: `Uninstall removes what "doorman install" wrote at one scope, for the named clients
or for all, and leaves each settings file as it was before. Your registry stays.`,
		Example: "  doorman uninstall\n  doorman uninstall cursor --scope project --dry-run",
		RunE:    func(_ *cobra.Command, args []string) error { return c.uninstall(args) },
	}
	c.add(cmd)
	return cmd
}

func (c *wiringFlags) uninstall(args []string) error {
	request, err := c.request(args)
	if err != nil {
		return err
	}
	if len(request.Clients) == 0 {
		request.Clients = hook.Clients()
	}
	plan, err := install.Uninstall(request)
	if err == nil && !c.dryRun {
		err = plan.Apply()
	}
	switch {
	case err != nil:
		return err
	case *c.format == "json":
		return writeJSON(c.stdout, uninstallResult{DryRun: c.dryRun, Steps: plan.Steps})
	case len(plan.Steps) == 0:
		c.say("The gate is not installed at %s scope; nothing changed.", request.Scope)
	}
	c.saySteps(plan.Steps)
	return nil
}
