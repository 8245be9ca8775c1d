package diffs

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// Input is everything that a plan depends on.
type Input struct {
	// Registry is what the plan would change. Planning leaves it as it is.
	Registry *registry.Draft
	Servers  []discovery.Server
	Grades   []poller.Grade
	// Pending is what open proposals already say.
	Pending []poller.Grade
	// Outage is set when a source failed. Nothing new is approved then, and nothing is withdrawn.
	Outage bool
	// OutageReason says why, if it was not a source that failed.
	OutageReason string
	MinGrade     registry.Band
	// OnlyRevocations leaves the approvals out.
	OnlyRevocations bool
	// Now decides only which entries have expired.
	Now time.Time
	// Flags point a suggested command at this registry, such as " --scope project".
	Flags string
}

// planner works on a copy of the registry, so that each change sees the keys that earlier ones took.
type planner struct {
	Input
	next  *registry.Draft
	usage usage
	plan  Plan
	// unknown holds why each ungraded identity is.
	unknown map[identity.Identity]string
	// recalled is how many of an identity's grades, at the front, are pending ones.
	recalled map[identity.Identity]int
}

// Propose returns the plan. The same input gives the same plan, and once that is applied, an empty one.
func Propose(in Input) Plan {
	p := planner{Input: in, next: in.Registry.Clone(), usage: newUsage(in.Servers), unknown: map[identity.Identity]string{}}
	p.recalled = map[identity.Identity]int{}
	evidence := p.evidence()
	ids := slices.SortedFunc(maps.Keys(evidence), identity.Compare)
	for _, id := range ids {
		p.revokeOn(evidence[id])
	}
	p.repair()
	for _, id := range ids {
		if grades := evidence[id]; !slices.ContainsFunc(grades, condemnsAll) {
			p.approveOn(id, grades)
		} else if tonight := grades[p.recalled[id]:]; !p.Outage && !slices.ContainsFunc(tonight, condemnsAll) {
			p.refuseRecalled(id, tonight)
		}
	}
	p.listUndecided()
	return p.plan
}

// StillProposed returns the pending approvals that survive tonight's revocations, and no new one.
func StillProposed(in Input) Changes {
	in.OnlyRevocations, in.Outage = false, true
	return Propose(in).Approvals
}

func condemnsAll(g poller.Grade) bool { return g.Condemns() && len(g.Versions) == 0 }

// firstHand reports a grade that needs the server itself to be up.
func firstHand(g poller.Grade) bool {
	return g.Source == poller.SourceBuiltin || g.Source == poller.SourceFile
}

// evidence groups tonight's grades by identity, with the pending ones that still stand.
func (p *planner) evidence() map[identity.Identity][]poller.Grade {
	evidence := make(map[identity.Identity][]poller.Grade, len(p.Grades))
	unreachable := map[identity.Identity]bool{}
	for _, g := range p.Grades {
		g.Identity = p.next.Resolve(g.Identity)
		if g.Identity.IsZero() {
			p.plan.Refused = append(p.plan.Refused, Note{Name: g.Name, Reason: cmp.Or(g.Doubt, "its grade names no server")})
			continue
		}
		if g.Conflict != "" {
			p.plan.Conflicts = append(p.plan.Conflicts, p.note(g.Identity, g.Conflict))
		}
		if firstHand(g) && g.Band == "" {
			unreachable[g.Identity] = true
		}
		if p.Outage && !g.Condemns() {
			g = poller.Grade{Identity: g.Identity, Source: g.Source, Ungraded: cmp.Or(g.Ungraded, p.OutageReason, "nothing is approved while a source is down")}
		}
		evidence[g.Identity] = append(evidence[g.Identity], g)
	}
	for _, g := range p.Pending {
		if g.HardFail != "" || p.Outage || firstHand(g) && unreachable[g.Identity] {
			// In front, so that an open proposal keeps its wording.
			evidence[g.Identity] = slices.Insert(evidence[g.Identity], 0, g)
			p.recalled[g.Identity]++
		}
	}
	return evidence
}

func (p *planner) stamp() registry.Stamp { return registry.Stamp{Now: p.Now} }

func (p *planner) note(id identity.Identity, reason string) Note {
	n := Note{Identity: p.next.Portable(id), Reason: reason, Users: usersOf(p.usage.of(id))}
	if len(n.Users.Names) > 0 {
		n.Name = n.Users.Names[0]
	} else if known := append(p.next.AllowsOf(id), p.next.DenialsOf(id)...); len(known) > 0 {
		n.Name = known[0].Key
	}
	return n
}

// command spells a doorman command about one server.
func (p *planner) command(verb, server string) string {
	if strings.HasPrefix(server, "-") {
		return "doorman " + verb + p.Flags + " -- " + escape.Shell(server)
	}
	return "doorman " + verb + " " + escape.Shell(server) + p.Flags
}

// was is where an identity stands before the plan.
func (p *planner) was(id identity.Identity, keys []string) string {
	allows := p.Registry.AllowsOf(id)
	for _, key := range keys {
		if allow, ok := p.Registry.Allowed(key); ok {
			allows = append(allows, allow)
		}
	}
	switch {
	case len(allows) > 0:
		return cmp.Or(string(allows[0].Grade), string(registry.BasisOperator))
	case len(p.Registry.DenialsOf(id)) > 0:
		return "denied"
	}
	return ""
}

// deciding returns a grade as a change shows it.
func (p *planner) deciding(g poller.Grade, all []poller.Grade) poller.Grade {
	g.Identity, g.Tools, g.Findings = p.next.Portable(g.Identity), nil, nil
	for _, each := range all {
		g.Findings = append(g.Findings, each.Findings...)
	}
	return g
}

func (p *planner) listUndecided() {
	type server struct {
		use  identity.Use
		name string
	}
	var order []server
	waiting, reasons := map[server][]*discovery.Server{}, map[server]registry.Status{}
	for i := range p.Servers {
		s := &p.Servers[i]
		status := standing.InRegistry(p.next.Registry, *s, p.Now).Status
		if s.Disabled || status == registry.Denied || status.Allowed() {
			continue
		}
		key := server{use: s.Use}
		if s.Identity.IsZero() {
			key.name = s.Name
		}
		if waiting[key] == nil {
			order, reasons[key] = append(order, key), status
		}
		waiting[key] = append(waiting[key], s)
	}
	for _, key := range order {
		s := waiting[key][0]
		id, argument := p.next.Portable(s.Identity), s.Name
		// A name works only where a config defines it, and only if it means one server.
		if !id.IsZero() && (s.Config == "" || p.usage.shared[s.Name] || strings.Contains(s.Name, secrets.Mask)) {
			argument = id.WithVersion(s.Version)
		}
		p.plan.Undecided = append(p.plan.Undecided, Note{
			Identity: id, Name: s.Name, Reason: cmp.Or(reasons[key].Shortfall(), p.unknown[s.Identity], unasked(s.Identity)),
			Command: p.command("allow", argument), Users: usersOf(waiting[key]),
		})
	}
}

// unasked is why a server has no grade when no source says.
func unasked(id identity.Identity) string {
	if id.Kind() == identity.Package || id.Kind() == identity.Command {
		return "a local server is graded only by doorman grade --launch, whose JSON poll takes with --grades"
	}
	return "no source graded it"
}
