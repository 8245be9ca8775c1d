package injection

// operator is what a node does. The comments give its notation in the grammar.
type operator uint8

const (
	opWords    operator = iota // send/post/@url
	opSequence                 // a b
	opChoice                   // a | b
	opOptional                 // [a]
	opGap                      // ~3 or ~~3
	opNot                      // !a
	opStart                    // ^
	opEnd                      // $
	opAfter                    // after{a}
	opWith                     // with{a}
	opNear                     // near{a}
	opSum                      // the lines "signs" and "points" of a pattern
)

// node is a compiled expression.
type node struct {
	// id is the node's index in what the matcher remembers about a sentence.
	id    int
	op    operator
	parts []*node

	// An opGap skips up to width words, and pauses too if crossesPauses is set.
	width         int
	crossesPauses bool

	// An opSum matches if the points of the signs in the sentence reach the threshold.
	signs     []sign
	threshold int
}

func (g *grammar) newNode(op operator, parts ...*node) *node {
	n := &node{id: g.nodeCount, op: op, parts: parts}
	g.nodeCount++
	return n
}

// newWordSet returns a node that matches any one of these words or tags.
func (g *grammar) newWordSet(words ...string) *node {
	n := g.newNode(opWords)
	for _, word := range words {
		g.wordSets[word] = append(g.wordSets[word], n.id)
	}
	return n
}

// join returns a sequence or choice of parts, or the part itself if there is only one.
func (g *grammar) join(op operator, parts []*node) *node {
	if len(parts) == 1 {
		return parts[0]
	}
	return g.newNode(op, parts...)
}
