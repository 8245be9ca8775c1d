package python

// precedence orders operators from the loosest to the tightest.
type precedence int

const (
	precWalrus precedence = iota
	precTuple
	precYield
	precTest
	precOr
	precAnd
	precNot
	precCompare
	precBitOr
	precBitXor
	precBitAnd
	precShift
	precSum
	precProduct
	precSign
	precPower
	precAwait
	precAtom
)

// infix returns a binary operator's precedence, and the lowest for any other text.
func infix(operator string) precedence {
	switch operator {
	case "or":
		return precOr
	case "and":
		return precAnd
	case "<", ">", "<=", ">=", "==", "!=", "in", "is", "not":
		return precCompare
	case "|":
		return precBitOr
	case "^":
		return precBitXor
	case "&":
		return precBitAnd
	case "<<", ">>":
		return precShift
	case "+", "-":
		return precSum
	case "*", "/", "//", "%", "@":
		return precProduct
	case "**":
		return precPower
	}
	return precWalrus
}

func (p *parser) node(k kind, text string, operands ...*Expr) *Expr {
	e := &Expr{kind: k, text: text, operands: operands}
	for _, operand := range operands {
		if operand != nil {
			e.height = max(e.height, operand.height+1)
		}
	}
	if e.height > maxHeight {
		fail(p.peek().line, "an expression chains more than the limit of %d operations", maxHeight)
	}
	return e
}

func (p *parser) atExpression() bool {
	switch p.peek().kind {
	case word, number, quoted, quotedBytes, templateStart:
		return true
	}
	return p.at("(", "[", "{", "-", "+", "~", "*", "...", "not", "lambda", "await", "None", "True", "False")
}

// value reads what can stand on either side of =.
func (p *parser) value() *Expr {
	if !p.accept("yield") {
		return p.sequence(p.item)
	}
	if p.accept("from") {
		return p.node(kindPrefix, "yield from", p.expression())
	}
	return p.node(kindPrefix, "yield", p.optional(p.value))
}

func (p *parser) optional(read func() *Expr) *Expr {
	if !p.atExpression() {
		return nil
	}
	return read()
}

// sequence reads one item, or a tuple of them without brackets.
func (p *parser) sequence(item func() *Expr) *Expr {
	first := item()
	if !p.at(",") {
		return first
	}
	items := []*Expr{first}
	for p.accept(",") && p.atExpression() {
		items = append(items, item())
	}
	return p.node(kindTuple, "", items...)
}

func (p *parser) item() *Expr { return p.starred(p.named) }

func (p *parser) starred(read func() *Expr) *Expr {
	if p.accept("*") {
		return p.node(kindStar, "*", read())
	}
	return read()
}

// loopTarget reads up to and including the "in" of a loop.
func (p *parser) loopTarget() *Expr {
	target := p.sequence(func() *Expr { return p.starred(p.bitwise) })
	p.expect("in")
	return target
}

func (p *parser) named() *Expr {
	e := p.expression()
	if e.is(kindName) && p.accept(":=") {
		return p.node(kindWalrus, "", e, p.expression())
	}
	return p.bound(e)
}

func (p *parser) bound(e *Expr) *Expr {
	if p.binding && p.accept("as") {
		return p.node(kindAs, "", e, p.bitwise())
	}
	return e
}

func (p *parser) expression() *Expr {
	p.enter()
	defer p.leave()
	if p.accept("lambda") {
		parameters := p.parameters(":")
		p.expect(":")
		return p.node(kindLambda, "", append([]*Expr{p.expression()}, parameters...)...)
	}
	e := p.operation(precOr)
	if !p.accept("if") {
		return e
	}
	condition := p.operation(precOr)
	p.expect("else")
	return p.node(kindIf, "", e, condition, p.expression())
}

func (p *parser) bitwise() *Expr { return p.operation(precBitOr) }

func (p *parser) infix() precedence {
	if p.peek().kind != symbol {
		return precWalrus
	}
	return infix(p.peek().text)
}

// operation reads operators that bind at least as tightly as floor.
func (p *parser) operation(floor precedence) *Expr {
	p.enter()
	defer p.leave()
	var e *Expr
	switch {
	case floor <= precNot && p.accept("not"):
		e = p.node(kindUnary, "not", p.operation(precNot))
	case p.at("-", "+", "~"):
		e = p.node(kindUnary, p.take(symbol), p.operation(precSign))
	case p.accept("await"):
		e = p.node(kindPrefix, "await", p.primary())
	default:
		e = p.primary()
	}
	for level := p.infix(); level >= floor; level = p.infix() {
		operator, operands := p.peek().text, []*Expr{e}
		switch level {
		case precOr, precAnd:
			for p.accept(operator) {
				operands = append(operands, p.operation(level+1))
			}
			e = p.node(kindBoolean, operator, operands...)
		case precCompare:
			for p.infix() == precCompare {
				operands = append(operands, p.node(kindRelation, p.relation(), p.bitwise()))
			}
			e = p.node(kindCompare, "", operands...)
		case precPower:
			e = p.node(kindBinary, p.take(symbol), e, p.operation(precSign))
		default:
			e = p.node(kindBinary, p.take(symbol), e, p.operation(level+1))
		}
	}
	return e
}

func (p *parser) relation() string {
	switch operator := p.take(symbol); {
	case operator == "not":
		p.expect("in")
		return "not in"
	case operator == "is" && p.accept("not"):
		return "is not"
	default:
		return operator
	}
}

// parameters reads those of a def, a lambda or a generic type, up to end.
func (p *parser) parameters(end string) []*Expr {
	var all []*Expr
	for more := true; more && !p.at(end); more = p.accept(",") {
		var name string
		if p.at("/", "*", "**") {
			name = p.take(symbol)
		}
		if name != "/" && (name != "*" || p.peek().kind == word) {
			name += p.take(word)
		}
		var annotation, fallback *Expr
		if end != ":" && p.accept(":") {
			annotation = p.starred(p.expression)
		}
		if p.accept("=") {
			fallback = p.starred(p.expression)
		}
		all = append(all, p.node(kindParameter, name, annotation, fallback))
	}
	return all
}
