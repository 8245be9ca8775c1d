package report

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/text/wording"
)

// A fleet's map has machines where one machine's has files and lines.

func machines(n int) string { return wording.Count(n, "machine") }

func fleetHeadline(s riskmap.Summary) string {
	text := wording.Count(s.Identities, "MCP server") + " on " + machines(s.Machines)
	if s.StaleMachines > 0 {
		text += ", not counting " + wording.Count(s.StaleMachines, "stale machine")
	}
	return text
}

// machineName is the name of its inventory's file, or its id if it reports on a branch.
func machineName(m riskmap.Machine) string { return filepath.Base(m.File) }

func gateText(m riskmap.Machine) string {
	switch {
	case m.Enforcing == nil:
		return "not reported"
	case *m.Enforcing:
		return "enforcing"
	}
	return "not enforcing"
}

// machineIndexes returns where some machines are in the fleet's list.
func (o Options) machineIndexes(ids []string) []int {
	byID := func(m riskmap.Machine, id string) int { return strings.Compare(m.ID, id) }
	indexes := make([]int, len(ids))
	for i, id := range ids {
		indexes[i], _ = slices.BinarySearchFunc(o.fleet.Machines, id, byID)
	}
	return indexes
}

// onMachines counts machines, and names the inventories of a few, by which their owners can be found.
func (o Options) onMachines(ids []string) string {
	const few = 3
	if len(ids) > few {
		return machines(len(ids))
	}
	var files []string
	for _, at := range o.machineIndexes(ids) {
		files = append(files, machineName(o.fleet.Machines[at]))
	}
	slices.Sort(files)
	return fmt.Sprintf("%s (%s)", machines(len(ids)), listed(files, few))
}

// fleetPlace gives all the machines that have a server, and then how many have it in each client.
func (o Options) fleetPlace(g riskmap.Group) note {
	byClient := map[string][]*riskmap.Server{}
	for _, s := range g.Servers {
		client := circumstances(s)
		byClient[client] = append(byClient[client], s)
	}
	counts := map[string]int{}
	for client, servers := range byClient {
		counts[client] = len(riskmap.MachinesOf(servers))
	}
	clients := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), strings.Compare(a, b))
	})
	if len(clients) > 1 {
		for i, client := range clients {
			clients[i] = fmt.Sprintf("%s (%d)", client, counts[client])
		}
	}
	return note{Place: o.onMachines(g.Machines), Text: strings.Join(clients, "; ")}
}

// staleMachines lists the longest silent first.
func (o Options) staleMachines() []note {
	if o.fleet == nil {
		return nil
	}
	stale := slices.SortedFunc(slices.Values(o.fleet.Stale), func(a, b riskmap.Machine) int {
		return cmp.Or(strings.Compare(a.Date, b.Date), strings.Compare(a.File, b.File))
	})
	var notes []note
	for _, m := range stale {
		notes = append(notes, note{Place: o.place(m.File, 0), Text: "last scanned on " + m.Date})
	}
	return notes
}
