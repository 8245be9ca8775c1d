package injection

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// endOfExpression is the token that follows the last one.
const endOfExpression = ""

// parser compiles one expression, such as "ORDER_TO send ~3 (it | the file*)".
type parser struct {
	grammar *grammar
	// entry is where the expression is written.
	entry  *entry
	tokens []string
	// inflected is set within a definition that is used as NAME+.
	inflected bool
}

func (g *grammar) parse(e *entry, expression string, inflected bool) *node {
	p := parser{grammar: g, entry: e, tokens: tokenize(expression), inflected: inflected}
	return p.choice(endOfExpression)
}

// tokenize splits "!after{a/b ~2}" into "!", "after{", "a/b", "~2" and "}".
func tokenize(expression string) []string {
	for _, mark := range []string{"(", ")", "[", "]", "}", "|", "!"} {
		expression = strings.ReplaceAll(expression, mark, " "+mark+" ")
	}
	return strings.Fields(strings.ReplaceAll(expression, "{", "{ "))
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return endOfExpression
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	token := p.peek()
	if token != endOfExpression {
		p.tokens = p.tokens[1:]
	}
	return token
}

// choice parses alternatives up to and including the closing token.
func (p *parser) choice(closing string) *node {
	alternatives := []*node{p.sequence(closing)}
	for p.next() == "|" {
		alternatives = append(alternatives, p.sequence(closing))
	}
	return p.grammar.join(opChoice, alternatives)
}

// sequence parses terms up to the next "|" or the closing token.
func (p *parser) sequence(closing string) *node {
	var terms []*node
	for p.peek() != "|" && p.peek() != closing {
		terms = append(terms, p.term())
	}
	if len(terms) == 0 {
		p.entry.fail("has an empty alternative")
	}
	return p.grammar.join(opSequence, terms)
}

func (p *parser) term() *node {
	g := p.grammar
	token := p.next()
	switch token {
	case "(":
		return p.choice(")")
	case "[":
		return g.newNode(opOptional, p.choice("]"))
	case "after{":
		return g.newNode(opAfter, p.choice("}"))
	case "with{":
		return g.newNode(opWith, p.choice("}"))
	case "near{":
		return g.newNode(opNear, p.choice("}"))
	case "!":
		return g.newNode(opNot, p.term())
	case "^":
		return g.newNode(opStart)
	case endOfExpression, ")", "]", "}":
		p.entry.fail("its brackets do not pair up")
	}
	if strings.HasSuffix(token, "{") {
		p.entry.fail("%q is not after{, with{ or near{", token)
	}
	if strings.HasPrefix(token, "~") {
		return p.gap(token)
	}
	return p.list(token)
}

// gap parses ~3 or ~~3.
func (p *parser) gap(token string) *node {
	width, err := strconv.Atoi(strings.TrimLeft(token, "~"))
	if err != nil {
		p.entry.fail("the gap %q needs a number", token)
	}
	n := p.grammar.newNode(opGap)
	n.width = width
	n.crossesPauses = strings.HasPrefix(token, "~~")
	return n
}

// list parses a list such as send+/hand_over/api_key*/NAME. All its single words become one word set.
func (p *parser) list(token string) *node {
	g := p.grammar
	var singleWords []string
	var alternatives []*node
	for item := range strings.SplitSeq(token, "/") {
		stem := strings.TrimRight(item, "+*")
		inflected := p.inflected || strings.HasSuffix(item, "+")
		initial, _ := utf8.DecodeRuneInString(stem)
		switch {
		case strings.Trim(stem, "_") == "":
			p.entry.fail("the list %q has an empty item", token)
		case stem == "$":
			alternatives = append(alternatives, g.newNode(opEnd))
		case unicode.IsUpper(initial):
			alternatives = append(alternatives, p.reference(stem, inflected))
		default:
			forms := phraseForms(stem, inflected, strings.HasSuffix(item, "*"))
			if len(forms) == 1 {
				singleWords = append(singleWords, forms[0]...)
			} else {
				alternatives = append(alternatives, p.phrase(forms))
			}
		}
	}
	if len(singleWords) > 0 {
		alternatives = append(alternatives, g.newWordSet(singleWords...))
	}
	return g.join(opChoice, alternatives)
}

func (p *parser) reference(name string, inflected bool) *node {
	if p.grammar.definitions[name] == nil {
		p.entry.fail("%s is not defined", name)
	}
	return p.grammar.resolve(reference{name, inflected})
}

// phrase returns a node for words in a row, each of which may take any of its forms.
func (p *parser) phrase(forms [][]string) *node {
	var words []*node
	for _, formsOfWord := range forms {
		words = append(words, p.grammar.newWordSet(formsOfWord...))
	}
	return p.grammar.join(opSequence, words)
}
