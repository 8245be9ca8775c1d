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

// on counts machines, and names the inventories of a few, by which their owners can be found.
func (o Options) on(ids []string) string {
	const few = 3
	if len(ids) > few {
		return machines(len(ids))
	}
	var files []string
	for _, id := range ids {
		at, _ := slices.BinarySearchFunc(o.fleet.Machines, id, func(m riskmap.Machine, id string) int { return strings.Compare(m.ID, id) })
		files = append(files, filepath.Base(o.fleet.Machines[at].File))
	}
	slices.Sort(files)
	return fmt.Sprintf("%s (%s)", machines(len(ids)), listed(files, few))
}

// places returns where a server is configured. For a fleet that is all its machines, and then those of each client.
func (o Options) places(g riskmap.Group) []note {
	var places []note
	if o.fleet == nil {
		for _, s := range g.Servers {
			places = append(places, note{Place: o.place(s.Config, s.Line), Text: circumstances(s)})
		}
		return places
	}
	byClient, counts := map[string][]*riskmap.Server{}, map[string]int{}
	for _, s := range g.Servers {
		byClient[circumstances(s)] = append(byClient[circumstances(s)], s)
	}
	for client, servers := range byClient {
		counts[client] = len(riskmap.MachinesOf(servers))
	}
	clients := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	if len(clients) > 1 {
		for i, client := range clients {
			clients[i] = fmt.Sprintf("%s (%d)", client, counts[client])
		}
	}
	return []note{{Place: o.on(g.Machines), Text: strings.Join(clients, "; ")}}
}

// staleMachines lists the longest silent first.
func (o Options) staleMachines() []note {
	if o.fleet == nil {
		return nil
	}
	var notes []note
	for _, m := range slices.SortedFunc(slices.Values(o.fleet.Stale), func(a, b riskmap.Machine) int {
		return cmp.Or(strings.Compare(a.Date, b.Date), strings.Compare(a.File, b.File))
	}) {
		notes = append(notes, note{Place: o.place(m.File, 0), Text: "last scanned on " + m.Date})
	}
	return notes
}
