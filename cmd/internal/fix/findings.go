package fix

import (
	"os"
	"slices"
	"sync"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/configedit"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

// Scan is what there is to mend.
type Scan struct {
	Machine   host.Machine
	Map       riskmap.Map
	Inventory discovery.Inventory
}

// A findingKey tells a finding from the others, whichever line it has moved to.
type findingKey struct{ config, project, server, rule, about string }

func keyOf(s discovery.Server, rule, about string) findingKey {
	return findingKey{config: s.Config, project: s.Project, server: s.Name, rule: rule, about: about}
}

// openFindings returns the servers' findings that are not waived.
func (scan Scan) openFindings() map[findingKey]bool {
	open := map[findingKey]bool{}
	for i, s := range scan.Inventory.Servers {
		for _, f := range scan.Map.Servers[i].Findings {
			if f.Waiver == nil {
				open[keyOf(s, f.Rule, f.About)] = true
			}
		}
	}
	return open
}

// filesWithSecrets returns the paths of the configs that have an open literal-secret finding.
func (scan Scan) filesWithSecrets() map[string]bool {
	paths := map[string]bool{}
	for _, f := range scan.Map.Findings() {
		if f.Breaks(risk.LiteralSecret) && f.Waiver == nil {
			paths[f.Path] = true
		}
	}
	return paths
}

// followLinks returns each file once, however many links lead to it, and the paths of those that several clients read.
func (scan Scan) followLinks() (distinct []discovery.Config, shared map[string]bool) {
	byTarget := map[string][]discovery.Config{}
	for _, c := range scan.Inventory.Configs {
		target := textfile.Resolved(c.Path)
		if byTarget[target] == nil {
			distinct = append(distinct, c)
		}
		byTarget[target] = append(byTarget[target], c)
	}
	shared = map[string]bool{}
	for _, configs := range byTarget {
		for _, c := range configs {
			shared[c.Path] = slices.ContainsFunc(configs, func(other discovery.Config) bool { return other.Client != c.Client })
		}
	}
	return distinct, shared
}

// whyNotEdited returns why nothing in a config is changed, or "".
func (scan Scan) whyNotEdited(c discovery.Config) string {
	if reason := configedit.WhyNotEdited(c.File(scan.Machine)); reason != "" {
		return reason
	}
	if c.Error != nil {
		return "some of its config cannot be read"
	}
	if info, err := os.Stat(c.Path); err == nil && info.Mode()&0o200 == 0 {
		return "its config is read-only"
	}
	return ""
}

// Mendable counts findings.
type Mendable struct {
	// Pins are mended by fix alone, and Secrets once it is given a file for them.
	Pins, Secrets int
}

// Count says how many findings Run would mend, if every registry answers. It reads no config again.
func Count(scan Scan) Mendable {
	editable := map[string]bool{}
	for _, c := range scan.Inventory.Configs {
		editable[c.Path] = scan.whyNotEdited(c) == ""
	}
	// Following every config's links is slow, and matters only for a secret.
	shared := sync.OnceValue(func() map[string]bool {
		_, paths := scan.followLinks()
		return paths
	})
	var n Mendable
	for i, s := range scan.Inventory.Servers {
		row := scan.Map.Servers[i]
		for _, f := range row.Findings {
			switch {
			case f.Waiver != nil || !editable[s.Config]:
			case f.Breaks(risk.UnpinnedPackage) && row.Trust != registry.TrustDenied && canPin(s, f.About):
				n.Pins++
			case f.Breaks(risk.LiteralSecret) && !shared()[s.Config] && canMove(s, f.About):
				n.Secrets++
			}
		}
	}
	return n
}
