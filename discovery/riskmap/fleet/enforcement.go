package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
)

// Enforcement is what an inventory says of the gate on its machine.
type Enforcement struct {
	// Mode is enforce or monitor.
	Mode    string   `json:"mode"`
	Clients []Client `json:"clients"`
	// Commit is the team's commit that is in force, and Stuck is set if a later one was not sound.
	Commit  string  `json:"team_commit,omitzero"`
	Stuck   bool    `json:"stuck,omitzero"`
	Servers []Usage `json:"servers"`
}

// Client is the gate's state in one client, in the words of `doorman doctor`.
type Client struct {
	ID       string `json:"client"`
	State    string `json:"state"`
	Enforced bool   `json:"enforced"`
	Servers  int    `json:"servers"`
}

// Usage is what became of one server on one machine in the last StaleDays.
type Usage struct {
	Name string `json:"name"`
	identity.Use
	// Hidden is as in Server.
	Hidden []string `json:"hidden,omitempty"`
	// Blocked counts the calls that the gate stopped, and WouldBlock those that only monitor mode let through.
	Blocked    int `json:"blocked,omitzero"`
	WouldBlock int `json:"would_block,omitzero"`
	// LastUsed is the last day on which it was configured or called.
	LastUsed string `json:"last_used"`
}

// key is the same for the usage of one version of one server. Only one without an identity goes by its name.
func (u Usage) key() string {
	if u.Identity.IsZero() {
		return fmt.Sprintf("name %q", u.Name)
	}
	return fmt.Sprintf("%q %q", u.Use, u.Hidden)
}

// valid reports whether an inventory of a date could hold u.
func (u Usage) valid(date string) bool {
	const mostCalls = 1 << 20 // more than a log holds, and too few for a fleet's sum to overflow
	_, dayErr := time.Parse(time.DateOnly, u.LastUsed)
	_, credential := secrets.First(u.Name + " " + u.Identity.String() + " " + u.Version)
	counted := min(u.Blocked, u.WouldBlock) >= 0 && max(u.Blocked, u.WouldBlock) <= mostCalls
	return dayErr == nil && u.LastUsed <= date && counted && !credential && !u.Identity.IsPattern()
}

// sumUsage returns each server once, in order, under the first of its names.
func sumUsage(all []Usage) []Usage {
	sums := map[string]Usage{}
	for _, u := range all {
		key := u.key()
		if sum, seen := sums[key]; seen {
			u.Name = min(cmp.Or(u.Name, sum.Name), cmp.Or(sum.Name, u.Name))
			u.Blocked += sum.Blocked
			u.WouldBlock += sum.WouldBlock
			u.LastUsed = max(u.LastUsed, sum.LastUsed)
		}
		sums[key] = u
	}
	var sorted []Usage
	for _, key := range slices.Sorted(maps.Keys(sums)) {
		sorted = append(sorted, sums[key])
	}
	return sorted
}

// check holds another machine's words to what doorman writes. date is that of its inventory.
func (e *Enforcement) check(date string) error {
	const mostClients = 200
	badClient := func(c Client) bool { return !isShortID(c.ID) || !isShortID(c.State) || c.Servers < 0 }
	badUsage := func(u Usage) bool { return !u.valid(date) }
	switch {
	case !isShortID(e.Mode) || e.Commit != "" && !isShortID(e.Commit):
		return errors.New("the mode or commit of its enforcement is invalid")
	case len(e.Clients) > mostClients || slices.ContainsFunc(e.Clients, badClient):
		return errors.New("the clients of its enforcement are invalid")
	case len(e.Servers) > maxServers || slices.ContainsFunc(e.Servers, badUsage):
		return errors.New("the servers of its enforcement are invalid")
	}
	return nil
}

// Machine is a machine that has an inventory, or has left a branch of lapsed requests.
type Machine struct {
	ID string
	// File is its newest inventory in the folder, and Branch the name of its branch. One of them may be "".
	File, Branch string
	// Date is the day of its newest inventory, or else of its last request.
	Date  string
	Stale bool
	// Enforcement is nil if that inventory has none.
	Enforcement *Enforcement
}

// Machines returns every Machine, stale ones too, in the order of their ids.
func (m Merged) Machines() []Machine {
	var all []Machine
	for i, each := range slices.Concat(m.current, m.stale) {
		all = append(all, Machine{
			ID: each.ID, File: each.file, Branch: each.branch, Date: each.Date, Stale: i >= len(m.current), Enforcement: each.enforcement,
		})
	}
	slices.SortFunc(all, func(a, b Machine) int { return strings.Compare(a.ID, b.ID) })
	return all
}

// Lapse says why the machine is not enforcing, in doorman's own words. It is "" if it is, or has not reported on that.
func (e *Enforcement) Lapse() string {
	if e == nil {
		return ""
	}
	var causes []string
	monitors := e.Mode == "monitor"
	if monitors {
		causes = append(causes, "monitor mode")
	}
	var observed []string
	for _, c := range e.Clients {
		// A scan may not start a hook, so it finds a sound one unproved.
		wired := c.State == "unproved" || monitors && c.State == "running"
		if c.Servers > 0 && !c.Enforced && !wired {
			observed = append(observed, clientTitle(c.ID))
		}
	}
	if observed != nil {
		slices.Sort(observed)
		causes = append(causes, "only observed: "+strings.Join(slices.Compact(observed), ", "))
	}
	if e.Stuck {
		causes = append(causes, "stuck on an old team commit")
	}
	return strings.Join(causes, "; ")
}

// clientTitle never repeats an id that another machine has made up.
func clientTitle(id string) string {
	if slices.ContainsFunc(clients.All(), func(c clients.Client) bool { return c.ID == id }) {
		return clients.Title(id)
	}
	return "another client"
}

// Activity is the usage of one version of one server, summed over the current machines.
type Activity struct {
	identity.Subject
	// Hidden is as in Server.
	Hidden              []string
	Blocked, WouldBlock int
	// LastUsed is the last day on which any of them had it configured, or called it.
	LastUsed string
}

// Activity returns what the current machines say of their servers. One that reports no enforcement used its servers on its date.
func (m Merged) Activity() []Activity {
	var all []Usage
	for _, each := range m.current {
		if each.enforcement != nil {
			all = append(all, each.enforcement.Servers...)
		}
	}
	for _, g := range m.groupBy((*Server).key) {
		newest := slices.MaxFunc(g.machines, func(a, b *machine) int { return strings.Compare(a.Date, b.Date) })
		all = append(all, g.server.usedOn(newest.Date))
	}
	var activity []Activity
	for _, u := range sumUsage(all) {
		subject := identity.Subject{Name: u.Name, Use: u.Use, Untrusted: true}
		activity = append(activity, Activity{Subject: subject, Hidden: u.Hidden, Blocked: u.Blocked, WouldBlock: u.WouldBlock, LastUsed: u.LastUsed})
	}
	return activity
}

func (s *Server) usedOn(day string) Usage {
	return Usage{Name: s.Name, Use: s.Use, Hidden: s.Hidden, LastUsed: day}
}
