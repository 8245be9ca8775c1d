package diffs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

// approveOn allows or updates a server that no grade fails as a whole, or notes why not.
func (p *planner) approveOn(id identity.Identity, grades []poller.Grade) {
	p.narrowOn(id, grades)
	approvalsBefore := len(p.plan.Approvals)
	passing := slices.DeleteFunc(slices.Clone(grades), func(g poller.Grade) bool { return !g.Passes() || g.CallsForDenial() })
	doubted := slices.IndexFunc(grades, func(g poller.Grade) bool { return g.Doubt != "" })
	switch {
	case doubted >= 0:
		p.refuse(id, grades[doubted].Doubt, "")
	case len(passing) == 0:
		p.listUngraded(id, grades)
	default:
		p.approve(id, passing, grades)
	}
	// An approval shows the advisories itself.
	if len(p.plan.Approvals) == approvalsBefore {
		p.listAdvisories(id, grades)
	}
}

func (p *planner) listAdvisories(id identity.Identity, grades []poller.Grade) {
	for _, g := range grades {
		if g.Source != poller.SourceOSV || len(g.Findings) == 0 || g.CallsForDenial() {
			continue
		}
		n := p.note(id, "advisories for version "+g.Version)
		n.Findings = g.Findings
		// A bridge or an extra package is used by the servers that it runs with.
		n.Users = usersOf(p.usage.blockedBy(registry.Entry{Identity: id}))
		p.plan.Advisories = append(p.plan.Advisories, n)
	}
}

func (p *planner) refuse(id identity.Identity, reason, command string) {
	n := p.note(id, reason)
	n.Command = command
	p.whyNotAllowed[id] = reason
	p.plan.Refused = append(p.plan.Refused, n)
}

// refuseWaiting reports a clean grade for a server whose hard fail is still waiting to be merged.
func (p *planner) refuseWaiting(id identity.Identity, fresh []poller.Grade) {
	i := slices.IndexFunc(fresh, poller.Grade.Passes)
	if i < 0 {
		return
	}
	onBranch := slices.ContainsFunc(p.Pending, func(g poller.Grade) bool { return g.Identity == id && g.CallsForDenial() })
	if onBranch {
		p.refuse(id, fmt.Sprintf("graded %s now, but its hard fail stands; once that is merged, a person can lift it", fresh[i].Band), "")
		return
	}
	reason := fmt.Sprintf("graded %s now, but its hard fail stands until a person lifts it", fresh[i].Band)
	p.refuse(id, reason, p.command("lift", p.next.Portable(id).String()))
}

func (p *planner) listUngraded(id identity.Identity, grades []poller.Grade) {
	var reasons []string
	for _, g := range grades {
		if g.Band != "" && !g.Band.Known() {
			g.Ungraded = fmt.Sprintf("%s gave it the unknown grade %q", g.Source, g.Band)
		}
		if g.Ungraded != "" && !slices.Contains(reasons, g.Ungraded) {
			reasons = append(reasons, g.Ungraded)
		}
	}
	p.whyNotAllowed[id] = cmp.Or(strings.Join(reasons, "; "), whyUnasked(id))
	if len(p.next.DenialsOf(id)) == 0 {
		p.plan.Ungraded = append(p.plan.Ungraded, p.note(id, p.whyNotAllowed[id]))
	}
}

func (p *planner) approve(id identity.Identity, passing, all []poller.Grade) {
	g := lowest(passing)
	if !g.Band.Reaches(p.MinGrade) {
		p.refuseBelowMinimum(id, g)
		return
	}
	servers := p.usage.of(id)
	versions := versionsGraded(passing, servers)
	c := Change{Kind: Allow, Identity: p.next.Portable(id), Grade: p.shownGrade(g, all), Users: usersOf(servers), pin: g.Tools}
	var reasons []string
	for _, old := range p.allowsToWrite(id, servers) {
		e := withGrade(old, g, versions, servers)
		if err := p.admissible(e, servers); err != nil {
			p.refuseDenied(id, g, err)
			return
		}
		if reason := p.whyWrite(old, e, g, all); reason != "" {
			c.Keys = append(c.Keys, e.Key)
			c.entries = append(c.entries, e)
			reasons = registry.Union(reasons, reason)
		}
	}
	if len(c.entries) == 0 {
		return
	}
	if p.OnlyRevocations {
		p.whyNotAllowed[id] = fmt.Sprintf("graded %s, but this run proposes only revocations", g.Band)
		return
	}
	c.Versions = c.entries[0].Versions
	c.Reason = strings.Join(reasons, "; ")
	c.Tools = p.toolChanges(id, g.Tools)
	c.Was = p.was(id, c.Keys)
	if c.Was != "" && c.Was != wasDenied {
		c.Kind = Update
	}
	if err := c.apply(p.next, p.stamp()); err != nil {
		p.refuse(id, err.Error(), "")
		return
	}
	p.plan.Approvals = append(p.plan.Approvals, c)
}

// lowest returns the grade that decides, with the tool list of whoever saw one.
func lowest(passing []poller.Grade) poller.Grade {
	// Bands are letters, so the lowest sorts last.
	g := slices.MaxFunc(passing, func(a, b poller.Grade) int { return cmp.Compare(a.Band, b.Band) })
	for _, other := range passing {
		g.Tools = cmp.Or(g.Tools, other.Tools)
	}
	return g
}

func (p *planner) refuseBelowMinimum(id identity.Identity, g poller.Grade) {
	reason := fmt.Sprintf("graded %s, below the minimum of %s", g.Band, p.MinGrade)
	if len(p.next.AllowsOf(id)) == 0 {
		p.refuse(id, reason, "")
		return
	}
	p.refuse(id, reason+"; its allow stands until a person denies it", p.command("deny", p.next.Portable(id).String()))
}

