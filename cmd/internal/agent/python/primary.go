package python

import "strings"

// primary reads an atom with its calls, attributes and subscripts.
func (p *parser) primary() *Expr {
	e := p.atom()
	for {
		switch {
		case p.accept("."):
			e = p.node(kindAttribute, p.take(word), e)
		case p.accept("("):
			e = p.node(kindCall, "", append([]*Expr{e}, p.arguments()...)...)
		case p.accept("["):
			e = p.node(kindSubscript, "", e, p.index())
		default:
			return e
		}
	}
}

func (p *parser) atom() *Expr {
	switch t := p.peek(); {
	case t.kind == word:
		return p.node(kindName, p.take(word))
	case t.kind == number, t.is("None", "True", "False", "..."):
		return p.node(kindConstant, p.take(t.kind))
	case t.kind == quotedBytes:
		start := p.pos
		for p.peek().kind == quotedBytes {
			p.pos++
		}
		return p.node(kindConstant, bytesRepr(p.textSince(start)))
	case t.kind == quoted, t.kind == templateStart:
		return p.strings()
	case p.accept("("):
		return p.parenthesised()
	case p.accept("["):
		return p.display("[]", p.item)
	case p.accept("{"):
		return p.display("{}", p.entry)
	}
	p.unexpected()
	return nil
}

func (p *parser) parenthesised() *Expr {
	e := p.node(kindTuple, "")
	if !p.at(")") {
		e = p.generator(p.value())
	}
	p.expect(")")
	return e
}

// generator returns item, or the generator expression that it starts.
func (p *parser) generator(item *Expr) *Expr {
	if clauses := p.loops(); clauses != nil {
		return p.node(kindDisplay, "()", append([]*Expr{item}, clauses...)...)
	}
	return item
}

// loops reads the clauses of a comprehension, if there are any.
func (p *parser) loops() []*Expr {
	var clauses []*Expr
	for p.at("for", "async") {
		keyword := "for"
		if p.accept("async") {
			keyword = "async for"
		}
		p.expect("for")
		target := p.loopTarget()
		iterable := p.operation(precOr)
		operands := []*Expr{target, iterable}
		for p.accept("if") {
			operands = append(operands, p.operation(precOr))
		}
		clauses = append(clauses, p.node(kindFor, keyword, operands...))
	}
	return clauses
}

// display reads a list, set or dictionary after its opening bracket. brackets is "[]" or "{}".
func (p *parser) display(brackets string, item func() *Expr) *Expr {
	closing := brackets[1:]
	var items []*Expr
	for !p.at(closing) {
		items = append(items, item())
		if len(items) == 1 && p.at("for", "async") {
			items = append(items, p.loops()...)
			break
		}
		if !p.accept(",") {
			break
		}
	}
	p.expect(closing)
	return p.node(kindDisplay, brackets, items...)
}

// entry reads one member of a set or a dictionary.
func (p *parser) entry() *Expr {
	if p.accept("**") {
		return p.node(kindStar, "**", p.bitwise())
	}
	key := p.item()
	if p.accept(":") {
		return p.node(kindPair, "", key, p.optionalAs(p.expression()))
	}
	return key
}

// arguments reads a call after its opening bracket. As in Python's tree, the positional ones come first.
func (p *parser) arguments() []*Expr {
	var positional, keywords []*Expr
	for !p.at(")") {
		switch {
		case p.accept("**"):
			keywords = append(keywords, p.node(kindKeyword, "", p.expression()))
		case p.peek().kind == word && p.second().is("="):
			name := p.take(word)
			p.expect("=")
			keywords = append(keywords, p.node(kindKeyword, name, p.optionalAs(p.expression())))
		default:
			positional = append(positional, p.generator(p.item()))
		}
		if !p.accept(",") {
			break
		}
	}
	p.expect(")")
	return append(positional, keywords...)
}

// index reads a subscript after its opening bracket.
func (p *parser) index() *Expr {
	items := []*Expr{p.slice()}
	isTuple := p.at(",") || items[0].is(kindStar)
	for p.accept(",") && !p.at("]") {
		items = append(items, p.slice())
	}
	p.expect("]")
	if isTuple {
		return p.node(kindTuple, "", items...)
	}
	return items[0]
}

func (p *parser) slice() *Expr {
	var lower, step *Expr
	if !p.at(":") {
		lower = p.item()
	}
	if !p.accept(":") {
		return lower
	}
	upper := p.optional(p.expression)
	if p.accept(":") {
		step = p.optional(p.expression)
	}
	return p.node(kindSlice, "", lower, upper, step)
}

// strings merges adjacent literals. One f-string among them makes the whole a template.
func (p *parser) strings() *Expr {
	var all templateParts
	var templatePrefix string
	uPrefix := p.peek().uPrefix
	for p.peek().kind == quoted || p.peek().kind == templateStart {
		if p.peek().kind == quoted {
			p.literalPart(&all)
		} else {
			templatePrefix = p.template(&all)
		}
	}
	if templatePrefix != "" {
		all.endText()
		return p.node(kindTemplate, templatePrefix, all.done...)
	}
	return &Expr{kind: kindString, text: all.text.String(), uPrefix: uPrefix, inexact: all.inexact}
}

// templateParts collects the strings and fields of a template.
type templateParts struct {
	done []*Expr
	// text is the literal text since the last field.
	text    strings.Builder
	inexact bool
}

// endText makes a part of the text so far, if there is any.
func (t *templateParts) endText() {
	if t.text.Len() > 0 {
		t.done = append(t.done, &Expr{kind: kindString, text: t.text.String()})
		t.text.Reset()
	}
}

func (p *parser) literalPart(all *templateParts) {
	all.inexact = all.inexact || p.peek().inexact
	all.text.WriteString(p.take(quoted))
}

func (p *parser) template(all *templateParts) (prefix string) {
	prefix = p.take(templateStart)
	p.literalPart(all)
	for p.peek().kind == fieldStart {
		echoed := p.take(fieldStart)
		all.text.WriteString(echoed)
		all.endText()
		all.done = append(all.done, p.field())
		p.literalPart(all)
	}
	p.take(templateEnd)
	return prefix
}

func (p *parser) field() *Expr {
	value := p.value()
	converted := p.take(conversion)
	var format *Expr
	if p.peek().kind == templateStart {
		var spec templateParts
		prefix := p.template(&spec)
		spec.endText()
		format = p.node(kindTemplate, prefix, spec.done...)
	}
	p.take(fieldEnd)
	return p.node(kindField, converted, value, format)
}
