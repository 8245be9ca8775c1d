package python

import (
	"slices"
	"strings"
)

// parser is a recursive descent over the tokens of one file.
type parser struct {
	tokens  []token
	pos     int
	nesting int
	module  *Module
	scope   *Stmt
	// binding lets "as" follow an expression, in with, except and case.
	binding bool
}

func (p *parser) peek() token { return p.tokens[p.pos] }

// second is the token after peek.
func (p *parser) second() token { return p.tokens[min(p.pos+1, len(p.tokens)-1)] }

func (t token) is(symbols ...string) bool {
	return t.kind == symbol && slices.Contains(symbols, t.text)
}

func (p *parser) at(symbols ...string) bool { return p.peek().is(symbols...) }

func (p *parser) take(kind tokenKind) string {
	if p.peek().kind != kind {
		p.unexpected()
	}
	p.pos++
	return p.tokens[p.pos-1].text
}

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

func (p *parser) enter() {
	if p.nesting++; p.nesting > maxNesting {
		fail(p.peek().line, "nested deeper than the limit of %d levels", maxNesting)
	}
}

func (p *parser) leave() { p.nesting-- }

func (p *parser) begin(depth int) *Stmt {
	s := &Stmt{Line: p.peek().line, scope: p.scope, depth: depth, module: p.module}
	p.module.All = append(p.module.All, s)
	return s
}

// statements reads a block up to and including its end.
func (p *parser) statements(end tokenKind, depth int) []*Stmt {
	var body []*Stmt
	for p.peek().kind != end {
		switch {
		case p.at("@", "def", "class") || p.at("async") && p.second().is("def"):
			body = append(body, p.definition(depth))
		case p.at("if", "while", "for", "try", "with", "async"):
			body = append(body, p.compound(depth)...)
		case p.atMatch():
			body = append(body, p.match(depth))
		default:
			body = append(body, p.simpleLine(depth)...)
		}
	}
	p.pos++
	return body
}

// suite reads a colon and the block after it.
func (p *parser) suite(depth int) []*Stmt {
	p.enter()
	defer p.leave()
	p.expect(":")
	if p.peek().kind != newline {
		return p.simpleLine(depth)
	}
	p.indented()
	return p.statements(dedent, depth)
}

func (p *parser) indented() {
	if p.take(newline); p.peek().kind != indent {
		fail(p.peek().line, "invalid syntax: expected an indented block")
	}
	p.pos++
}

func (p *parser) definition(depth int) *Stmt {
	s := p.begin(depth)
	for p.accept("@") {
		s.decorators = append(s.decorators, p.named())
		p.take(newline)
	}
	s.Line, s.async = p.peek().line, p.accept("async")
	if !p.at("def", "class") {
		p.unexpected()
	}
	s.keyword, s.Name = p.take(symbol), p.take(word)
	s.others = p.typeParameters()
	if s.keyword == "def" {
		p.expect("(")
		s.parameters = p.parameters(")")
		if p.expect(")"); p.accept("->") {
			s.others = append(s.others, p.expression())
		}
	} else if p.accept("(") {
		s.others = append(s.others, p.arguments()...)
	}
	p.scope = s
	s.body = p.suite(depth + 1)
	p.scope = s.scope
	return s
}

func (p *parser) typeParameters() []*Expr {
	if !p.accept("[") {
		return nil
	}
	parameters := p.parameters("]")
	p.expect("]")
	return parameters
}

// compound reads a statement with its further clauses.
func (p *parser) compound(depth int) []*Stmt {
	clauses := []*Stmt{p.clause(depth, depth+1)}
	for first := clauses[0].keyword; ; {
		last := clauses[len(clauses)-1].keyword
		switch {
		case p.at("elif") && (last == "if" || last == "elif"):
			depth++
			clauses = append(clauses, p.clause(depth, depth+1))
		case p.at("except") && (last == "try" || strings.HasPrefix(last, "except")):
			clauses = append(clauses, p.clause(depth+1, depth+2))
		case p.at("else") && !slices.Contains([]string{"with", "try", "else", "finally"}, last),
			p.at("finally") && first == "try" && last != "finally":
			clauses = append(clauses, p.clause(depth, depth+1))
		case last == "try":
			fail(p.peek().line, "invalid syntax: try needs except or finally")
		default:
			return clauses
		}
	}
}

func (p *parser) clause(depth, bodyDepth int) *Stmt {
	s := p.begin(depth)
	if s.async = p.accept("async"); s.async && !p.at("for", "with") {
		p.unexpected()
	}
	switch s.keyword = p.take(symbol); s.keyword {
	case "if", "elif", "while":
		s.others = []*Expr{p.named()}
	case "for":
		s.targets = []*Expr{p.loopTarget()}
		s.Value = p.sequence(p.item)
	case "with":
		s.others = []*Expr{p.withBindings()}
	case "except":
		if p.accept("*") {
			s.keyword += "*"
		}
		if !p.at(":") {
			s.others = []*Expr{p.withBindings()}
		}
	}
	s.body = p.suite(bodyDepth)
	return s
}

func (p *parser) withBindings() *Expr {
	p.binding = true
	e := p.sequence(p.item)
	p.binding = false
	return e
}

// atMatch tells a match statement from a use of the name match: only a header ends in a colon.
func (p *parser) atMatch() bool {
	if t := p.peek(); t.kind != word || t.text != "match" {
		return false
	}
	rest := p.tokens[p.pos:]
	return rest[slices.IndexFunc(rest, func(t token) bool { return t.kind == newline })-1].is(":")
}

// match reads patterns as expressions, whose grammar covers theirs.
func (p *parser) match(depth int) *Stmt {
	s := p.begin(depth)
	s.keyword = p.take(word)
	s.others = []*Expr{p.sequence(p.item)}
	p.expect(":")
	for p.indented(); p.peek().kind != dedent; {
		c := p.begin(depth + 1)
		if c.keyword = p.take(word); c.keyword != "case" {
			fail(c.Line, "invalid syntax: expected case")
		}
		p.binding = true
		c.others = []*Expr{p.sequence(func() *Expr { return p.bound(p.starred(p.bitwise)) })}
		if p.binding = false; p.accept("if") {
			c.others = append(c.others, p.named())
		}
		c.body = p.suite(depth + 2)
		s.body = append(s.body, c)
	}
	p.pos++
	return s
}
