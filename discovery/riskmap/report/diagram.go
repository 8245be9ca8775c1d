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
	nodeHeight   = 26
	nodePitch    = 32
	headHeight   = 28
	labelColumns = 34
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
	// A node of a side column has links servers, whose rows add up to rowSum.
	rowSum, links int
}

type edge struct{ Server, Side, Class, Path string }

// A sideColumn is the clients or the kinds of reach.
type sideColumn struct {
	x, width int
	filter   string
	nodes    map[string]*node
}

// link notes that the server in a row has an edge to the named node.
func (c sideColumn) link(name string, row int) {
	n := c.nodes[name]
	if n == nil {
		n = &node{Label: name, Title: name, Class: "side", X: c.x, Width: c.width, Filter: c.filter, Value: name}
		c.nodes[name] = n
	}
	n.rowSum += row
	n.links++
}

// sorted orders the nodes by the mean row of their servers, so that few edges cross.
func (c sideColumn) sorted() []*node {
	return slices.SortedFunc(maps.Values(c.nodes), func(a, b *node) int {
		return cmp.Or(cmp.Compare(a.rowSum*b.links, b.rowSum*a.links), strings.Compare(a.Label, b.Label))
	})
}

func draw(groups []riskmap.Group) diagram {
	servers := serverNodes(groups)
	left := sideColumn{x: 1, width: 190, filter: "client", nodes: map[string]*node{}}
	right := sideColumn{x: 929, width: 170, filter: "reach", nodes: map[string]*node{}}
	for row, s := range servers {
		for _, name := range s.clients {
			left.link(name, row)
		}
		for _, name := range s.reach {
			right.link(name, row)
		}
	}
	bodyHeight := nodePitch * max(len(servers), len(left.nodes), len(right.nodes))
	d := diagram{Height: headHeight + bodyHeight}
	for _, column := range [][]*node{left.sorted(), servers, right.sorted()} {
		for i, n := range column {
			n.ID = fmt.Sprint("n", len(d.Nodes))
			middle := bodyHeight * (2*i + 1) / (2 * len(column)) // of its equal share of the column
			n.Y = headHeight + middle - nodeHeight/2
			d.Nodes = append(d.Nodes, n)
		}
	}
	for _, s := range slices.Backward(servers) { // the riskiest are drawn on top
		for _, name := range s.clients {
			client := left.nodes[name]
			d.Edges = append(d.Edges, edge{Server: s.ID, Side: client.ID, Class: s.Class, Path: curve(client, s)})
		}
		for _, name := range s.reach {
			reach := right.nodes[name]
			d.Edges = append(d.Edges, edge{Server: s.ID, Side: reach.ID, Class: s.Class, Path: curve(s, reach)})
		}
	}
	return d
}

func serverNodes(groups []riskmap.Group) []*node {
	var nodes []*node
	sharing := 0 // the servers in the last node
	for i, g := range groups {
		if i <= maxDrawn || g.Risk != groups[i-1].Risk {
			nodes = append(nodes, &node{X: 400, Width: 320, Class: g.Risk.String()})
			sharing = 0
		}
		n := nodes[len(nodes)-1]
		sharing++
		if sharing == 1 {
			n.Label = displaywidth.TruncateString(escape.Line(listed(g.Names, 2)), labelColumns, "…")
			n.Title = visible(identityText(g.Identity))
			n.Filter, n.Value = "search", n.Title
		} else {
			n.Label = fmt.Sprintf("%d more servers", sharing)
			n.Title = n.Label
			n.Filter, n.Value = "risk", g.Risk.String()
		}
		n.clients = registry.Union(n.clients, clientTitles(g)...)
		n.reach = registry.Union(n.reach, reachWords(g.Reach)...)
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

func curve(from, to *node) string {
	x1, y1 := from.X+from.Width, from.Y+nodeHeight/2
	x2, y2 := to.X, to.Y+nodeHeight/2
	middle := (x1 + x2) / 2
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, middle, y1, middle, y2, x2, y2)
}
