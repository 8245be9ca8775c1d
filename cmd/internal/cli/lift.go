package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin"
	"github.com/doorman/doorman/poller/osv"
	"github.com/doorman/doorman/registry"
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
For a malicious package, OSV must have cleared every version that is denied.`,
		Example: `  doorman lift wiki --why "the vendor removed the text"
  doorman grade files --launch --format json > clean.json && doorman lift files --grades clean.json`,
		Args: oneServer,
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args[0]) },
	}
	c.addFlags(cmd)
	c.addSourceFlags(cmd)
	return cmd
}

func (c *lift) run(ctx context.Context, argument string) error {
	// Without a flag, look where poll writes and then where deny does.
	places := []registry.Location{c.location()}
	if c.dir == "" && *c.scope == "" {
		places = slices.Compact([]registry.Location{registry.Locate(c.machine, ""), registry.User(c.machine)})
	}
	var searched []string
	for _, at := range places {
		saved, err := registry.LoadOrEmpty(at)
		if err != nil {
			return err
		}
		nearby, err := c.nearby(ctx, saved)
		if err != nil {
			return err
		}
		denials, err := nearby.ToLift(argument, saved)
		if err != nil {
			return err
		}
		if len(denials) > 0 {
			return c.liftAll(ctx, saved, denials, nearby.Servers())
		}
		searched = append(searched, c.machine.Tilde(at.Dir))
	}
	return fmt.Errorf("nothing to lift: that server is not denied in %s", strings.Join(searched, " or "))
}

func (c *lift) liftAll(ctx context.Context, saved *registry.Registry, denials []registry.Entry, servers []discovery.Server) error {
	settings, err := c.registrySettings(saved.Location)
	if err != nil {
		return err
	}
	clean := make([]poller.Grade, len(denials))
	for i, denial := range denials {
		if denial.Failed() {
			denial.Versions = saved.FailedVersions(denial)
			if clean[i], err = c.askAgain(ctx, c.sourceFlags, settings, denial, servers); err != nil {
				return fmt.Errorf("cannot lift %s: %w", denial.Key, err)
			}
		}
	}
	var results []decisionResult
	err = c.update(saved.Location, nil, "lift", func(r *registry.Draft, by registry.Stamp) error {
		if !r.Same(saved) {
			return unfinished(errors.New("the registry changed while the source was being asked; run this again"))
		}
		for i, denial := range denials {
			r.Lift(denial, clean[i].Evidence(), c.why, by)
			results = append(results, c.result("lift", r.Location, denial.Identity, diffs.Decided{Key: denial.Key, Changed: true}))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.report(results, func(r decisionResult) string {
		return c.sentence(r, "lift the denial of", "Lifted the denial of") + " That does not allow it."
	})
}

// askAgain returns the grade by which the source of a failure now finds its server clean.
func (a *app) askAgain(ctx context.Context, flags sourceFlags, settings config.Config, failure registry.Entry, servers []discovery.Server) (poller.Grade, error) {
	if failure.Identity.IsZero() {
		return poller.Grade{}, errors.New("its entry does not say which server failed; add its url to the entry, and run this again")
	}
	sources, err := a.sources(flags, settings)
	if err != nil {
		return poller.Grade{}, err
	}
	name := diffs.FailedBy(failure)
	present := slices.ContainsFunc(sources, func(s poller.Source) bool { return s.Name() == name })
	switch {
	case name == poller.SourceScorecard && failure.API != "":
		// Another scorecard may object too, but only this one can clear it.
		original, err := scorecardSource(config.Scorecard{API: failure.API})
		if err != nil {
			return poller.Grade{}, err
		}
		sources = append(sources, original)
	case name == poller.SourceOSV && failure.API != "" && (!present || settings.Sources.OSV.API != failure.API):
		then := *cmp.Or(settings.Sources.OSV, &config.OSV{})
		then.API = failure.API
		original, err := osv.New(a.machine, then)
		if err != nil {
			return poller.Grade{}, err
		}
		sources = append(sources, original)
	case name == poller.SourceBuiltin && !present:
		sources = append(sources, builtin.Source(a.machine, settings))
	case !present:
		return poller.Grade{}, fmt.Errorf("%s failed it, and is not a source now; %s", name, cmp.Or(map[string]string{
			poller.SourceFile:      "grade the server again and pass the result with --grades FILE",
			poller.SourceScorecard: "name it with --api URL",
		}[name], "name it in doorman.toml"))
	}
	target := diffs.TargetOf(failure, servers)
	// If the built-in grader failed it, it has been allowed to contact it before.
	target.UserNamed = target.UserNamed || name == poller.SourceBuiltin
	grades, outage := poller.Ask(ctx, sources, []poller.Target{target})
	if outage != nil {
		return poller.Grade{}, unfinished(outage)
	}
	return diffs.Cleared(failure, grades)
}
