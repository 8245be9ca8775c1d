package diffs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

// approveOn allows or updates each use of a server that no grade fails as a whole, or notes why not.
func (p *planner) approveOn(id identity.Identity, e evidence) {
	servers := p.usage.of(id)
	wanted := p.wantedVersions(id, e, servers)
	// An approval shows the advisories itself.
	shown := map[string]bool{}
	for _, c := range p.candidates(id, e, servers) {
		passing := where(c.grades, func(g poller.Grade) bool { return g.Passes() && !g.CallsForDenial() })
		doubted := slices.IndexFunc(c.grades, func(g poller.Grade) bool { return g.Doubt != "" })
		switch {
		case doubted >= 0:
			p.refuse(c, c.grades[doubted].Doubt, "")
		case len(passing) == 0:
			p.listUngraded(c)
		case p.approve(c, lowest(passing), servers, wanted):
			for _, g := range c.grades {
				shown[g.Version] = true
			}
		}
	}
	p.listAdvisories(id, e.grades, shown)
}

// wantedVersions returns those that are pinned in use, or are approved and were graded again, unless they are denied.
func (p *planner) wantedVersions(id identity.Identity, e evidence, servers []*discovery.Server) []string {
	wanted := pinnedVersions(servers)
	for _, g := range e.fresh() {
		approves := func(allow registry.Entry) bool { return slices.Contains(allow.ApprovedVersions(), g.Version) }
		if g.Version != "" && g.Passes() && slices.ContainsFunc(p.next.AllowsOf(id), approves) {
			wanted = append(wanted, g.Version)
		}
	}
	return where(wanted, func(version string) bool {
		return p.next.VersionAdmissible(registry.Entry{Identity: id}, version, p.Now) == nil
	})
}

func (p *planner) listAdvisories(id identity.Identity, grades []poller.Grade, shownVersions map[string]bool) {
	for _, g := range grades {
		if g.Source != poller.SourceOSV || len(g.Findings) == 0 || g.CallsForDenial() || shownVersions[g.Version] {
			continue
		}
		n := p.note(id, "advisories for version "+g.Version)
		n.Findings = g.Findings
		// A bridge or an extra package is used by the servers that it runs with.
		n.Users = usersOf(p.usage.blockedBy(registry.Entry{Identity: id}))
		p.plan.Advisories = append(p.plan.Advisories, n)
	}
}

// notApproved returns the note of a candidate that stays as it is, and keeps it for those who use that candidate.
func (p *planner) notApproved(c candidate, reason string) Note {
	n := p.noteFor(c.Identity, c.users(p.usage.of(c.Identity)), reason)
	n.Version = c.runs
	n.Unpinned = c.runs != c.Version
	p.whyNotAllowed[c.Use] = n
	return n
}

func (p *planner) refuse(c candidate, reason, command string) {
	n := p.notApproved(c, reason)
	n.Command = command
	p.plan.Refused = append(p.plan.Refused, n)
}

// refuseWaiting reports a clean grade for a server whose hard fail is still waiting to be merged.
func (p *planner) refuseWaiting(id identity.Identity, fresh []poller.Grade) {
	i := slices.IndexFunc(fresh, poller.Grade.Passes)
	if i < 0 {
		return
	}
	n := p.note(id, fmt.Sprintf("graded %s now, but its hard fail stands", fresh[i].Band))
	if slices.ContainsFunc(p.Pending, func(g poller.Grade) bool { return g.Identity == id && g.CallsForDenial() }) {
		n.Reason += "; once that is merged, a person can lift it"
	} else {
		n.Reason += " until a person lifts it"
		n.Command = p.command("lift", p.next.Portable(id).String())
	}
	p.plan.Refused = append(p.plan.Refused, n)
}

func (p *planner) listUngraded(c candidate) {
	var reasons, clean []string
	for _, g := range c.grades {
		if g.Band != "" && !g.Band.Known() {
			g.Ungraded = fmt.Sprintf("%s gave it the unknown grade %q", g.Source, g.Band)
		}
		if g.FindsClean() {
			clean = registry.Union(clean, g.Ungraded)
		} else if g.Ungraded != "" && !slices.Contains(reasons, g.Ungraded) {
			reasons = append(reasons, g.Ungraded)
		}
	}
	// That OSV knows of no malware is worth saying only where nobody has a cause to give.
	n := p.notApproved(c, cmp.Or(strings.Join(reasons, "; "), strings.Join(clean, "; "), whyUnasked(c.Identity)))
	denials := p.next.DenialsOf(c.Identity)
	blocked := slices.ContainsFunc(denials, func(denial registry.Entry) bool { return denial.Blocks(c.Use) })
	if len(denials) == 0 || !blocked && len(n.Users.Names) > 0 {
		p.plan.Ungraded = append(p.plan.Ungraded, n)
	}
}

