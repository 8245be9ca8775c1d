package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/registry"
)

func denyCommand(a *app) *cobra.Command {
	d := &decide{app: a}
	cmd := &cobra.Command{
		Use:   "deny SERVER",
		Short: "Deny a server under every name",
		Long: `Deny records your decision in your own registry, or with --scope project in the
project's, and removes every allow of that server there. SERVER is a name from a
config, a tool name, a URL or a purl. A purl with a version denies that version and
unpinned use.`,
		Example: `  doorman deny wiki --why "the vendor was breached"
  doorman deny pkg:npm/@acme/files@1.3.0 --scope project`,
		Args: oneServer,
		RunE: func(cmd *cobra.Command, args []string) error { return d.deny(cmd.Context(), args[0]) },
	}
	d.addFlags(cmd)
	d.addExpiry(cmd)
	return cmd
}

func (d *decide) deny(ctx context.Context, argument string) error {
	at := d.location()
	expires, err := d.expiry()
	if err != nil {
		return err
	}
	saved, err := registry.LoadOrEmpty(at)
	if err != nil {
		return err
	}
	nearby, err := d.nearby(ctx, saved)
	if err != nil {
		return err
	}
	var results []decisionResult
	err = d.update(at, nil, "deny", func(r *registry.Draft, by registry.Stamp) error {
		named, err := nearby.ToDeny(argument, r.Registry)
		if err != nil {
			return err
		}
		for _, n := range named {
			decided, err := diffs.Decision{Named: n, Why: d.why, Expires: expires}.Deny(r, by)
			if err != nil {
				return err
			}
			results = append(results, d.result("deny", at, n.Identity, decided))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if !d.dryRun && !d.session().InForce(at) {
		defer d.note("this has no effect here: that registry is not one of those in force in this folder")
	}
	return d.report(results, func(r decisionResult) string {
		text := d.sentence(r, "deny", "Denied")
		if len(r.Removed) > 0 {
			text += " That ends the allow of " + strings.Join(r.Removed, ", ") + "."
		}
		return text
	})
}
