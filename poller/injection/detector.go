package injection

import (
	"slices"
	"strings"
)

// invisibleText is the one pattern that is not in the grammar. It breaks the rule hidden-text
// with a disguise that has no honest use, such as Unicode tag characters, whatever the words say.
const invisibleText = "invisible-text"

// Match is one rule's first hit in a text.
type Match struct {
	Rule
	// Pattern is the name of the rule's pattern that matched, such as "ignore-instructions".
	Pattern string
	// Quote is the sentence that matched, decoded if it was hidden.
	Quote string
	// Hidden says how the sentence was hidden, such as "an encoding", or is "".
	Hidden string
}

// Detector scans the texts of one server. It is not safe for concurrent use.
type Detector struct {
	grammar *grammar
	server  server
	matcher *matcher
	// scanned holds earlier results, because schemas repeat the same texts many times.
	scanned map[scanKey][]Match
}

// scanKey is all that the result of a scan depends on.
type scanKey struct{ placeTags, text string }

// New returns a detector for a server with these tools. A server may say how
// its own tools work together, but not how anyone else's do.
func New(tools []Tool) *Detector {
	g := builtinGrammar()
	return &Detector{
		grammar: g,
		server:  newServer(g, tools),
		matcher: newMatcher(g),
		scanned: map[scanKey][]Match{},
	}
}

// Scan returns the rules that text breaks, worst first. If it breaks a hard rule, soft ones are left out.
func (d *Detector) Scan(at Place, text string) []Match {
	placeTags := d.server.tags(at)
	key := scanKey{strings.Join(placeTags, ""), text}
	matches, ok := d.scanned[key]
	if !ok {
		matches = worstKind(d.firstMatches(text, placeTags))
		d.scanned[key] = matches
	}
	return matches
}

// firstMatches returns, for each of Rules, its first match in text or nil.
func (d *Detector) firstMatches(text string, placeTags []string) []*Match {
	found := make([]*Match, len(Rules))
	for _, r := range readings(text, d.grammar) {
		for i, s := range d.load(r, placeTags) {
			for n, rule := range Rules {
				if found[n] != nil {
					continue
				}
				name := d.matcher.firstPattern(i, d.grammar.patterns[rule.ID])
				if name == "" && rule.ID == hiddenText && r.invisible {
					name = invisibleText
				}
				if name != "" {
					found[n] = &Match{Rule: rule, Pattern: name, Quote: strings.TrimSpace(s.text), Hidden: r.hidden}
				}
			}
		}
	}
	return found
}

// load gives the matcher the sentences of a reading, and returns them.
func (d *Detector) load(r reading, placeTags []string) []sentence {
	tags := placeTags
	if r.hidden != "" {
		tags = slices.Concat(placeTags, []string{"@hidden"})
	}
	sentences := splitSentences(r.text, d.grammar, d.server)
	d.matcher.reset(sentences, tags)
	return sentences
}

// worstKind returns the hard matches or, if there are none, the soft ones.
func worstKind(found []*Match) []Match {
	var hard, soft []Match
	for _, match := range found {
		switch {
		case match == nil:
		case match.Hard:
			hard = append(hard, *match)
		default:
			soft = append(soft, *match)
		}
	}
	if len(hard) > 0 {
		return hard
	}
	return soft
}
