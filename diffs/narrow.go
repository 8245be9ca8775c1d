package diffs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// narrowOn proposes that a denial of malicious versions stop blocking unpinned
// use, once the OSV that reported them finds every version that would run clean.
func (p *planner) narrowOn(id identity.Identity, grades []poller.Grade) {
	clean := p.cleanUnpinned(grades)
	if len(clean) == 0 || p.OnlyRevocations {
		return
	}
	g := clean[0]
	c := Change{Kind: Update, Identity: p.next.Portable(id), Was: wasDenied, Grade: p.shownGrade(g, clean), narrows: true}
	var stillDenied []string
	for _, denial := range p.next.DenialsOf(id) {
		sameSource := denial.Source == g.Source && denial.API == g.API
		// A denied version that OSV has since cleared comes back only by a lift.
		wouldRun := slices.ContainsFunc(clean, func(g poller.Grade) bool { return slices.Contains(denial.Versions, g.Version) })
		if denial.Identity == id && denial.Unpinned && sameSource && !wouldRun {
			c.Keys = append(c.Keys, denial.Key)
			c.entries = append(c.entries, denial)
			stillDenied = registry.Union(stillDenied, denial.Versions...)
		}
	}
	if len(c.entries) == 0 {
		return
	}
	c.Users = usersOf(p.usage.blockedBy(c.entries[0]))
	c.Reason = fmt.Sprintf("unpinned use is no longer denied: it would now run %s, in which OSV knows of no malware. Still denied: %s",
		g.Version, strings.Join(stillDenied, ", "))
	// Narrowing is never refused.
	_ = c.apply(p.next, p.stamp())
	p.plan.Approvals = append(p.plan.Approvals, c)
}

// cleanUnpinned returns OSV's grades of the versions that unpinned use would run, or nil unless all are known and clean.
func (p *planner) cleanUnpinned(grades []poller.Grade) []poller.Grade {
	var clean []poller.Grade
	for _, g := range grades {
		if g.CallsForDenial() && g.Unpinned {
			return nil
		}
		if g.CallsForDenial() || g.Source != poller.SourceOSV {
			continue
		}
		if g.Unpinned {
			clean = append(clean, g)
		} else if g.Version == "" && !p.Outage {
			// OSV could not tell which version some use would run. In an outage, only pending grades name one.
			return nil
		}
	}
	return clean
}
