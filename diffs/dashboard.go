package diffs

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/riskmap/fleet"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/registry"
)

// This file lists what needs a person, beside the servers in undecided.go.

const (
	day = 24 * time.Hour
	// expiresSoon is how long before its end an allow is listed.
	expiresSoon = 14 * day
	// unusedFor is as long as an inventory counts, and as it remembers a server.
	unusedFor = fleet.StaleDays * day
	// silentFor is how long a machine that reports every night may be away.
	silentFor = 7 * day
)

// A Section is one of the dashboard's lists of servers.
type Section struct {
	Title string
	// Tick completes "Tick one to …".
	Tick  string
	Notes Notes
}

// Sections returns the lists that need a person. A server that was asked for is only among the requests.
func (p Plan) Sections() []Section {
	return []Section{
		{"Requests", "allow it", p.Requests},
		{"In use, and waiting for a person's decision", "allow it", p.Undecided.except(p.Requests)},
		{"Allows that expire within two weeks", "renew it", p.Expiring},
		{"Allows that nobody has used for 30 days", "remove it", p.Unused},
	}
}

// MachinesTitle heads the list of machines, which follows the sections.
const MachinesTitle = "Machines that are stale or not enforcing"

// Request is somebody's wish for a server. Its text is theirs, and proves nothing.
type Request struct {
	By   string `json:"by"`
	Why  string `json:"why"`
	Date string `json:"date"`
}

// Machine is one of the fleet's that is stale or not enforcing.
type Machine struct {
	ID   string `json:"id"`
	File string `json:"file,omitempty"`
	// Date is the day of its last inventory.
	Date string `json:"date"`
	// Reason is doorman's own wording, with nothing in it from the machine but a date.
	Reason string `json:"reason"`
	// Command takes a machine that is gone out of the fleet.
	Command string `json:"command,omitempty"`
}

// Name is the machine's file without its folder, which is often named after it, or else its id.
func (m Machine) Name() string {
	if m.File == "" {
		return m.ID
	}
	return filepath.Base(m.File)
}

// Calls says in a sentence how many calls were blocked, or is "".
func (n Note) Calls() string {
	var counts []string
	if n.Blocked > 0 {
		counts = append(counts, "blocked "+wording.Count(n.Blocked, "call"))
	}
	if n.WouldBlock > 0 {
		counts = append(counts, "would have blocked "+wording.Count(n.WouldBlock, "call"))
	}
	if counts == nil {
		return ""
	}
	return "The gate " + strings.Join(counts, " and ") + "."
}

// listForPeople fills the plan's lists, once every grade has had its effect.
func (p *planner) listForPeople() {
	p.listUndecided()
	p.listRequests()
	p.listAllows()
	p.listMachines()
	for _, notes := range []Notes{p.plan.Requests, p.plan.Undecided, p.plan.Expiring, p.plan.Unused} {
		p.countBlocked(notes)
		slices.SortStableFunc(notes, MostUsedFirst)
	}
}

// MostUsedFirst orders notes by their machines, then by the calls that were blocked, then by their configs.
func MostUsedFirst(a, b Note) int {
	return cmp.Or(b.Users.Machines-a.Users.Machines, b.Blocked+b.WouldBlock-a.Blocked-a.WouldBlock, len(b.Users.Configs)-len(a.Users.Configs))
}

func (p *planner) countBlocked(notes Notes) {
	at := make(map[noteKey]int, len(notes))
	for i, n := range notes {
		at[n.key()] = i
	}
	for _, calls := range p.Fleet.Activity() {
		if i, listed := at[keyOf(p.portable(calls.Use), calls.Name)]; listed {
			notes[i].Blocked += calls.Blocked
			notes[i].WouldBlock += calls.WouldBlock
		}
	}
}

// listRequests leaves out those that the registry has answered.
func (p *planner) listRequests() {
	for _, r := range p.Fleet.Requests() {
		s := p.listed.Reveal(r.Server)
		status := standing.InRegistry(p.Registry.Registry, s, p.Now).Status
		if status == registry.Denied || status.Allowed() {
			continue
		}
		isFor := func(n Note) bool { return n.key() == keyOf(p.portable(s.Use), s.Name) }
		i := slices.IndexFunc(p.plan.Requests, isFor)
		if i < 0 {
			i = len(p.plan.Requests)
			p.plan.Requests = append(p.plan.Requests, p.requested(s, isFor))
		}
		p.plan.Requests[i].Requests = append(p.plan.Requests[i].Requests, Request{By: r.By, Why: r.Why, Date: r.Date})
	}
}

