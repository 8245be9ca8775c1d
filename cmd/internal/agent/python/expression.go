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

// item reads one member of a tuple, a list or a call's arguments.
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

// named reads an expression, or name := expression.
func (p *parser) named() *Expr {
	e := p.expression()
	if e.is(kindName) && p.accept(":=") {
		return p.node(kindWalrus, "", e, p.expression())
	}
	return p.optionalAs(e)
}

// optionalAs reads the "as target" after e, where there may be one.
func (p *parser) optionalAs(e *Expr) *Expr {
	if p.allowAs && p.accept("as") {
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
		body := p.expression()
		return p.node(kindLambda, "", append([]*Expr{body}, parameters...)...)
	}
	e := p.operation(precOr)
	if !p.accept("if") {
		return e
	}
	condition := p.operation(precOr)
	p.expect("else")
	return p.node(kindIf, "", e, condition, p.expression())
}

// bitwise stops before a comparison, and so before the "in" of a loop.
func (p *parser) bitwise() *Expr { return p.operation(precBitOr) }

// infix is the precedence of the next token as a binary operator.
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
	e := p.unary(floor)
	for p.infix() >= floor {
		e = p.binary(e)
	}
	return e
}

// unary reads a primary, or a prefix operator with its operand.
func (p *parser) unary(floor precedence) *Expr {
	switch {
	case floor <= precNot && p.accept("not"):
		return p.node(kindUnary, "not", p.operation(precNot))
	case p.at("-", "+", "~"):
		operator := p.take(symbol)
		return p.node(kindUnary, operator, p.operation(precSign))
	case p.accept("await"):
		return p.node(kindPrefix, "await", p.primary())
	}
	return p.primary()
}

// binary reads the operator after left, and its right side. As in Python's tree, a or b or c is one node, and so is a < b < c.
func (p *parser) binary(left *Expr) *Expr {
	operator := p.peek().text
	level := p.infix()
	switch level {
	case precOr, precAnd:
		operands := []*Expr{left}
		for p.accept(operator) {
			operands = append(operands, p.operation(level+1))
		}
		return p.node(kindBoolean, operator, operands...)
	case precCompare:
		operands := []*Expr{left}
		for p.infix() == precCompare {
			relation := p.relation()
			operands = append(operands, p.node(kindRelation, relation, p.bitwise()))
		}
		return p.node(kindCompare, "", operands...)
	case precPower:
		// It groups from the right, and its right side may have a sign: a ** -b ** c.
		p.take(symbol)
		return p.node(kindBinary, operator, left, p.operation(precSign))
	}
	p.take(symbol)
	return p.node(kindBinary, operator, left, p.operation(level+1))
}

// relation reads a comparison's operator, which may be two words.
func (p *parser) relation() string {
	operator := p.take(symbol)
	if operator == "not" {
		p.expect("in")
		return "not in"
	}
	if operator == "is" && p.accept("not") {
		return "is not"
	}
	return operator
}

// parameters reads those of a def, a lambda or a generic type, up to end.
func (p *parser) parameters(end string) []*Expr {
	// A lambda's parameters end in a colon, so they have no annotations.
	annotated := end != ":"
	var all []*Expr
	for !p.at(end) {
		all = append(all, p.parameter(annotated))
		if !p.accept(",") {
			break
		}
	}
	return all
}

func (p *parser) parameter(annotated bool) *Expr {
	var name string
	if p.at("/", "*", "**") {
		name = p.take(symbol)
	}
	onlySeparates := name == "/" || name == "*" && p.peek().kind != word
	if !onlySeparates {
		name += p.take(word)
	}
	var annotation, defaultValue *Expr
	if annotated && p.accept(":") {
		annotation = p.starred(p.expression)
	}
	if p.accept("=") {
		defaultValue = p.starred(p.expression)
	}
	return p.node(kindParameter, name, annotation, defaultValue)
}
