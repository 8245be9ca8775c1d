package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/doorman/doorman/registry"
)

// maxNamed boxes of the diagram bear a server's name. The other servers share one box for each kind of reach.
const maxNamed = 24

// sharedBox stands for the risk of a box that several servers share.
const sharedBox = "shared"

// A box is definitions that all have its reach, so that each of its clients has that reach too.
type box struct {
	risk                 string
	reach, inferred      []string
	names, clients       []string
	servers, definitions []int
}

func (b *box) add(index int, d pageDefinition) {
	b.definitions = append(b.definitions, index)
	b.servers = append(b.servers, *d.Server)
	b.clients = registry.Union(b.clients, d.Client)
	b.names = append(b.names, d.Name)
}

func (b *box) label() string {
	if b.risk != sharedBox {
		return listed(registry.Union(b.names), 2)
	}
	what := "no reach"
	if len(b.reach) > 0 {
		what = b.reach[0]
	} else if len(b.inferred) > 0 {
		what = b.inferred[0] + inferredMark
	}
	return fmt.Sprintf("%d more: %s", len(registry.Union(b.servers)), what)
}

// boxesOf names the riskiest.
// One server has several boxes when its risk or its reach differs from config to config.
func boxesOf(definitions []pageDefinition) []*box {
	var named []*box
	byKey := map[string]*box{}
	shared := map[string]*box{}
	for _, i := range drawnByRisk(definitions) {
		d := definitions[i]
		key := fmt.Sprintf("%d %s %q %q", *d.Server, d.Risk, d.Reach, d.Inferred)
		if byKey[key] == nil && len(named) < maxNamed {
			byKey[key] = &box{risk: d.Risk, reach: d.Reach, inferred: d.Inferred}
			named = append(named, byKey[key])
		}
		if byKey[key] != nil {
			byKey[key].add(i, d)
			continue
		}
		for _, b := range sharedBoxesOf(d) {
			kind := fmt.Sprintf("%q %q", b.inferred, b.reach)
			shared[kind] = cmp.Or(shared[kind], b)
			shared[kind].add(i, d)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(shared)) {
		named = append(named, shared[kind])
	}
	return named
}

// drawnByRisk returns the indexes of the definitions that are switched on, the riskiest first.
func drawnByRisk(definitions []pageDefinition) []int {
	var drawn []int
	for i, d := range definitions {
		if d.Server != nil && !d.Off {
			drawn = append(drawn, i)
		}
	}
	slices.SortStableFunc(drawn, func(a, b int) int { return cmp.Compare(definitions[b].severity, definitions[a].severity) })
	return drawn
}

// sharedBoxesOf returns an empty box for each kind of reach that a definition has, or one with none.
func sharedBoxesOf(d pageDefinition) []*box {
	var boxes []*box
	for _, word := range d.Reach {
		boxes = append(boxes, &box{risk: sharedBox, reach: []string{word}})
	}
	for _, word := range d.Inferred {
		boxes = append(boxes, &box{risk: sharedBox, inferred: []string{word}})
	}
	if boxes == nil {
		return []*box{{risk: sharedBox}}
	}
	return boxes
}
