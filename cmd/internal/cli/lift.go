package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/job"
	"github.com/doorman/doorman/poller/hardfail"
)

type lift struct {
	decide
	sourceFlags
}

func liftCommand(a *app) *cobra.Command {
	c := &lift{decide: decide{app: a}}
	cmd := &cobra.Command{
		Use:   "lift SERVER",
		Short: "Remove a denial, if the source that failed the server now finds it clean",
		Long: `Lift removes a denial and records that in the ledger. It allows nothing.

A person's denial is simply removed. For a hard fail or an F, lift asks the source that
gave it, at the address that it had then, and refuses unless the server is now clean
there and no other source fails it. A failure that came from a file needs --grades.
For a malicious package, OSV must have cleared every version that is denied.
A hard fail that this machine remembers and no registry holds is lifted the same way.`,
		Example: `  doorman lift wiki --why "the vendor removed the text"
  doorman grade files --launch --format json > clean.json && doorman lift files --grades clean.json`,
		Args: oneServer,
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args[0]) },
	}
	c.addFlags(cmd)
	c.addSourceFlags(cmd)
	return cmd
}

func (c *lift) run(ctx context.Context, server string) error {
	request := job.Lift{
		Session:  c.session(),
		Sources:  c.named,
		Why:      c.why,
		DryRun:   c.dryRun,
		Settings: c.registrySettings,
		Note:     c.note,
	}
	if c.dir != "" || *c.scope != "" {
		request.Registry = new(c.location())
	}
	lifted, err := request.Run(ctx, server)
	if errors.Is(err, job.ErrLiftOvertaken) || errors.Is(err, hardfail.ErrSeenAgain) {
		return unfinished(err)
	}
	if err != nil {
		return unfinishedIfOutage(err)
	}
	var results []decisionResult
	for _, denial := range lifted.Denials {
		results = append(results, c.result("lift", lifted.From, denial.Identity, diffs.Decided{Key: denial.Key, Changed: true}))
	}
	return c.report(results, func(r decisionResult) string {
		return c.sentence(r, "lift the denial of", "Lifted the denial of") + " That does not allow it."
	})
}
