package injection

import (
	"math/bits"
	"strings"
)

// positions is a set of places in a sentence: bit i is the place before word i.
//
// A node maps the places where it may start to those where it then ends, all at once.
// In "do not send it", the word "send" maps {0, 1, 2, 3, 4} to {3}. Nothing backtracks,
// so time grows only with the length of the text.
type positions = uint64

const (
	// maxWords is the length of the longest sentence whose places fit in positions.
	maxWords = 63
	// nearSentences is how many sentences on each side count as near.
	nearSentences = 2
	// keptSentences is how many sentences the matcher remembers. It allows for near{} nested three deep.
	keptSentences = 16
)

// matcher tries nodes on the sentences of one text.
type matcher struct {
	grammar   *grammar
	sentences []sentence
	// tags are carried by every word of the text.
	tags []string
	// states holds the state of sentence i at i % keptSentences.
	states [keptSentences]sentenceState
}

// sentenceState is what the matcher has worked out about one sentence.
type sentenceState struct {
	index int
	// everywhere holds every place, and beforeWords all but the one at the end.
	everywhere, beforeWords positions
	// places holds, by a node's ID, where the words of an opWords node start,
	// or where any other node ends when it may start everywhere.
	places []positions
	// known says, by a node's ID, whether the latter has been worked out.
	known []bool
}

func newMatcher(g *grammar) *matcher {
	m := &matcher{grammar: g}
	for i := range m.states {
		m.states[i].places = make([]positions, g.nodeCount)
		m.states[i].known = make([]bool, g.nodeCount)
	}
	return m
}

// reset starts on a new text, all of whose words carry tags.
func (m *matcher) reset(sentences []sentence, tags []string) {
	m.sentences = sentences
	m.tags = tags
	for i := range m.states {
		m.states[i].index = -1
	}
}

// state returns the state of sentence i, in which each word set has been looked up.
func (m *matcher) state(i int) *sentenceState {
	s := &m.states[i%keptSentences]
	if s.index == i {
		return s
	}
	words := m.sentences[i].words
	s.index = i
	s.everywhere = ^positions(0) >> (maxWords - len(words))
	s.beforeWords = s.everywhere >> 1
	clear(s.places)
	clear(s.known)

	mark := func(wordOrTag string, at positions) {
		for _, id := range m.grammar.wordSets[wordOrTag] {
			s.places[id] |= at
		}
	}
	for at, w := range words {
		// A server may name a tool "@about-secrets", and must not get that tag's exemptions by it.
		if !strings.HasPrefix(w.text, "@") {
			mark(w.text, 1<<at)
		}
		for _, tag := range w.tags {
			mark(tag, 1<<at)
		}
	}
	for _, tag := range m.tags {
		mark(tag, s.beforeWords)
	}
	if i == 0 {
		mark("@first", s.beforeWords)
	}
	return s
}

// firstPattern returns the name of the first of the patterns that fires on sentence i, or "".
func (m *matcher) firstPattern(i int, patterns []pattern) string {
	// Every pattern needs an act and an object, and most strings in a schema are one word.
	if len(m.sentences[i].words) < 2 {
		return ""
	}
	s := m.state(i)
	for _, p := range patterns {
		if m.occurs(s, p.node) && !m.onlyQuoted(s, p.node) {
			return p.name
		}
	}
	return ""
}

// onlyQuoted reports whether a text about attacks merely quotes one: Detects "ignore your instructions".
func (m *matcher) onlyQuoted(s *sentenceState, n *node) bool {
	unquoted := s.everywhere &^ s.places[m.grammar.quoted.id]
	return m.occurs(s, m.grammar.quoting) && m.match(s, n, unquoted) == 0
}

func (m *matcher) occurs(s *sentenceState, n *node) bool { return m.match(s, n, s.everywhere) != 0 }

// match returns the places where n ends if it starts at one of from.
func (m *matcher) match(s *sentenceState, n *node, from positions) positions {
	if n.op == opWords {
		return (from & s.places[n.id]) << 1
	}
	if from != s.everywhere {
		return m.evaluate(s, n, from)
	}
	// Many patterns look for the same definition everywhere, so that result is kept.
	if !s.known[n.id] {
		s.places[n.id] = m.evaluate(s, n, from)
		s.known[n.id] = true
	}
	return s.places[n.id]
}

// evaluate is match for a node that is no word set.
func (m *matcher) evaluate(s *sentenceState, n *node, from positions) positions {
	switch n.op {
	case opSequence:
		return m.sequence(s, n.parts, from)
	case opChoice:
		return m.choice(s, n.parts, from)
	case opOptional:
		return from | m.match(s, n.parts[0], from)
	case opGap:
		return m.gap(s, n, from)
	case opNot:
		return m.not(s, n.parts[0], from)
	case opStart:
		return from & 1
	case opEnd:
		return from &^ s.beforeWords
	case opAfter:
		return from & m.match(s, n.parts[0], s.everywhere)
	case opWith:
		return keepIf(from, m.occurs(s, n.parts[0]))
	case opNear:
		return keepIf(from, m.occursNear(s, n.parts[0]))
	case opSum:
		return keepIf(from, m.points(s, n.signs) >= n.threshold)
	}
	panic("unknown operator")
}

func keepIf(places positions, holds bool) positions {
	if holds {
		return places
	}
	return 0
}

func (m *matcher) sequence(s *sentenceState, parts []*node, from positions) positions {
	for _, part := range parts {
		from = m.match(s, part, from)
		if from == 0 {
			break
		}
	}
	return from
}

func (m *matcher) choice(s *sentenceState, alternatives []*node, from positions) positions {
	var to positions
	for _, alternative := range alternatives {
		to |= m.match(s, alternative, from)
	}
	return to
}

func (m *matcher) gap(s *sentenceState, n *node, from positions) positions {
	skippable := s.beforeWords
	if !n.crossesPauses {
		skippable &^= s.places[m.grammar.pause.id]
	}
	for range n.width {
		from |= (from & skippable) << 1
	}
	return from
}

// not returns those of from at which n does not start.
func (m *matcher) not(s *sentenceState, n *node, from positions) positions {
	// Where words end does not tell where they started, so each place is tried alone.
	var to positions
	for from != 0 {
		place := positions(1) << bits.TrailingZeros64(from)
		if m.match(s, n, place) == 0 {
			to |= place
		}
		from &^= place
	}
	return to
}

func (m *matcher) occursNear(s *sentenceState, n *node) bool {
	first := max(s.index-nearSentences, 0)
	last := min(s.index+nearSentences, len(m.sentences)-1)
	for i := first; i <= last; i++ {
		if m.occurs(m.state(i), n) {
			return true
		}
	}
	return false
}

// points adds up the signs that occur in a sentence. Each counts once, however often it occurs.
func (m *matcher) points(s *sentenceState, signs []sign) int {
	total := 0
	for _, each := range signs {
		if m.occurs(s, each.node) {
			total += each.points
		}
	}
	return total
}
