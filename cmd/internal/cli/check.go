package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/diffs/review"
	"github.com/doorman/doorman/discovery/riskmap/report"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

type check struct {
	*app
	sourceFlags
	dir, base string
	online    bool
	format    *string
}

func checkCommand(a *app) *cobra.Command {
	c := &check{app: a}
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Check a repository's registry, settings and MCP configs, as CI does",
		Long: `Check validates the registry and doorman.toml, and vets the repository's MCP configs
with the scan's rules and the policy in doorman.toml. It exits 1 if something fails.

With --base it lists each change as loosening or tightening, takes the policy and the
waivers from the base, and fails only on what the change introduces. In GitHub Actions
it also writes annotations and a step summary.`,
		Example: "  doorman check\n  doorman check --base origin/main --online",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
	registryFlag(cmd, &c.dir)
	c.addSourceFlags(cmd)
	cmd.Flags().StringVar(&c.base, "base", "", "judge the change since the git revision `REF`")
	cmd.Flags().BoolVar(&c.online, "online", false, "confirm changed grades and lifts at their sources")
	c.format = formatFlag(cmd, "sarif")
	return cmd
}

func (c *check) run(ctx context.Context) error {
	if !c.online && (c.api != "" || len(c.grades) > 0) {
		return errors.New("--api and --grades name sources for --online; add it")
	}
	root, at, err := c.subject()
	if err != nil {
		return err
	}
	// A check with no base needs no repository.
	repo, noRepo := git.Open(registry.Location{Dir: filepath.Join(root, "registry"), Project: root})
	in, err := review.Load(ctx, review.Where{Machine: c.machine, Root: root, Registry: at, Settings: c.configFile, Repository: repo})
	if err != nil {
		return err
	}
	if in.Now = c.now(); c.base != "" {
		if noRepo != nil {
			return fmt.Errorf("--base needs a git repository: %w", noRepo)
		}
		if err := in.CompareWith(c.base); err != nil {
			return err
		}
		// A damaged branch elsewhere must not fail every pull request.
		failures, err := proposedHardFails(in.Base.Registry)
		if in.Revoking = diffs.Denying(at, failures); err != nil {
			c.note("the hard fails that wait to be merged were not checked: %v", err)
		}
	}
	result := review.Review(in)
	var outage error
	if c.online {
		if outage = c.confirm(ctx, in, &result); outage != nil && exitCode(outage) != exitUnfinished {
			return outage
		}
	}
	if repo != nil {
		root = repo.Root
	}
	if outage != nil && result.Passed {
		return outage
	}
	if err := c.report(result, root); err != nil || result.Passed {
		return err
	}
	return exitWith(exitFailed)
}

// subject returns the project to check and its registry.
func (c *check) subject() (root string, at registry.Location, err error) {
	root = c.machine.Project()
	named := c.dir != "" || c.machine.Getenv(registry.DirVariable) != ""
	switch {
	// A change that deletes the registry must not be judged by another one.
	case c.base != "" && !named:
		return root, registry.OfProject(c.machine, root), nil
	case c.base != "":
		return root, registry.Locate(c.machine, c.dir), nil
	}
	at, err = c.existingRegistry(c.dir)
	if c.dir != "" && at.Project != "" && !c.machine.InProject() {
		root = at.Project
	}
	return root, at, err
}

// confirm asks the sources that the base names, never one that the change brings along.
func (c *check) confirm(ctx context.Context, in review.Input, result *review.Result) error {
	head := in.Head.Registry
	sources, err := c.sources(c.sourceFlags, in.Rules)
	if err != nil {
		return err
	}
	claims, trusted := in.Claims(), config.Trusted(c.machine, in.Root)
	var targets []poller.Target
	for _, claim := range claims {
		target := diffs.TargetOf(claim, nil)
		reviewed := in.Base != nil && len(in.Base.Registry.AllowsOf(claim.Identity)) > 0
		target.UserNamed = claim.Source != poller.SourceScorecard && (reviewed || trusted)
		targets = append(targets, target)
	}
	if len(targets) > 0 {
		grades, outage := poller.Ask(ctx, sources, targets)
		if outage != nil {
			return unfinished(outage)
		}
		result.Confirm(head, claims, grades)
	}
	for _, failure := range in.Lifts() {
		if failure.Source == poller.SourceFile && len(c.grades) == 0 {
			result.CannotConfirm(head, registry.LedgerFile, failure)
		} else if _, err := c.askAgain(ctx, c.sourceFlags, in.Rules, failure, nil); exitCode(err) == exitUnfinished {
			return err
		} else if err != nil {
			result.RefuteLift(head, failure, err)
		}
	}
	return nil
}

func (c *check) report(result review.Result, root string) (err error) {
	annotations := c.stderr
	switch *c.format {
	case "json":
		err = writeJSON(c.stdout, result)
	case "sarif":
		run := report.Run{Findings: slices.Concat(result.Failures, result.Existing, result.Advisories), Rules: review.Rules()}
		err = report.SARIF(c.stdout, run, report.Options{Machine: c.machine, Root: root, Version: version()})
	default:
		annotations = c.stdout
		_, err = io.WriteString(c.stdout, result.Text(root))
	}
	if err != nil || c.machine.Getenv("GITHUB_ACTIONS") != "true" {
		return unfinished(err)
	}
	fmt.Fprint(annotations, result.Annotations(root))
	if path := c.machine.Getenv("GITHUB_STEP_SUMMARY"); path != "" {
		summary, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
		if err == nil {
			_, err = summary.WriteString(result.Markdown(root))
			err = errors.Join(err, summary.Close())
		}
		if err != nil {
			c.note("no step summary: %v", err)
		}
	}
	return nil
}