// requested returns the note that the plan has of a server, or else one that says what the plan does about it.
func (p *planner) requested(s discovery.Server, isFor func(Note) bool) Note {
	for _, notes := range []Notes{p.plan.Undecided, p.plan.TooYoung} {
		if i := slices.IndexFunc(notes, isFor); i >= 0 {
			return notes[i]
		}
	}
	n := p.note(s.Identity, "it has a passing grade, so it is proposed without a tick")
	n.Name = cmp.Or(n.Name, s.Name)
	n.Version = s.Version
	if standing.InRegistry(p.next.Registry, s, p.Now).Status == registry.Denied {
		n.Reason = "it has failed, and is to be denied"
	}
	return n
}

// listAllows notes the allows that are unused, and those of the rest that expire soon. Aliases share a note.
func (p *planner) listAllows() {
	isUnused := p.unusedTest()
	for e := range p.next.Allows() {
		unused := isUnused(e)
		if !unused && (e.Expired(p.Now) || !e.Expired(p.Now.Add(expiresSoon))) {
			continue
		}
		aliases := where(p.expiringWith(e.Key), func(alias registry.Entry) bool { return isUnused(alias) == unused })
		switch {
		case len(aliases) == 0 || aliases[0].Key != e.Key:
		case unused:
			n := p.noteOfAllows(aliases, "no config or inventory has had it for 30 days")
			p.plan.Unused = append(p.plan.Unused, n.offering(Change{Kind: Remove, entries: aliases}))
		default:
			n := p.noteOfAllows(aliases, "its allow expires on "+e.ExpiresAt.UTC().Format(time.DateOnly))
			p.plan.Expiring = append(p.plan.Expiring, p.offerRenewal(n, aliases))
		}
	}
}

func (p *planner) noteOfAllows(allows []registry.Entry, reason string) Note {
	n := p.note(allows[0].Identity, reason)
	n.Name = allows[0].Key
	n.ExpiresAt = allows[0].ExpiresAt
	return n
}

// unusedTest returns a test of an allow. In doubt an allow is in use: without a fleet nobody can
// tell who has it, and a name alone may be a connector's, which is in no config.
func (p *planner) unusedTest() func(registry.Entry) bool {
	if !slices.ContainsFunc(p.Fleet.Machines(), func(m fleet.Machine) bool { return !m.Stale }) {
		return func(registry.Entry) bool { return false }
	}
	usedKeys, usedBases := map[string]bool{}, map[identity.Identity]bool{}
	use := func(s identity.Subject) {
		for _, each := range s.Uses() {
			usedBases[each.Identity.Base()] = true
			for _, allow := range p.next.AllowsOf(each.Identity) {
				usedKeys[allow.Key] = true
			}
		}
	}
	for _, s := range p.Servers {
		use(s.Subject)
	}
	since := p.Now.Add(-unusedFor).UTC().Format(time.DateOnly)
	for _, calls := range p.Fleet.Activity() {
		if calls.LastUsed >= since {
			use(p.listed.Reveal(discovery.Server{Subject: calls.Subject, Hidden: calls.Hidden}).Subject)
		}
	}
	firstAllowed := map[string]string{}
	for _, event := range p.next.Ledger() {
		switch event.Action {
		case registry.Allowlisted:
			firstAllowed[event.Key] = cmp.Or(firstAllowed[event.Key], event.Time)
		case registry.Removed:
			delete(firstAllowed, event.Key)
		}
	}
	return func(e registry.Entry) bool {
		// A stand-in's base is shared by all the scripts of one name.
		sharesBase := usedBases[e.Identity.Base()] && e.Identity.Qualifier(identity.QualifierHidden) == ""
		return !e.Identity.IsZero() && !usedKeys[e.Key] && !sharesBase && cmp.Or(firstAllowed[e.Key], e.AddedAt) < since
	}
}

// listMachines puts first those that are at work unguarded.
func (p *planner) listMachines() {
	silentSince := p.Now.Add(-silentFor).UTC().Format(time.DateOnly)
	var away []Machine
	for _, m := range p.Fleet.Machines() {
		note := Machine{ID: m.ID, File: m.File, Date: m.Date, Reason: m.Enforcement.Lapse()}
		switch {
		case m.Stale || m.Branch != "" && m.Date < silentSince:
			note.Reason = "it has not reported since " + m.Date
			if m.Branch != "" {
				note.Command = "git push origin --delete " + escape.Shell(m.Branch)
			}
			away = append(away, note)
		case note.Reason != "":
			p.plan.Machines = append(p.plan.Machines, note)
		}
	}
	p.plan.Machines = append(p.plan.Machines, away...)
}
