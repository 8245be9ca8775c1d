package report

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/doorman/doorman/registry"
)

// The diagram's geometry, in SVG units.
const (
	nodeHeight   = 26
	nodePitch    = 32
	headHeight   = 28
	labelColumns = 34
)

// A diagram is three columns, clients, servers and reach, with the edges between them.
// Each path from a client through a box to a kind of reach is true of some definition that is switched on.
type diagram struct {
	Height int
	Nodes  []*node
	Edges  []edge
	// Off counts the definitions that are left out.
	Off int
	// Clients is the same in words, for a screen too narrow to draw on.
	Clients []clientReach
}

type node struct {
	ID, Label, Class string
	X, Y, Width      int
	// Link filters the table. For a box it names the box, which Definitions then spells out.
	Link        string
	Definitions []int

	// A node of a side column has links boxes, whose rows add up to rowSum.
	rowSum, links int
}

type edge struct{ Box, Side, Class, Path string }

type clientReach struct {
	Client string
	Reach  []link
}

type link struct{ Label, Link string }

// A sideColumn is the clients or the kinds of reach.
type sideColumn struct {
	x, width int
	filter   string
	nodes    map[string]*node
}

// link notes that the box in a row has an edge to the named node.
func (c sideColumn) link(name string, row int) {
	n := c.nodes[name]
	if n == nil {
		n = &node{Label: name, Class: "side " + c.filter, X: c.x, Width: c.width, Link: filterLink(url.Values{c.filter: {name}})}
		c.nodes[name] = n
	}
	n.rowSum += row
	n.links++
}

// sorted orders the nodes by the mean row of their boxes, so that few edges cross.
func (c sideColumn) sorted() []*node {
	return slices.SortedFunc(maps.Values(c.nodes), func(a, b *node) int {
		return cmp.Or(cmp.Compare(a.rowSum*b.links, b.rowSum*a.links), strings.Compare(a.Label, b.Label))
	})
}

// filterLink sets the table's filters. Like the diagram, it leaves out what is switched off.
func filterLink(filters url.Values) string {
	filters.Set("state", "on")
	return "#" + filters.Encode()
}

func draw(definitions []pageDefinition) diagram {
	boxes := boxesOf(definitions)
	left := sideColumn{x: 1, width: 190, filter: "client", nodes: map[string]*node{}}
	right := sideColumn{x: 929, width: 170, filter: "reach", nodes: map[string]*node{}}
	middle := make([]*node, len(boxes))
	for row, b := range boxes {
		middle[row] = &node{
			Label: displaywidth.TruncateString(b.label(), labelColumns, "…"), Class: b.risk, X: 400, Width: 320,
			Link: fmt.Sprint("#box=", row), Definitions: b.definitions,
		}
		for _, name := range b.clients {
			left.link(name, row)
		}
		for _, name := range slices.Concat(b.reach, b.inferred) {
			right.link(name, row)
		}
	}
	d := diagram{Clients: reachByClient(boxes)}
	d.stack(left.sorted(), middle, right.sorted())
	for row, b := range slices.Backward(boxes) { // the riskiest are drawn on top
		n := middle[row]
		for _, name := range b.clients {
			d.Edges = append(d.Edges, edge{Box: n.ID, Side: left.nodes[name].ID, Class: n.Class, Path: curve(left.nodes[name], n)})
		}
		for _, name := range slices.Concat(b.reach, b.inferred) {
			e := edge{Box: n.ID, Side: right.nodes[name].ID, Class: n.Class, Path: curve(n, right.nodes[name])}
			if slices.Contains(b.inferred, name) {
				e.Class += " inferred"
			}
			d.Edges = append(d.Edges, e)
		}
	}
	for _, definition := range definitions {
		if definition.Off {
			d.Off++
		}
	}
	return d
}

// stack gives each node an equal share of its column.
func (d *diagram) stack(columns ...[]*node) {
	bodyHeight := 0
	for _, column := range columns {
		bodyHeight = max(bodyHeight, nodePitch*len(column))
	}
	d.Height = headHeight + bodyHeight
	for _, column := range columns {
		for i, n := range column {
			n.ID = fmt.Sprint("n", len(d.Nodes))
			middle := bodyHeight * (2*i + 1) / (2 * len(column))
			n.Y = headHeight + middle - nodeHeight/2
			d.Nodes = append(d.Nodes, n)
		}
	}
}

func reachByClient(boxes []*box) []clientReach {
	certain := map[string][]string{}
	inferred := map[string][]string{}
	for _, b := range boxes {
		for _, client := range b.clients {
			certain[client] = registry.Union(certain[client], b.reach...)
			inferred[client] = registry.Union(inferred[client], b.inferred...)
		}
	}
	var list []clientReach
	for _, client := range slices.Sorted(maps.Keys(certain)) {
		item := clientReach{Client: client}
		for _, word := range registry.Union(certain[client], inferred[client]...) {
			to := link{Label: word, Link: filterLink(url.Values{"client": {client}, "reach": {word}})}
			if !slices.Contains(certain[client], word) {
				to.Label += inferredMark
			}
			item.Reach = append(item.Reach, to)
		}
		list = append(list, item)
	}
	return list
}

func curve(from, to *node) string {
	x1, y1 := from.X+from.Width, from.Y+nodeHeight/2
	x2, y2 := to.X, to.Y+nodeHeight/2
	middle := (x1 + x2) / 2
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, middle, y1, middle, y2, x2, y2)
}
