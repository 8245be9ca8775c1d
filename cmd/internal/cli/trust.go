package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/registry"
)

func trustCommand(a *app) *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust [DIR]",
		Short: "Let a project's allows and doorman.toml count",
		Long: `A cloned project's denials always count, but its allows and its doorman.toml count
only once you trust it. The record is kept in your own folder, not in the project.
A git worktree shares the trust of its main checkout.`,
		Example: "  doorman trust\n  doorman trust --revoke ~/src/app",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			project := a.machine.Project()
			if len(args) > 0 {
				project = a.machine.Abs(args[0])
			}
			if revoke {
				return a.distrust(project)
			}
			return a.trust(project)
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting the project")
	return cmd
}

func (a *app) trust(project string) error {
	if !textfile.IsFolder(project) {
		return fmt.Errorf("%s is not a folder", project)
	}
	allows, err := countAllows(registry.OfProject(a.machine, project))
	if err != nil {
		return err
	}
	if err := config.Trust(a.machine, project); err != nil {
		return err
	}
	a.say("Trusted %s: its %s and its registry, with %s, count on this machine.",
		a.machine.Tilde(project), config.FileName, wording.Count(allows, "allow"))
	return nil
}

func countAllows(at registry.Location) (int, error) {
	if !at.Exists() {
		return 0, nil
	}
	r, err := registry.Load(at)
	if err != nil {
		return 0, err
	}
	return len(slices.Collect(r.Allows())), nil
}

func (a *app) distrust(project string) error {
	if err := config.Distrust(a.machine, project); err != nil {
		return unfinished(err)
	}
	a.say("%s is not trusted: only its denials count.", a.machine.Tilde(project))
	// A worktree would keep the trust of its main checkout.
	if main, linked := a.machine.InMainCheckout(project); linked && config.Trusted(a.machine, main) {
		return a.distrust(main)
	}
	return nil
}