// approve plans what a passing grade calls for, and reports whether that is a change.
func (p *planner) approve(c candidate, g poller.Grade, servers []*discovery.Server, wanted []string) bool {
	allows := p.next.AllowsOf(c.Identity)
	isPackage := c.Identity.Kind() == identity.Package
	if c.Version != "" || c.runs == "" {
		g.Version = c.Version
	}
	g.Unpinned = g.Version != c.Version
	g, release := p.withRecord(g, allows)
	if !g.Band.Reaches(p.MinGrade) {
		p.refuseBelowMinimum(c, g, allows)
		return false
	}
	// An approval of unpinned use is also one of the version that it would run.
	users := where(servers, func(s *discovery.Server) bool { return !isPackage || s.Version == c.Version || s.Version == c.runs })
	a := approval{Use: c.Use, release: release, tools: g.Tools, url: g.URL, servers: users, wanted: wanted}
	if len(users) == 0 && len(allows) == 0 {
		a.servers = servers
	}
	var forbidden string
	a.servers, forbidden = p.permitted(c.Use, c.runs, a.servers)
	if forbidden != "" {
		p.refuse(c, fmt.Sprintf("graded %s, but %s", g.Band, forbidden), "")
		return false
	}
	change := Change{Kind: Allow, Identity: p.next.Portable(c.Identity), Versions: strings.Fields(c.Version), approval: &a}
	var reasons []string
	var refusal error
	for _, old := range p.allowsToWrite(a, allows) {
		e := a.addTo(old, p.Now)
		if err := p.next.VersionAdmissible(e, c.runs, p.Now); err != nil {
			p.refuseDenied(c, g, err)
			return false
		}
		if why := p.WhyForbidden(e); why != "" && old.Expired(p.Now) {
			p.refuse(c, fmt.Sprintf("graded %s, but that would renew the expired allow %s: %s", g.Band, old.Key, why), "")
			return false
		}
		refusal = cmp.Or(refusal, p.admissible(e, a.servers))
		if reason := p.whyWrite(a, old, allows, c.grades); reason != "" {
			change.Keys = append(change.Keys, old.Key)
			change.entries = append(change.entries, old)
			reasons = registry.Union(reasons, reason)
		}
	}
	switch {
	case len(reasons) > 0 && p.tooYoung(c.grades):
		// Its age comes before a denial of unpinned use, which is narrowed once it is old enough.
		p.listTooYoung(c)
	case refusal != nil:
		p.refuseDenied(c, g, refusal)
	case len(reasons) > 0 && p.OnlyRevocations:
		p.notApproved(c, fmt.Sprintf("graded %s, but this run proposes only revocations", g.Band))
	case len(reasons) > 0:
		change.Reason = strings.Join(reasons, "; ")
		change.Grade = p.shownGrade(g, c.grades)
		change.Users = usersOf(users)
		return p.propose(c, change)
	}
	return false
}

// propose adds an approval to the plan, with how it differs from what was approved before.
func (p *planner) propose(c candidate, change Change) bool {
	change.Was = p.was(c.Identity, change.Keys)
	var before registry.Entry
	if change.Was != "" && change.Was != wasDenied {
		before = p.approvedBefore(c)
		change.Kind = Update
	}
	if !before.Identity.IsZero() {
		change.Was = cmp.Or(string(before.Grade), string(registry.BasisOperator))
		change.ApprovedVersion = before.GradedVersion
		change.NewActs = newActs(before.Acts, change.Grade.Acts)
	}
	change.Tools = p.toolChanges(before, change.approval.tools)
	if c.Version == "" {
		change.needs = p.narrowingsOf(c.Identity)
	}
	if err := change.apply(p.next, p.stamp()); err != nil {
		p.refuse(c, err.Error(), "")
		return false
	}
	for i, e := range change.entries {
		change.entries[i] = p.beforeApprovals(e, change.Identity)
	}
	change.Insight = p.insight(change, before)
	p.plan.Approvals = append(p.plan.Approvals, change)
	return true
}

// beforeApprovals returns an entry as it was before the plan approved another version of its package, which a reviewer may leave out.
func (p *planner) beforeApprovals(e registry.Entry, id identity.Identity) registry.Entry {
	// A package's approvals follow each other, and each has its entries in this form.
	for i := len(p.plan.Approvals) - 1; i >= 0 && p.plan.Approvals[i].Identity == id; i-- {
		earlier := &p.plan.Approvals[i]
		if at := slices.Index(earlier.Keys, e.Key); at >= 0 && earlier.approval != nil {
			return earlier.entries[at]
		}
	}
	return e
}

