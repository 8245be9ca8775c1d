package hardfail

import (
	"slices"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
)

// Narrow stops holding malicious versions against unpinned use, where OSV's answer shows that a clean one
// would now run. The versions themselves stay. project is the untrusted project that chose that OSV, or "".
func (m Memory) Narrow(answer []poller.Grade, project string) error {
	unpinned := map[identity.Identity][]poller.Grade{}
	for _, g := range answer {
		if g.Source == poller.SourceOSV && g.Unpinned {
			unpinned[g.Identity] = append(unpinned[g.Identity], g)
		}
	}
	if len(unpinned) == 0 {
		return nil
	}
	superseded := func(r Record) bool {
		said := unpinned[r.Identity]
		objects := func(g poller.Grade) bool {
			return g.Failed() || g.Source != r.Evidence.Source || g.API != r.Evidence.API || slices.Contains(r.Versions, g.Version)
		}
		return r.Unpinned && r.Project == project && len(said) > 0 && !slices.ContainsFunc(said, objects)
	}
	records, err := m.Records()
	if err != nil || !slices.ContainsFunc(records, superseded) {
		return err
	}
	return m.update(func(records []Record) ([]Record, error) {
		for i, r := range records {
			records[i].Unpinned = r.Unpinned && !superseded(r)
		}
		return merged(records), nil
	})
}
