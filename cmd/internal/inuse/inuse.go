// Package inuse finds the servers that a user's clients load: all of them,
// the one that a name means, and those that the gate would block.
package inuse

import (
	"cmp"
	"context"
	"slices"

	"github.com/doorman/doorman/cmd/internal/enforce/checkpoint"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
)

// Inventory returns the servers that are switched on in the user's own configs, in the
// projects that clients have opened, and in this project. A project's subfolders,
// where examples and fixtures lie, count only if they hold the current folder.
func Inventory(ctx context.Context, m host.Machine) (discovery.Inventory, error) {
	inv := discovery.User(m)
	if _, holdsHome := host.Within(m.Project(), m.Home); !holdsHome {
		here, err := discovery.Project(ctx, m, m.Project())
		if err != nil {
			return inv, err
		}
		known, taken := map[string]bool{}, map[string]bool{}
		for _, c := range inv.Configs {
			known[c.Path] = true
		}
		for _, c := range here.Configs {
			if _, applies := host.Within(c.Project, m.Cwd); applies && !known[c.Path] {
				inv.Configs, taken[c.Path] = append(inv.Configs, c), true
			}
		}
		inv.Servers = append(inv.Servers, slices.DeleteFunc(here.Servers, func(s discovery.Server) bool { return !taken[s.Config] })...)
	}
	inv.Servers = slices.DeleteFunc(inv.Servers, func(s discovery.Server) bool { return s.Disabled })
	return inv, nil
}

// Blocked is a server that no registry in force allows, under all of its names.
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
func WouldBlock(at checkpoint.Checkpoint, settings config.Config, inv discovery.Inventory, chosen func(discovery.Server) bool) ([]Blocked, error) {
	rated, err := riskmap.Build(inv, riskmap.Options{Machine: at.Machine, Settings: settings, Now: at.Now()})
	if err != nil {
		return nil, err
	}
	type key struct {
		id     identity.Identity
		name   string
		denied bool
	}
	var all []Blocked
	index := map[key]int{}
	for i, s := range inv.Servers {
		row := rated.Servers[i]
		k := key{id: s.Identity, denied: row.Trust == "denied"}
		if !chosen(s) || !k.denied && (row.Trust != "unknown" || at.IsOwnServer(s.Definition.Argv(), s.Identity)) {
			continue
		}
		if s.Identity.IsZero() {
			k.name = s.Name
		}
		if _, seen := index[k]; !seen {
			index[k], all = len(all), append(all, Blocked{Name: s.Name, Identity: s.Identity, Denied: k.denied, Note: row.TrustNote})
		}
		all[index[k]].add(s, row)
	}
	slices.SortStableFunc(all, func(a, b Blocked) int { return cmp.Or(cmp.Compare(b.Risk, a.Risk), cmp.Compare(a.Name, b.Name)) })
	return all, nil
}

func (b *Blocked) add(s discovery.Server, row riskmap.Server) {
	b.Definitions = append(b.Definitions, s)
	if len(b.Configs) == 0 || b.Configs[len(b.Configs)-1] != s.Config {
		b.Configs = append(b.Configs, s.Config)
	}
	for _, f := range row.Findings {
		if f.Waiver == nil && f.Severity > b.Risk {
			b.Risk, b.Finding = f.Severity, f.Message
		}
	}
}
