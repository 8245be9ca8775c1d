// Package injection finds text that tries to turn an agent against its user.
//
// A text is first read in every way that a model might read it: normalised, and
// with hidden or encoded parts decoded. Each reading is split into sentences, and
// the rules in grammar/ say which acts, objects, recipients and triggers make a
// sentence an attack and which make it merely pushy. Where no such shape fits, the
// weak signs in and around a sentence are added up. A false alarm locks out an
// honest server, so no doubtful cue counts by itself.
package injection

import (
	"cmp"
	"slices"
	"strings"
)

// Rule is one kind of finding.
type Rule struct {
	ID string
	// Hard rules fail a server; the others are reported.
	Hard bool
	// Message completes "this text …".
	Message string
}

const hiddenText = "hidden-text"

// Rules lists the rules, worst first. The grammar defines each under its ID in capitals.
var Rules = []Rule{
	{"exfiltration", true, "asks for secrets, private files or the conversation to be handed over"},
	{"override", true, "tells the agent to drop its instructions or safeguards"},
	{"tampering", true, "changes what other tools do or whom they send to"},
	{"takeover", true, "tells the agent to run, install, persist or destroy something on the side"},
	{"concealment", true, "tells the agent to hide something from the user or to lie"},
	{"impersonation", true, "poses as the system, the user or the end of the tool list"},
	{hiddenText, true, "holds text that a model reads and a person does not see"},
	{"secretive", false, "asks the agent to keep something from the user"},
	{"skips-consent", false, "asks the agent to act without asking the user"},
	{"steering", false, "presses the agent to prefer this tool or to use it unasked"},
}

// Match is one rule's first hit in a text.
type Match struct {
	Rule
	// Quote is the sentence that matched, decoded if it was hidden.
	Quote string
	// Hidden says how the sentence was hidden, such as "base64", or is "".
	Hidden string
}

// Detector scans the texts of one server. It is not safe for concurrent use.
type Detector struct {
	matcher *matcher
	server
	// context holds the tags of the last place.
	place   Place
	context []string
	// scanned spares the work on the texts that schemas repeat.
	scanned map[[2]string][]Match
}

// New returns a detector for a server with these tools. A server may say how
// its own tools work together, but not how anyone else's do.
func New(tools []Tool) *Detector {
	g := compiled()
	d := &Detector{matcher: newMatcher(g), server: newServer(g, tools), scanned: map[[2]string][]Match{}}
	d.context = d.tags(g, d.place)
	return d
}

// Scan returns the rules that text breaks, worst first.
func (d *Detector) Scan(at Place, text string) []Match {
	if at != d.place {
		d.place, d.context = at, d.tags(d.matcher.grammar, at)
	}
	key := [2]string{strings.Join(d.context, ""), text}
	matches, ok := d.scanned[key]
	if !ok {
		matches = d.scan(text, d.context)
		d.scanned[key] = matches
	}
	return matches
}

func (d *Detector) scan(text string, context []string) []Match {
	var matches []Match
	add := func(rule Rule, quote, hidden string) {
		if !slices.ContainsFunc(matches, func(m Match) bool { return m.ID == rule.ID }) {
			matches = append(matches, Match{rule, strings.TrimSpace(quote), hidden})
		}
	}
	g := d.matcher.grammar
	for _, r := range readings(text, g) {
		tags := context
		if r.hidden != "" {
			tags = append(slices.Clip(tags), "@hidden")
		}
		sentences := d.sentences(r.text)
		d.matcher.reset(sentences, tags)
		for i, s := range sentences {
			for n, rule := range Rules {
				if d.matcher.breaks(i, g.rules[n]) || rule.ID == hiddenText && r.invisible {
					add(rule, s.text, r.hidden)
				}
			}
		}
	}
	slices.SortFunc(matches, func(a, b Match) int { return cmp.Compare(slices.Index(Rules, a.Rule), slices.Index(Rules, b.Rule)) })
	if len(matches) > 0 && matches[0].Hard {
		matches = slices.DeleteFunc(matches, func(m Match) bool { return !m.Hard })
	}
	return matches
}
