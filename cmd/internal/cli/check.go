package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/diffs/job"
	"github.com/doorman/doorman/diffs/review"
	"github.com/doorman/doorman/discovery/riskmap/report"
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
	if !c.online && (c.named.API != "" || len(c.named.GradeFiles) > 0) {
		return errors.New("--api and --grades name sources for --online; add it")
	}
	root, at, err := c.project()
	if err != nil {
		return err
	}
	checked, err := job.Check{
		Machine:      c.machine,
		Now:          c.now(),
		Root:         root,
		Registry:     at,
		SettingsFile: c.configFile,
		Base:         c.base,
		Online:       c.online,
		Sources:      c.named,
		Note:         c.note,
	}.Run(ctx)
	if err != nil {
		return unfinishedIfOutage(err)
	}
	if err := c.report(checked.Result, checked.Root); err != nil {
		return err
	}
	if c.machine.Getenv("GITHUB_ACTIONS") == "true" {
		c.reportToActions(checked.Result, checked.Root)
	}
	if !checked.Result.Passed {
		return exitWith(exitFailed)
	}
	return nil
}

// project returns the folder of the project to check, and its registry.
func (c *check) project() (root string, at registry.Location, err error) {
	root = c.machine.Project()
	if c.base != "" {
		if c.dir != "" || c.machine.Getenv(registry.DirVariable) != "" {
			return root, registry.Locate(c.machine, c.dir), nil
		}
		// A change that deletes the registry must not be judged by another one.
		return root, registry.OfProject(c.machine, root), nil
	}
	at, err = c.existingRegistry(c.dir)
	if c.dir != "" && at.Project != "" && !c.machine.InProject() {
		root = at.Project
	}
	return root, at, err
}

func (c *check) report(result review.Result, root string) error {
	switch *c.format {
	case "json":
		return writeJSON(c.stdout, result)
	case "sarif":
		run := report.Run{Findings: slices.Concat(result.Failures, result.Existing, result.Advisories), Rules: review.Rules()}
		return unfinished(report.SARIF(c.stdout, run, report.Options{Machine: c.machine, Root: root, Version: version()}))
	}
	_, err := io.WriteString(c.stdout, result.Text(root))
	return unfinished(err)
}

// reportToActions writes GitHub's annotations and step summary.
func (c *check) reportToActions(result review.Result, root string) {
	annotations := c.stdout
	if *c.format != "text" {
		// The runner reads both streams, and stdout must stay one document.
		annotations = c.stderr
	}
	fmt.Fprint(annotations, result.Annotations(root))
	path := c.machine.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return
	}
	if err := appendStepSummary(path, result.Markdown(root)); err != nil {
		c.note("no step summary: %v", err)
	}
}

func appendStepSummary(path, markdown string) error {
	summary, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = summary.WriteString(markdown)
	return errors.Join(err, summary.Close())
}