// approvedBefore returns the allow that a reviewer compares a candidate with, as it holds for one version:
// the candidate's own use, else unpinned use, else the newest version that is approved.
func (p *planner) approvedBefore(c candidate) registry.Entry {
	allows := p.Registry.AllowsOf(c.Identity)
	for _, version := range []string{c.Version, ""} {
		if i := slices.IndexFunc(allows, func(allow registry.Entry) bool { return covers(allow, version) }); i >= 0 {
			return allows[i].At(version)
		}
	}
	var newest registry.Entry
	for _, allow := range allows {
		for _, version := range allow.Versions {
			if newest.GradedVersion == "" || registry.CompareVersions(c.Identity, version, newest.GradedVersion) > 0 {
				newest = allow.At(version)
				newest.GradedVersion = version
			}
		}
	}
	return newest
}

func (p *planner) refuseBelowMinimum(c candidate, g poller.Grade, allows []registry.Entry) {
	reason := fmt.Sprintf("graded %s, below the minimum of %s", g.Band, p.MinGrade)
	if !slices.ContainsFunc(allows, func(e registry.Entry) bool { return len(e.Versions) == 0 || slices.Contains(e.Versions, c.Version) }) {
		p.refuse(c, reason, "")
		return
	}
	p.refuse(c, reason+"; its allow stands until a person denies it", p.command("deny", p.next.Portable(c.Identity).WithVersion(c.runs)))
}

// whyWrite says why an approval must be added to an entry, or is "" if it need not. allows are those of its server.
func (p *planner) whyWrite(a approval, old registry.Entry, allows []registry.Entry, all []poller.Grade) string {
	if old.Basis == "" {
		if slices.ContainsFunc(allows, func(allow registry.Entry) bool { return covers(allow, a.Version) }) {
			return "it is already allowed, and is now in use under another name"
		}
		return "graded " + string(a.release.Grade)
	}
	was := old.At(a.Version)
	if reason := a.difference(old, p.Now); reason != "" && (!covers(old, a.Version) || !sourceSilent(was, a, all)) {
		return reason
	}
	if a.tools != nil {
		if _, err := p.next.Pinned(was); err != nil {
			return "its pinned tool list is missing or damaged"
		}
	}
	return ""
}

// allowsToWrite returns the entries that should hold an approval: those that cover its use, and
// one for each name that its users give the server. Failing that, it is any allow, or a blank one for the slug.
func (p *planner) allowsToWrite(a approval, allows []registry.Entry) []registry.Entry {
	// A person's pattern stands for many addresses, and one's grade says nothing of the rest.
	if slices.ContainsFunc(allows, func(e registry.Entry) bool { return e.Identity != a.Identity }) {
		return nil
	}
	entries := where(allows, func(e registry.Entry) bool { return covers(e, a.Version) || slices.Contains(e.Versions, a.Version) })
	for _, s := range a.servers {
		old, taken := p.next.Allowed(s.Name)
		isItsOwn := taken && old.Identity == a.Identity
		usable := !p.usage.shared[s.Name] && p.next.AllowKey(s.Name, a.Identity) == s.Name && (!taken || !s.Untrusted)
		if (usable || isItsOwn) && !slices.ContainsFunc(entries, func(e registry.Entry) bool { return e.Key == s.Name }) {
			old.Key = s.Name
			entries = append(entries, old)
		}
	}
	switch {
	case len(entries) > 0:
		slices.SortFunc(entries, func(a, b registry.Entry) int { return cmp.Compare(a.Key, b.Key) })
		return entries
	case len(allows) > 0:
		return allows[:1]
	}
	return []registry.Entry{{Key: p.next.Slug(a.Identity)}}
}

// sourceSilent reports whether the source that an entry rests on could not grade it
// this time. Another's band is then no change, or the entry would flip nightly.
func sourceSilent(old registry.Entry, a approval, all []poller.Grade) bool {
	sameTools := a.tools == nil || a.release.ToolsSHA256 == old.ToolsSHA256 && a.release.ToolsPartial == old.ToolsPartial
	return old.Source != "" && old.Source != a.release.Source && sameTools &&
		slices.ContainsFunc(all, func(other poller.Grade) bool { return other.Source == old.Source && other.Band == "" })
}

// admissible also refuses an allow that a denied name would hollow out.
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

func (p *planner) refuseDenied(c candidate, g poller.Grade, err error) {
	command := ""
	denied, ok := errors.AsType[*registry.DeniedError](err)
	if ok && denied.Seen {
		command = p.command("lift", p.next.Portable(denied.Denial.Identity).String())
	} else if ok && denied.Dir == p.next.Dir {
		command = p.command("lift", denied.Denial.Key)
	}
	p.refuse(c, fmt.Sprintf("graded %s now, but %v", g.Band, err), command)
}

// toolChanges compares a tool list with the one that an allow pins, if any.
func (p *planner) toolChanges(allow registry.Entry, tools *manifest.Manifest) *manifest.Changes {
	if tools == nil {
		return nil
	}
	var before manifest.Manifest
	// A stored list that is damaged is replaced whole.
	if pinned, _ := p.Registry.Pinned(allow); pinned != nil {
		before = *pinned
	}
	if changes := manifest.Diff(before, *tools); !changes.Empty() {
		return &changes
	}
	return nil
}
