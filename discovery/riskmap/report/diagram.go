package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/registry"
)

// The diagram's geometry, in SVG units.
const (
	nodeHeight = 26
	nodePitch  = 32
	headHeight = 28
	// maxDrawn servers get a node each; the rest share one for each risk.
	maxDrawn = 24
)

// A diagram is three columns, clients, servers and reach, with the edges between them.
type diagram struct {
	Height int
	Nodes  []*node
	Edges  []edge
}

type node struct {
	ID, Label, Title, Class string
	X, Y, Width             int
	// Filter and Value are the table's control that a click sets, and to what.
	Filter, Value string

	clients, reach []string
	// pull is the mean height of a side node's servers. Sorting by it keeps edges from crossing.
	pull, links int
}

type edge struct{ Server, Side, Class, Path string }

func draw(groups []riskmap.Group) diagram {
	servers := serverNodes(groups)
	left, right := map[string]*node{}, map[string]*node{}
	attach := func(column map[string]*node, name string, row int, fresh node) {
		if column[name] == nil {
			fresh.Label, fresh.Title, fresh.Value, fresh.Class = name, name, name, "side"
			column[name] = &fresh
		}
		column[name].pull += row
		column[name].links++
	}
	for row, s := range servers {
		for _, name := range s.clients {
			attach(left, name, row, node{X: 1, Width: 190, Filter: "client"})
		}
		for _, name := range s.reach {
			attach(right, name, row, node{X: 929, Width: 170, Filter: "reach"})
		}
	}
	d := diagram{Height: headHeight + nodePitch*max(len(servers), len(left), len(right))}
	for _, column := range [][]*node{byPull(left), servers, byPull(right)} {
		for i, n := range column {
			n.ID = fmt.Sprint("n", len(d.Nodes))
			n.Y = headHeight + (d.Height-headHeight)*(2*i+1)/(2*len(column)) - nodeHeight/2
			d.Nodes = append(d.Nodes, n)
		}
	}
	for _, s := range slices.Backward(servers) { // the riskiest are drawn on top
		for _, name := range s.clients {
			d.Edges = append(d.Edges, edge{s.ID, left[name].ID, s.Class, curve(left[name], s)})
		}
		for _, name := range s.reach {
			d.Edges = append(d.Edges, edge{s.ID, right[name].ID, s.Class, curve(s, right[name])})
		}
	}
	return d
}

func serverNodes(groups []riskmap.Group) []*node {
	var nodes []*node
	shared := 0
	for i, g := range groups {
		if i <= maxDrawn || g.Risk != groups[i-1].Risk {
			nodes, shared = append(nodes, &node{X: 400, Width: 320, Class: g.Risk.String()}), 0
		}
		n := nodes[len(nodes)-1]
		if shared++; shared == 1 {
			n.Title = escape.Line(escape.Clip(identityText(g.Identity), maxText))
			n.Label, n.Filter, n.Value = displaywidth.TruncateString(escape.Line(listed(g.Names, 2)), 34, "…"), "search", n.Title
		} else {
			n.Label = fmt.Sprintf("%d more servers", shared)
			n.Title, n.Filter, n.Value = n.Label, "risk", g.Risk.String()
		}
		n.clients, n.reach = registry.Union(n.clients, clientTitles(g)...), registry.Union(n.reach, reachWords(g.Reach)...)
	}
	return nodes
}

func clientTitles(g riskmap.Group) []string {
	titles := make([]string, len(g.Clients))
	for i, id := range g.Clients {
		titles[i] = escape.Line(clients.Title(id))
	}
	return titles
}

func byPull(column map[string]*node) []*node {
	return slices.SortedFunc(maps.Values(column), func(a, b *node) int {
		return cmp.Or(a.pull*b.links-b.pull*a.links, strings.Compare(a.Label, b.Label))
	})
}

func curve(from, to *node) string {
	x1, y1, x2, y2 := from.X+from.Width, from.Y+nodeHeight/2, to.X, to.Y+nodeHeight/2
	middle := (x1 + x2) / 2
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, middle, y1, middle, y2, x2, y2)
}
