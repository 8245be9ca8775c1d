package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/doorman/doorman/cmd/internal/reporting"
	"github.com/doorman/doorman/diffs/job"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/discovery/riskmap/report"
	"github.com/doorman/doorman/internal/file/textfile"
)

const inventoryFormat = "inventory"

// inventoryReport is the format that writes this machine's part of a fleet.
func (a *app) inventoryReport(ctx context.Context, found discovery.Inventory, partial, allUsers bool) report.Format {
	return report.Format{Write: func(w io.Writer, _ riskmap.Map, _ report.Options) error {
		state, err := reporting.Load(a.machine)
		if err != nil {
			return err
		}
		inv, err := reporting.Scan{Session: a.session(), Found: found, FilesOnly: true, Partial: partial}.Inventory(ctx, state)
		if err != nil {
			return err
		}
		if allUsers { // the administrator's own gate says nothing of the others'
			inv.Enforcement = nil
		}
		return report.WriteJSON(w, inv)
	}}
}

func (a *app) fleetMap(dir string, opts riskmap.Options) (riskmap.Map, error) {
	// A repository whose machines all report on branches has no such folder.
	merged := job.Fleet(a.machine.Abs(dir), a.now())
	if merged.Len() == 0 && !textfile.IsFolder(a.machine.Abs(dir)) {
		return riskmap.Map{}, fmt.Errorf("--inventory %s is not a folder, and no fetched branch holds an inventory", dir)
	}
	if merged.Len() == 0 && len(merged.Problems) == 0 {
		return riskmap.Map{}, fmt.Errorf("%s holds no inventories; run `git fetch` for the machines that have joined with --report, "+
			"or put each machine's `doorman scan --format inventory` there as a .json file", dir)
	}
	m, err := merged.Map(opts)
	m.Searched = []string{a.machine.Abs(dir)}
	return m, err
}
