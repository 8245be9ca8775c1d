package python

import "slices"

// simpleLine reads the statements of one logical line.
func (p *parser) simpleLine() []*Stmt {
	line := []*Stmt{p.simple()}
	for p.accept(";") && p.peek().kind != newline {
		line = append(line, p.simple())
	}
	p.take(newline)
	return line
}

func (p *parser) simple() *Stmt {
	s := p.begin()
	switch t := p.peek(); {
	case t.is("pass", "break", "continue"):
		s.keyword = p.take(symbol)
	case t.is("return"):
		s.keyword = p.take(symbol)
		if p.atExpression() {
			s.Value = p.sequence(p.item)
		}
	case t.is("del", "assert", "global", "nonlocal"):
		s.keyword = p.take(symbol)
		s.others = []*Expr{p.sequence(p.expression)}
	case t.is("raise"):
		s.keyword = p.take(symbol)
		if p.atExpression() {
			s.others = []*Expr{p.expression()}
			if p.accept("from") {
				s.others = append(s.others, p.expression())
			}
		}
	case t.is("import", "from"):
		p.imports(s)
	case p.atWord("type") && p.second().kind == word:
		s.keyword = p.take(word)
		s.Name = p.take(word)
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
	first := p.value()
	switch {
	case p.at("="):
		// In a = b = c, all but the last are targets.
		s.keyword = "="
		s.Value = first
		for p.accept("=") {
			s.targets = append(s.targets, s.Value)
			s.Value = p.value()
		}
	case p.at("+=", "-=", "*=", "/=", "//=", "%=", "@=", "&=", "|=", "^=", ">>=", "<<=", "**="):
		s.keyword = p.take(symbol)
		s.targets = []*Expr{first}
		s.Value = p.value()
	case p.at(":"):
		s.keyword = p.take(symbol)
		s.targets = []*Expr{first}
		s.others = []*Expr{p.expression()}
		if p.accept("=") {
			s.Value = p.value()
		}
	default:
		s.Value = first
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

// imports keeps each imported name in others, as "name as alias". For "from m import *" there are none.
func (p *parser) imports(s *Stmt) {
	s.keyword = p.take(symbol)
	if s.keyword == "from" {
		s.Name = p.moduleName()
		p.expect("import")
		if p.accept("*") {
			return
		}
	}
	bracketed := p.accept("(")
	for !bracketed || !p.at(")") {
		s.others = append(s.others, p.importedName())
		if !p.accept(",") {
			break
		}
	}
	if bracketed {
		p.expect(")")
	}
}

// moduleName reads what follows "from", such as a.b, ..a or only dots.
func (p *parser) moduleName() string {
	start := p.pos
	for p.at(".", "...") {
		p.pos++
	}
	onlyDots := p.pos > start && p.at("import")
	if !onlyDots {
		p.dottedName()
	}
	return p.textSince(start)
}

func (p *parser) importedName() *Expr {
	name := p.node(kindName, p.dottedName())
	alias := name
	if p.accept("as") {
		alias = p.node(kindName, p.take(word))
	}
	return p.node(kindAs, "", name, alias)
}

func (p *parser) dottedName() string {
	start := p.pos
	p.take(word)
	for p.accept(".") {
		p.take(word)
	}
	return p.textSince(start)
}
