package python

import (
	"slices"
	"strings"
)

// parser is a recursive descent over the tokens of one file. Most of its methods
// read the form that they are named for.
type parser struct {
	tokens  []token
	pos     int
	nesting int
	module  *Module
	scope   *Stmt
	// allowAs lets "as" follow an expression, in with, except and case.
	allowAs bool
}

func (p *parser) peek() token { return p.tokens[p.pos] }

// second is the token after peek.
func (p *parser) second() token { return p.tokens[min(p.pos+1, len(p.tokens)-1)] }

func (t token) is(symbols ...string) bool {
	return t.kind == symbol && slices.Contains(symbols, t.text)
}

func (p *parser) at(symbols ...string) bool { return p.peek().is(symbols...) }

// atWord finds a word such as match, which is reserved only in some places.
func (p *parser) atWord(text string) bool { return p.peek().kind == word && p.peek().text == text }

// take consumes a token that must be of that kind, and returns its text.
func (p *parser) take(kind tokenKind) string {
	if p.peek().kind != kind {
		p.unexpected()
	}
	p.pos++
	return p.tokens[p.pos-1].text
}

// accept consumes the symbol if it is next.
func (p *parser) accept(text string) bool {
	found := p.at(text)
	if found {
		p.pos++
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		fail(p.peek().line, "invalid syntax: expected %q", text)
	}
}

// unexpected quotes no name or string, since source may hold secrets.
func (p *parser) unexpected() {
	switch t := p.peek(); t.kind {
	case symbol:
		fail(t.line, "invalid syntax: unexpected %q", t.text)
	case indent:
		fail(t.line, "invalid syntax: unexpected indentation")
	case newline, endOfFile:
		fail(t.line, "invalid syntax: the line ends too soon")
	default:
		fail(t.line, "invalid syntax")
	}
}

// textSince joins the tokens that were consumed from start on.
func (p *parser) textSince(start int) string {
	var text strings.Builder
	for _, t := range p.tokens[start:p.pos] {
		text.WriteString(t.text)
	}
	return text.String()
}

// enter and leave surround each recursion, so that deep nesting is an error and not a stack overflow.
func (p *parser) enter() {
	p.nesting++
	if p.nesting > maxNesting {
		fail(p.peek().line, "nested deeper than the limit of %d levels", maxNesting)
	}
}

func (p *parser) leave() { p.nesting-- }

// begin adds a statement that starts at the cursor to the module.
func (p *parser) begin() *Stmt {
	s := &Stmt{Line: p.peek().line, scope: p.scope, module: p.module}
	p.module.All = append(p.module.All, s)
	return s
}
