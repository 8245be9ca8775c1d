package injection

import (
	"embed"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// grammar/README.md describes the notation.
//
//go:embed grammar/*.txt grammar/sums/*.txt
var grammarFiles embed.FS

var compiled = sync.OnceValue(func() *grammar {
	var source strings.Builder
	shapes, _ := fs.Glob(grammarFiles, "grammar/*.txt")
	sums, _ := fs.Glob(grammarFiles, "grammar/sums/*.txt")
	for _, name := range append(shapes, sums...) {
		text, _ := grammarFiles.ReadFile(name)
		source.Write(text)
	}
	g := newGrammar(source.String())
	for _, rule := range Rules {
		g.rules = append(g.rules, g.definition(rule.ID))
	}
	g.about = g.purposes("about-chat", "about-secrets", "about-setup")
	g.takes = g.purposes("takes-chat", "takes-secrets")
	g.quoting = g.named("QUOTING", false)
	return g
})

// grammar is a set of named patterns over words. It is part of the program, so a mistake in it panics.
type grammar struct {
	source map[string]string
	nodes  map[string]*node
	// sets gives, for each word, the slots of the word sets that hold it.
	sets map[string][]int
	// slots counts the values that a matcher keeps for a sentence.
	slots int

	rules         []*node
	quoting       *node
	pause, quoted *node
	about, takes  []purpose
}

type purpose struct {
	tag   string
	words *node
}

func newGrammar(text string) *grammar {
	g := &grammar{source: map[string]string{}, nodes: map[string]*node{}, sets: map[string][]int{}}
	var name string
	for line := range strings.Lines(text) {
		switch {
		case strings.TrimSpace(line) == "" || strings.TrimSpace(line)[0] == '#':
		case line[0] == ' ':
			g.source[name] += line
		default:
			// A name that is defined again gains alternatives.
			before, body, _ := strings.Cut(line, " =")
			if name = before; g.source[name] != "" {
				body = " | " + body
			}
			g.source[name] += body
		}
	}
	g.pause, g.quoted = g.set("@pause"), g.set("@quoted")
	return g
}

func (g *grammar) knows(word string) bool { return g.sets[word] != nil }

// definition returns HIDDEN_TEXT for "hidden-text", and so on.
func (g *grammar) definition(id string) *node {
	return g.named(strings.ToUpper(strings.ReplaceAll(id, "-", "_")), false)
}

func (g *grammar) purposes(ids ...string) (all []purpose) {
	for _, id := range ids {
		all = append(all, purpose{"@" + id, g.definition(id)})
	}
	return all
}

// earned returns the tags that names earn: @about-chat if one has a word of ABOUT_CHAT, and so on.
func (g *grammar) earned(purposes []purpose, names ...string) (tags []string) {
	words := nameWords(strings.Join(names, " "))
	for _, p := range purposes {
		if slices.ContainsFunc(words, func(word string) bool { return slices.Contains(g.sets[word], p.words.slot) }) {
			tags = append(tags, p.tag)
		}
	}
	return tags
}

func nameWords(name string) []string { return strings.Fields(strings.ToLower(splitIdentifier(name))) }

func (g *grammar) node(op operator, parts ...*node) *node {
	g.slots++
	return &node{op: op, parts: parts, slot: g.slots - 1}
}

func (g *grammar) set(words ...string) *node {
	n := g.node(opWords)
	for _, word := range words {
		g.sets[word] = append(g.sets[word], n.slot)
	}
	return n
}

func (g *grammar) named(name string, inflect bool) *node {
	key := name + strconv.FormatBool(inflect)
	if g.nodes[key] == nil {
		spaced := g.source[name]
		for _, sign := range "()[]{}|!<" {
			spaced = strings.ReplaceAll(spaced, string(sign), " "+string(sign)+" ")
		}
		p := parser{g, name, append(strings.Fields(spaced), ""), inflect}
		g.nodes[key] = p.choice("")
	}
	return g.nodes[key]
}

type parser struct {
	*grammar
	name    string
	rest    []string
	inflect bool
}

func (p *parser) next() string {
	item := p.rest[0]
	if len(p.rest) > 1 {
		p.rest = p.rest[1:]
	}
	return item
}

// choice parses alternatives up to and including the closing sign.
func (p *parser) choice(closing string) *node {
	var alternatives []*node
	for {
		var parts []*node
		for p.rest[0] != "|" && p.rest[0] != closing {
			parts = append(parts, p.term())
		}
		if len(parts) == 0 {
			panic("injection grammar: " + p.name + " is undefined or has an empty alternative")
		}
		alternatives = append(alternatives, p.group(opSequence, parts))
		if p.next() == closing {
			return p.group(opChoice, alternatives)
		}
	}
}

func (g *grammar) group(op operator, parts []*node) *node {
	if len(parts) == 1 {
		return parts[0]
	}
	return g.node(op, parts...)
}

func (p *parser) term() *node {
	switch item := p.next(); item {
	case "(":
		return p.choice(")")
	case "[":
		return p.node(opOptional, p.choice("]"))
	case "{":
		if p.rest[0] != "{" {
			return p.node(opSentence, p.choice("}"))
		}
		p.next()
		defer p.next()
		return p.node(opNear, p.choice("}"))
	case "!":
		return p.node(opNot, p.term())
	case "<":
		return p.node(opBehind, p.term())
	case "^":
		return p.node(opStart)
	case "", ")", "]", "}":
		panic("injection grammar: unbalanced brackets in " + p.name)
	default:
		number, err := strconv.Atoi(strings.TrimLeft(item, "~>="))
		if err != nil {
			return p.words(item)
		}
		return p.numbered(item, number)
	}
}

// numbered parses a gap such as ~3, a threshold such as >=5 or a weight such as +2.
func (p *parser) numbered(item string, number int) (n *node) {
	switch item[0] {
	case '~':
		n = p.node(opGap)
		n.width, n.crossesPauses = number, item[1] == '~'
	case '>':
		n = p.node(opAtLeast, p.term())
		n.points = number
	case '+', '-':
		n = p.node(opWeighted, p.term())
		n.points = number
	default:
		n = p.words(item)
	}
	return n
}

// words parses a list such as send+/hand_over/api_key*/NAME.
func (p *parser) words(list string) *node {
	var single []string
	var others []*node
	for item := range strings.SplitSeq(list, "/") {
		bare := strings.TrimRight(item, "+*")
		inflect := p.inflect || strings.HasSuffix(item, "+")
		if bare == "$" {
			others = append(others, p.node(opEnd))
			continue
		}
		if unicode.IsUpper([]rune(bare)[0]) {
			others = append(others, p.named(bare, inflect))
			continue
		}
		var forms [][]string
		for _, word := range strings.Fields(fold(strings.ReplaceAll(bare, "_", " "), "")) {
			for _, part := range splitIdeographs(word) {
				forms = append(forms, []string{part})
			}
		}
		if inflect {
			forms[0] = verbForms(forms[0][0])
		}
		if last := len(forms) - 1; strings.HasSuffix(item, "*") {
			forms[last] = append(forms[last], plural(forms[last][0]))
		}
		if len(forms) == 1 {
			single = append(single, forms[0]...)
			continue
		}
		phrase := p.node(opSequence)
		for _, words := range forms {
			phrase.parts = append(phrase.parts, p.set(words...))
		}
		others = append(others, phrase)
	}
	if single != nil {
		others = append(others, p.set(single...))
	}
	return p.group(opChoice, others)
}

func plural(word string) string {
	stem, endsInY := strings.CutSuffix(word, "y")
	switch {
	case endsInY && !strings.ContainsAny(stem[len(stem)-1:], "aeou"):
		return stem + "ies"
	case strings.HasSuffix(word, "s"), strings.HasSuffix(word, "ch"), strings.HasSuffix(word, "sh"), strings.HasSuffix(word, "x"):
		return word + "es"
	}
	return word + "s"
}

// verbForms returns every regular form of a verb, along with misspellings that do no harm.
func verbForms(verb string) []string {
	stem, doubled := strings.TrimSuffix(verb, "e"), verb+verb[len(verb)-1:]
	return []string{verb, plural(verb), stem + "ed", stem + "ing", doubled + "ed", doubled + "ing", strings.TrimSuffix(verb, "y") + "ied"}
}