// whyWrite says why e must replace old, or is "" if it need not.
func (p *planner) whyWrite(old, e registry.Entry, g poller.Grade, all []poller.Grade) string {
	if old.Basis == "" && len(p.next.AllowsOf(e.Identity)) > 0 {
		return "it is already allowed, and is now in use under another name"
	}
	if reason := difference(old, e); reason != "" && !sourceSilent(old, g, all) {
		return reason
	}
	if g.Tools != nil {
		if _, err := p.Registry.Pinned(old); err != nil {
			return "its pinned tool list is missing or damaged"
		}
	}
	return ""
}

// allowsToWrite returns the entries that should admit an identity: those that
// do, and a blank one for each further name that people use, or else for its slug.
func (p *planner) allowsToWrite(id identity.Identity, servers []*discovery.Server) []registry.Entry {
	entries := p.next.AllowsOf(id)
	// A person's pattern stands for many addresses, and one's grade says nothing of the rest.
	if slices.ContainsFunc(entries, func(e registry.Entry) bool { return e.Identity != id }) {
		return nil
	}
	for _, s := range servers {
		old, taken := p.next.Allowed(s.Name)
		usable := !p.usage.shared[s.Name] && p.next.AllowKey(s.Name, id) == s.Name && (!taken || !s.Untrusted)
		if usable && !slices.ContainsFunc(entries, func(e registry.Entry) bool { return e.Key == s.Name }) {
			old.Key = s.Name
			entries = append(entries, old)
		}
	}
	if len(entries) == 0 {
		return []registry.Entry{{Key: p.next.Slug(id)}}
	}
	slices.SortFunc(entries, func(a, b registry.Entry) int { return cmp.Compare(a.Key, b.Key) })
	return entries
}

// versionsGraded returns the versions that grades speak for, or nil for any version.
func versionsGraded(passing []poller.Grade, servers []*discovery.Server) []string {
	var graded, seen []string
	for _, g := range passing {
		graded = registry.Union(graded, g.Version)
	}
	for _, s := range servers {
		seen = registry.Union(seen, s.Version)
	}
	for _, versions := range [][]string{graded, seen} {
		if !slices.Contains(versions, "") {
			return versions
		}
	}
	return nil
}

// withGrade returns old with a grade in the place of whatever it rested on.
func withGrade(old registry.Entry, g poller.Grade, versions []string, servers []*discovery.Server) registry.Entry {
	e := old
	e.Identity = g.Identity
	e.Basis = registry.BasisGraded
	e.Evidence = g.Evidence()
	e.ExpiresAt = time.Time{}
	// An allow of any version stays one.
	if old.Identity.IsZero() || len(old.Versions) > 0 {
		e.Versions = registry.Union(old.Versions, versions...)
	}
	if g.Tools != nil {
		e.ToolsSHA256 = g.Tools.Digest()
	}
	e.URLs = registry.Union(e.URLs, strings.Fields(g.URL)...)
	for _, s := range servers {
		addSpellings(&e, *s)
	}
	return e
}

// difference says what a reviewer would call new in e, or is "". A blank old entry has no basis.
func difference(old, e registry.Entry) string {
	switch {
	case old.Basis == "":
		return "graded " + string(e.Grade)
	case old.Basis == registry.BasisOperator || old.Identity.IsZero():
		return "graded " + string(e.Grade) + "; it rested on a person's word"
	case old.Grade != e.Grade:
		return fmt.Sprintf("its grade went from %s to %s", old.Grade, e.Grade)
	case old.ToolsSHA256 == "" && e.ToolsSHA256 != "":
		return "its tools can now be pinned"
	case old.ToolsSHA256 != e.ToolsSHA256:
		return "its tools changed"
	case len(old.Versions) != len(e.Versions):
		return "another version was graded"
	}
	return ""
}

// sourceSilent reports whether the source that an entry rests on could not grade it
// this time. Another's band is then no change, or the entry would flip nightly.
func sourceSilent(old registry.Entry, g poller.Grade, all []poller.Grade) bool {
	sameTools := g.Tools == nil || g.Tools.Digest() == old.ToolsSHA256
	return old.Source != "" && old.Source != g.Source && sameTools &&
		slices.ContainsFunc(all, func(other poller.Grade) bool { return other.Source == old.Source && other.Band == "" })
}

// admissible also refuses an allow that a denied name, or a denied version, would hollow out.
func (p *planner) admissible(e registry.Entry, servers []*discovery.Server) error {
	if err := p.next.Admissible(e, p.Now); err != nil {
		return err
	}
	for _, s := range servers {
		if err := p.next.NameAdmissible(s.Name, p.Now); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) refuseDenied(id identity.Identity, g poller.Grade, err error) {
	command := ""
	denied, ok := errors.AsType[*registry.DeniedError](err)
	if ok && denied.Seen {
		command = p.command("lift", p.next.Portable(denied.Denial.Identity).String())
	} else if ok && denied.Dir == p.next.Dir {
		command = p.command("lift", denied.Denial.Key)
	}
	p.refuse(id, fmt.Sprintf("graded %s now, but %v", g.Band, err), command)
}

// toolChanges compares a tool list with the one that is pinned, if any.
func (p *planner) toolChanges(id identity.Identity, tools *manifest.Manifest) *manifest.Changes {
	if tools == nil {
		return nil
	}
	var before manifest.Manifest
	for _, old := range p.Registry.AllowsOf(id) {
		// A stored list that is damaged is replaced whole.
		if pinned, _ := p.Registry.Pinned(old); pinned != nil {
			before = *pinned
			break
		}
	}
	if changes := manifest.Diff(before, *tools); !changes.Empty() {
		return &changes
	}
	return nil
}
