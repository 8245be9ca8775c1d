package python

import "slices"

// statements reads a block up to and including its end.
func (p *parser) statements(end tokenKind) []*Stmt {
	var body []*Stmt
	for p.peek().kind != end {
		switch {
		case p.at("@", "def", "class") || p.at("async") && p.second().is("def"):
			body = append(body, p.definition())
		case p.at("if", "while", "for", "try", "with", "async"):
			body = append(body, p.compound()...)
		case p.atMatch():
			body = append(body, p.match())
		default:
			body = append(body, p.simpleLine()...)
		}
	}
	p.pos++
	return body
}

// suite reads a colon and the block after it.
func (p *parser) suite() []*Stmt {
	p.enter()
	defer p.leave()
	p.expect(":")
	if p.peek().kind != newline {
		return p.simpleLine()
	}
	p.indented()
	return p.statements(dedent)
}

// indented reads the line break and the indentation that open a block.
func (p *parser) indented() {
	p.take(newline)
	if p.peek().kind != indent {
		fail(p.peek().line, "invalid syntax: expected an indented block")
	}
	p.pos++
}

// definition reads a def or a class, with its decorators.
func (p *parser) definition() *Stmt {
	s := p.begin()
	for p.accept("@") {
		s.decorators = append(s.decorators, p.named())
		p.take(newline)
	}
	s.Line = p.peek().line
	s.async = p.accept("async")
	if !p.at("def", "class") {
		p.unexpected()
	}
	s.keyword = p.take(symbol)
	s.Name = p.take(word)
	s.others = p.typeParameters()
	if s.keyword == "def" {
		p.expect("(")
		s.parameters = p.parameters(")")
		p.expect(")")
		if p.accept("->") {
			s.others = append(s.others, p.expression())
		}
	} else if p.accept("(") {
		s.others = append(s.others, p.arguments()...)
	}
	p.scope = s
	s.body = p.suite()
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
func (p *parser) compound() []*Stmt {
	first := p.clause()
	clauses := []*Stmt{first}
	for {
		last := clauses[len(clauses)-1].keyword
		takesElif := last == "if" || last == "elif"
		takesExcept := last == "try" || last == "except" || last == "except*"
		takesElse := !slices.Contains([]string{"with", "try", "else", "finally"}, last)
		takesFinally := first.keyword == "try" && last != "finally"
		switch {
		case takesElif && p.at("elif"), takesExcept && p.at("except"), takesElse && p.at("else"), takesFinally && p.at("finally"):
			clauses = append(clauses, p.clause())
		case last == "try":
			fail(p.peek().line, "invalid syntax: try needs except or finally")
		default:
			return clauses
		}
	}
}

func (p *parser) clause() *Stmt {
	s := p.begin()
	s.async = p.accept("async")
	if s.async && !p.at("for", "with") {
		p.unexpected()
	}
	s.keyword = p.take(symbol)
	switch s.keyword {
	case "if", "elif", "while":
		s.others = []*Expr{p.named()}
	case "for":
		s.targets = []*Expr{p.loopTarget()}
		s.Value = p.sequence(p.item)
	case "with":
		s.others = []*Expr{p.sequenceWithAs(p.item)}
	case "except":
		if p.accept("*") {
			s.keyword += "*"
		}
		if !p.at(":") {
			s.others = []*Expr{p.sequenceWithAs(p.item)}
		}
	}
	s.body = p.suite()
	return s
}

// sequenceWithAs is sequence for items that may end in "as target".
func (p *parser) sequenceWithAs(item func() *Expr) *Expr {
	p.allowAs = true
	e := p.sequence(item)
	p.allowAs = false
	return e
}

// atMatch tells a match statement from a use of the name match: only the statement's line ends in a colon.
func (p *parser) atMatch() bool {
	if !p.atWord("match") {
		return false
	}
	rest := p.tokens[p.pos:]
	endOfLine := slices.IndexFunc(rest, func(t token) bool { return t.kind == newline })
	return rest[endOfLine-1].is(":")
}

func (p *parser) match() *Stmt {
	s := p.begin()
	s.keyword = p.take(word)
	s.others = []*Expr{p.sequence(p.item)}
	p.expect(":")
	p.indented()
	for p.peek().kind != dedent {
		s.body = append(s.body, p.caseClause())
	}
	p.take(dedent)
	return s
}

// caseClause reads the pattern as an expression, whose grammar covers that of patterns.
func (p *parser) caseClause() *Stmt {
	s := p.begin()
	s.keyword = p.take(word)
	if s.keyword != "case" {
		fail(s.Line, "invalid syntax: expected case")
	}
	pattern := func() *Expr { return p.optionalAs(p.starred(p.bitwise)) }
	s.others = []*Expr{p.sequenceWithAs(pattern)}
	if p.accept("if") {
		s.others = append(s.others, p.named())
	}
	s.body = p.suite()
	return s
}
