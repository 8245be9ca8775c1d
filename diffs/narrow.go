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
	var current []poller.Grade
	for _, g := range grades {
		switch {
		case g.Condemns() && g.Unpinned:
			return
		case g.Condemns() || g.Source != poller.SourceOSV:
		case g.Unpinned:
			current = append(current, g)
		case g.Version == "" && !p.Outage:
			// Some use came to no version. In an outage, only an open proposal names any.
			return
		}
	}
	if len(current) == 0 || p.OnlyRevocations {
		return
	}
	g := current[0]
	c := Change{Kind: Update, Identity: p.next.Portable(id), Was: "denied", Grade: p.deciding(g, current), narrows: true}
	var denied []string
	for _, denial := range p.next.DenialsOf(id) {
		// A denied version that OSV has since cleared comes back only by a lift.
		runs := func(g poller.Grade) bool { return slices.Contains(denial.Versions, g.Version) }
		if denial.Identity == id && denial.Unpinned && denial.Source == g.Source && denial.API == g.API && !slices.ContainsFunc(current, runs) {
			c.Keys, c.entries, denied = append(c.Keys, denial.Key), append(c.entries, denial), registry.Union(denied, denial.Versions...)
		}
	}
	if len(c.entries) == 0 {
		return
	}
	c.Users = usersOf(p.usage.blockedBy(c.entries[0]))
	c.Reason = fmt.Sprintf("unpinned use is no longer denied: it would now run %s, in which OSV knows of no malware. Still denied: %s", g.Version, strings.Join(denied, ", "))
	// Narrowing is never refused.
	_ = c.apply(p.next, p.stamp())
	p.plan.Approvals = append(p.plan.Approvals, c)
}
