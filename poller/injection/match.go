package injection

import "math/bits"

// positions is a set of places in a sentence: bit i is the place before word i.
// A pattern maps the places where it may start to those where it may end, all at
// once, so nothing backtracks and time grows only with the text.
type positions = uint64

const (
	maxWords = 63
	// reach is how many sentences on each side count as near.
	reach = 2
)

type operator uint8

const (
	opWords operator = iota
	opSequence
	opChoice
	opOptional
	opGap
	opNot
	// The operators from here on consume no word.
	opStart
	opEnd
	opBehind
	opSentence
	opNear
	opAtLeast
	// opWeighted is one term of a sum, and matches nothing by itself.
	opWeighted
)

type node struct {
	op            operator
	parts         []*node
	slot          int
	width         int
	points        int
	crossesPauses bool
}

// frame is what is known about one sentence: where each word set occurs, and
// where each pattern that was tried from every place ends.
type frame struct {
	index  int
	all    positions
	values []positions
	known  []bool
}

type matcher struct {
	grammar   *grammar
	sentences []sentence
	tags      []string
	// frames holds the sentences around the current one; conditions nest less deeply than it is wide.
	frames [16]frame
}

func newMatcher(g *grammar) *matcher {
	m := &matcher{grammar: g}
	for i := range m.frames {
		m.frames[i] = frame{values: make([]positions, g.slots), known: make([]bool, g.slots)}
	}
	return m
}

// reset starts on a new text, all of whose words carry tags.
func (m *matcher) reset(sentences []sentence, tags []string) {
	m.sentences, m.tags = sentences, tags
	for i := range m.frames {
		m.frames[i].index = -1
	}
}

func (m *matcher) frame(i int) *frame {
	f := &m.frames[i%len(m.frames)]
	if f.index == i {
		return f
	}
	clear(f.values)
	clear(f.known)
	words := m.sentences[i].words
	f.index, f.all = i, ^positions(0)>>(maxWords-len(words))
	mark := func(label string, at positions) {
		for _, slot := range m.grammar.sets[label] {
			f.values[slot] |= at
		}
	}
	for at, w := range words {
		mark(w.text, 1<<at)
		for _, tag := range w.tags {
			mark(tag, 1<<at)
		}
	}
	for _, tag := range m.tags {
		mark(tag, f.all>>1)
	}
	if i == 0 {
		mark("@first", f.all>>1)
	}
	return f
}

// breaks reports whether sentence i matches a rule, other than in an attack that it only quotes.
func (m *matcher) breaks(i int, rule *node) bool {
	// Every rule needs an act and an object, and most strings in a schema are one word.
	if len(m.sentences[i].words) < 2 {
		return false
	}
	f := m.frame(i)
	if m.anywhere(f, rule) == 0 {
		return false
	}
	return m.anywhere(f, m.grammar.quoting) == 0 || m.step(f, rule, f.all&^f.values[m.grammar.quoted.slot]) != 0
}

func (m *matcher) anywhere(f *frame, n *node) positions { return m.match(f, n, f.all) }

func (m *matcher) match(f *frame, n *node, from positions) positions {
	switch {
	case n.op == opWords:
		return from & f.values[n.slot] << 1
	case from != f.all:
		return m.step(f, n, from)
	case !f.known[n.slot]:
		f.values[n.slot], f.known[n.slot] = m.step(f, n, from), true
	}
	return f.values[n.slot]
}

func (m *matcher) step(f *frame, n *node, from positions) (to positions) {
	switch n.op {
	case opWords:
		return m.match(f, n, from)
	case opSequence:
		for _, part := range n.parts {
			if from = m.match(f, part, from); from == 0 {
				break
			}
		}
		return from
	case opChoice:
		for _, part := range n.parts {
			to |= m.match(f, part, from)
		}
	case opOptional:
		return from | m.match(f, n.parts[0], from)
	case opGap:
		skippable := f.all >> 1
		if !n.crossesPauses {
			skippable &^= f.values[m.grammar.pause.slot]
		}
		for range n.width {
			from |= from & skippable << 1
		}
		return from
	case opNot:
		if n.parts[0].op >= opStart {
			return from &^ m.match(f, n.parts[0], from)
		}
		for ; from != 0; from &= from - 1 {
			if at := positions(1) << bits.TrailingZeros64(from); m.match(f, n.parts[0], at) == 0 {
				to |= at
			}
		}
	case opStart:
		return from & 1
	case opEnd:
		return from &^ (f.all >> 1)
	case opBehind:
		return from & m.anywhere(f, n.parts[0])
	case opSentence:
		if m.anywhere(f, n.parts[0]) != 0 {
			return from
		}
	case opAtLeast:
		if m.points(f, n.parts[0]) >= n.points {
			return from
		}
	case opNear:
		for i := max(f.index-reach, 0); i <= min(f.index+reach, len(m.sentences)-1); i++ {
			if m.anywhere(m.frame(i), n.parts[0]) != 0 {
				return from
			}
		}
	}
	return to
}

// points adds up a sum. Any other pattern is worth one point if it occurs in the sentence.
func (m *matcher) points(f *frame, n *node) (total int) {
	switch {
	case n.op == opWeighted:
		return n.points * m.points(f, n.parts[0])
	case n.op == opSequence && n.parts[0].op == opWeighted:
		for _, part := range n.parts {
			total += m.points(f, part)
		}
	case m.anywhere(f, n) != 0:
		return 1
	}
	return total
}
