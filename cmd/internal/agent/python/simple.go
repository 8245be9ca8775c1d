package python

import "slices"

// simpleLine reads the statements of one logical line.
func (p *parser) simpleLine(depth int) []*Stmt {
	line := []*Stmt{p.simple(depth)}
	for p.accept(";") && p.peek().kind != newline {
		line = append(line, p.simple(depth))
	}
	p.take(newline)
	return line
}

func (p *parser) simple(depth int) *Stmt {
	s := p.begin(depth)
	switch t := p.peek(); {
	case t.is("pass", "break", "continue"):
		s.keyword = p.take(symbol)
	case t.is("return"):
		if s.keyword = p.take(symbol); p.atExpression() {
			s.Value = p.sequence(p.item)
		}
	case t.is("del", "assert", "global", "nonlocal"):
		s.keyword = p.take(symbol)
		s.others = []*Expr{p.sequence(p.expression)}
	case t.is("raise"):
		if s.keyword = p.take(symbol); p.atExpression() {
			s.others = []*Expr{p.expression()}
			if p.accept("from") {
				s.others = append(s.others, p.expression())
			}
		}
	case t.is("import", "from"):
		p.imports(s)
	case t.kind == word && t.text == "type" && p.second().kind == word:
		s.keyword, s.Name = p.take(word), p.take(word)
		s.others = p.typeParameters()
		p.expect("=")
		s.Value = p.expression()
	default:
		p.assignment(s)
	}
	return s
}

// assignment reads an assignment of any kind, or an expression on its own.
func (p *parser) assignment(s *Stmt) {
	s.Value = p.value()
	switch {
	case p.at("="):
		for s.keyword = "="; p.accept("="); s.Value = p.value() {
			s.targets = append(s.targets, s.Value)
		}
	case p.at("+=", "-=", "*=", "/=", "//=", "%=", "@=", "&=", "|=", "^=", ">>=", "<<=", "**="):
		s.keyword, s.targets = p.take(symbol), []*Expr{s.Value}
		s.Value = p.value()
	case p.at(":"):
		s.keyword, s.targets, s.Value = p.take(symbol), []*Expr{s.Value}, nil
		if s.others = []*Expr{p.expression()}; p.accept("=") {
			s.Value = p.value()
		}
	}
	if slices.ContainsFunc(s.targets, unassignable) {
		fail(s.Line, "invalid syntax: the left side cannot be assigned to")
	}
}

func unassignable(e *Expr) bool {
	if e.unpacks() {
		return slices.ContainsFunc(e.operands, unassignable)
	}
	return !e.is(kindName) && !e.is(kindAttribute) && !e.is(kindSubscript)
}

// unpacks reports whether e, as a target, stands for the targets in it.
func (e *Expr) unpacks() bool {
	return e.is(kindTuple) || e.is(kindStar) || e.is(kindDisplay) && e.text == "[]"
}

// imports keeps each imported name in others, as "name as alias".
func (p *parser) imports(s *Stmt) {
	if s.keyword = p.take(symbol); s.keyword == "from" {
		start := p.pos
		for p.at(".", "...") {
			p.pos++
		}
		if p.pos == start || !p.at("import") {
			p.dotted()
		}
		s.Name = p.textSince(start)
		if p.expect("import"); p.accept("*") {
			return
		}
	}
	bracketed := p.accept("(")
	for more := true; more && (!bracketed || !p.at(")")); more = p.accept(",") {
		name := p.node(kindName, p.dotted())
		alias := name
		if p.accept("as") {
			alias = p.node(kindName, p.take(word))
		}
		s.others = append(s.others, p.node(kindAs, "", name, alias))
	}
	if bracketed {
		p.expect(")")
	}
}

func (p *parser) dotted() string {
	start := p.pos
	for p.take(word); p.accept("."); {
		p.take(word)
	}
	return p.textSince(start)
}

func (p *parser) textSince(start int) string {
	var text []byte
	for _, t := range p.tokens[start:p.pos] {
		text = append(text, t.text...)
	}
	return string(text)
}
