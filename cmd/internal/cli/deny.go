package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/diffs/job"
)

func denyCommand(a *app) *cobra.Command {
	d := &decide{app: a}
	cmd := &cobra.Command{
		Use:   "deny SERVER",
		Short: "Deny a server under every name",
		Long: `Deny records your decision in your own registry, or with --scope project in the
project's, and removes every allow of that server there. SERVER is a name from a
config, a tool name, a URL, a purl, a pattern, or the package or host of one of your
servers. A purl with a version denies that version and unpinned use. A URL without a
path denies the whole host.`,
		Example: `  doorman deny wiki --why "the vendor was breached"
  doorman deny pkg:npm/@acme/files@1.3.0 --scope project
  doorman deny 'pkg:npm/@acme/*'`,
		Args: oneServer,
		RunE: func(cmd *cobra.Command, args []string) error { return d.deny(cmd.Context(), args[0]) },
	}
	d.addFlags(cmd)
	d.addExpiry(cmd)
	return cmd
}

func (d *decide) deny(ctx context.Context, server string) error {
	at := d.location()
	expires, err := d.expiry()
	if err != nil {
		return err
	}
	saved, err := d.open(at)
	if err != nil {
		return err
	}
	denied, err := job.Deny{Edit: d.edit(saved, "deny"), Why: d.why, Expires: expires}.Run(ctx, server)
	if err != nil {
		return d.sayWhich("deny", at, err)
	}
	results := d.results("deny", at, denied)
	for i := range results {
		results[i].Covers = covered(denied[i].Covers)
	}
	err = d.report(results, func(r decisionResult) string {
		text := d.sentence(r, "deny", "Denied")
		if len(r.Removed) > 0 {
			text += " That ends the allow of " + strings.Join(r.Removed, ", ") + "."
		}
		return text
	})
	if last := denied[len(denied)-1]; last.Identity.IsZero() && len(last.Covers) == 0 {
		d.note("this denies the name alone; for a package of that name, give its purl, such as pkg:npm/%s", last.Key)
	}
	if !d.dryRun && !d.session().InForce(at) {
		d.note(notInForce)
	}
	return err
}
