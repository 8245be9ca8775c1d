package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/fix"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/discovery/riskmap/report"
	"github.com/doorman/doorman/registry"
)

type scanFlags struct {
	format, failOn              *string
	output, inventory, registry string
	allUsers, verbose           bool
}

func scanCommand(a *app) *cobra.Command {
	var flags scanFlags
	cmd := &cobra.Command{
		Use:   "scan [PATH...]",
		Short: "Find every MCP config and print a risk map",
		Long: `Find every MCP config on this machine, or only in the given folders and files,
and rate each server: what is wrong with it, what it can reach, and where it
stands in the registry.

A scan only reads. It starts no server, uses no network and shows no secret.

To accept a finding, add a [[waive]] table with its rule, the server's identity and
a reason to ~/.doorman/doorman.toml.

It exits 0 whatever it finds. With --fail-on it exits 1 at that severity or
above, and 3 if something could not be read.

For a fleet, each machine writes --format inventory, which names no user, host
or folder, and --inventory merges a folder of those into one map.`,
		Example: `  doorman scan
  doorman scan ~/code/app --fail-on high
  doorman scan --output risk.html
  doorman scan . --format sarif --output doorman.sarif
  doorman scan --format inventory --output inventory/laptop-17.json
  doorman scan --inventory inventory`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if !cmd.Flags().Changed("format") {
				*flags.format = report.FormatOfFile(flags.output)
			}
			return a.scan(cmd.Context(), paths, flags)
		},
	}
	var formats []string
	for _, f := range report.Formats() {
		formats = append(formats, f.Name)
	}
	flags.format = choiceFlag(cmd, "format", formats[0], "output format", append(formats, inventoryFormat)...)
	severities := []string{"info", "low", "medium", "high", "critical"}
	flags.failOn = choiceFlag(cmd, "fail-on", "", "exit 1 on a finding of this severity or above", severities...)
	cmd.Flags().StringVarP(&flags.output, "output", "o", "", "write the report to `FILE`, by default in the format of its extension")
	cmd.Flags().BoolVar(&flags.allUsers, "all-users", false, "scan every user's home folder (for administrators)")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "shorten nothing in the text report")
	cmd.Flags().StringVar(&flags.inventory, "inventory", "", "map the machines whose inventories are in `DIR`, instead of this one")
	_ = cmd.MarkFlagDirname("inventory")
	registryFlag(cmd, &flags.registry)
	return cmd
}

func (flags scanFlags) check(paths []string) error {
	if flags.allUsers && len(paths) > 0 {
		return errors.New("--all-users scans the whole machine; leave out either it or the paths")
	}
	if flags.inventory != "" && (flags.allUsers || len(paths) > 0 || *flags.format == inventoryFormat) {
		return errors.New("--inventory merges what other scans wrote; it takes no paths, --all-users or --format inventory")
	}
	return nil
}

func (a *app) scan(ctx context.Context, paths []string, flags scanFlags) error {
	if err := flags.check(paths); err != nil {
		return err
	}
	opts, err := a.mapOptions(paths, flags.registry)
	if err != nil {
		return err
	}
	var m riskmap.Map
	var found discovery.Inventory
	if flags.inventory != "" {
		m, err = a.fleetMap(flags.inventory, opts)
	} else {
		show, erase := a.scanProgress()
		m, found, err = riskmap.Scan(ctx, riskmap.Request{Options: opts, Paths: paths, AllUsers: flags.allUsers, Progress: show})
		erase()
	}
	if err != nil {
		return err
	}
	layout := report.Options{Machine: a.machine, Root: opts.Root, Version: version(), Time: a.now(), Verbose: flags.verbose}
	if *flags.format == "text" {
		layout.Hint = mendHint(fix.Scan{Machine: a.machine, Map: m, Inventory: found}, paths)
	}
	if err := a.writeReport(m, a.scanFormat(*flags.format, a.inventoryReport(ctx, found, len(paths) > 0, flags.allUsers)), flags.output, layout); err != nil {
		return err
	}
	return scanOutcome(m, *flags.failOn)
}

// mapOptions says how to rate a scan of some paths. registryDir may be "".
func (a *app) mapOptions(paths []string, registryDir string) (riskmap.Options, error) {
	settings, err := a.settings()
	if err != nil {
		return riskmap.Options{}, err
	}
	opts := riskmap.Options{Session: a.session(), Settings: settings, Root: riskmap.Root(a.machine, paths)}
	if registryDir != "" {
		r, err := registry.Load(registry.At(a.machine, registryDir))
		if err != nil {
			return riskmap.Options{}, err
		}
		opts.Only = new(r.Alone())
	}
	return opts, nil
}

// scanOutcome puts an incomplete scan before a finding: what was not read may be worse.
func scanOutcome(m riskmap.Map, failOn string) error {
	if failOn == "" {
		return nil
	}
	var threshold risk.Severity
	if err := threshold.UnmarshalText([]byte(failOn)); err != nil {
		return err
	}
	switch {
	case !m.Summary.Complete:
		return unfinished(fmt.Errorf("the scan is incomplete, so --fail-on cannot pass: %w", m.Problems[0]))
	case m.Summary.Risk >= threshold:
		return exitError{exitFailed, fmt.Errorf("found a %s risk, and --fail-on is %s", m.Summary.Risk, threshold)}
	}
	return nil
}
