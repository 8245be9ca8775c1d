package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/discovery/riskmap/fleet"
	"github.com/doorman/doorman/discovery/riskmap/report"
	"github.com/doorman/doorman/internal/file/textfile"
)

const inventoryFormat = "inventory"

// inventoryReport is the format that writes this machine's part of a fleet.
func (a *app) inventoryReport(found discovery.Inventory) report.Format {
	return report.Format{Write: func(w io.Writer, _ riskmap.Map, _ report.Options) error {
		hostname, _ := os.Hostname()
		inv, err := fleet.Take(a.session(), hostname, found)
		if err != nil {
			return err
		}
		return report.WriteJSON(w, inv)
	}}
}

func (a *app) fleetMap(dir string, opts riskmap.Options) (riskmap.Map, error) {
	if !textfile.IsFolder(a.machine.Abs(dir)) {
		return riskmap.Map{}, fmt.Errorf("--inventory %s is not a folder", dir)
	}
	merged := fleet.Read(a.machine.Abs(dir), a.now())
	if merged.Len() == 0 && len(merged.Problems) == 0 {
		return riskmap.Map{}, fmt.Errorf("%s holds no inventories; "+
			"put each machine's `doorman scan --format inventory` there as a .json file", dir)
	}
	return merged.Map(opts)
}
