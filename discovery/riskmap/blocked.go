package riskmap

import (
	"cmp"
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// Blocked is a server that no registry in force allows, under all of its names.
// It is a row of `doorman install --format json`.
type Blocked struct {
	Name     string            `json:"name"`
	Identity identity.Identity `json:"identity"`
	Denied   bool              `json:"denied"`
	// Note says how the server falls short of an allow that it nearly has.
	Note string        `json:"note,omitempty"`
	Risk risk.Severity `json:"risk"`
	// Finding is the message of its worst finding.
	Finding string   `json:"finding,omitempty"`
	Configs []string `json:"configs"`

	Definitions []discovery.Server `json:"-"`
}

// WouldBlock rates an inventory as a scan does, and returns the chosen servers
// that the gate would block, the riskiest first.
func WouldBlock(inv discovery.Inventory, opts Options, chosen func(discovery.Server) bool) ([]Blocked, error) {
	rated, err := Build(inv, opts)
	if err != nil {
		return nil, err
	}
	// One identity may be denied in one project and only unknown in another.
	type key struct {
		group  groupKey
		denied bool
	}
	var all []Blocked
	index := map[key]int{}
	for i, s := range inv.Servers {
		row := rated.Servers[i]
		if !chosen(s) || row.admitted {
			continue
		}
		k := key{group: row.groupKey(), denied: row.Trust == registry.TrustDenied}
		if _, seen := index[k]; !seen {
			index[k] = len(all)
			all = append(all, Blocked{Name: s.Name, Identity: s.Identity, Denied: k.denied, Note: row.TrustNote})
		}
		all[index[k]].add(s, row)
	}
	slices.SortStableFunc(all, func(a, b Blocked) int { return cmp.Or(cmp.Compare(b.Risk, a.Risk), cmp.Compare(a.Name, b.Name)) })
	return all, nil
}

func (b *Blocked) add(s discovery.Server, row Server) {
	b.Definitions = append(b.Definitions, s)
	if len(b.Configs) == 0 || b.Configs[len(b.Configs)-1] != s.Config {
		b.Configs = append(b.Configs, s.Config)
	}
	for _, f := range row.Findings {
		if f.Weight() > b.Risk {
			b.Risk = f.Severity
			b.Finding = f.Message
		}
	}
}
