package python

import "strings"

// primary reads an atom with its calls, attributes and subscripts.
func (p *parser) primary() *Expr {
	for e := p.atom(); ; {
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
	case !p.accept("{"):
		p.unexpected()
	}
	return p.display("{}", p.entry)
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
		operands := []*Expr{p.loopTarget(), p.operation(precOr)}
		for p.accept("if") {
			operands = append(operands, p.operation(precOr))
		}
		clauses = append(clauses, p.node(kindFor, keyword, operands...))
	}
	return clauses
}

// display reads a list, set or dictionary after its opening bracket.
func (p *parser) display(brackets string, item func() *Expr) *Expr {
	var items []*Expr
	for more := true; more && !p.at(brackets[1:]); more = p.accept(",") {
		if items = append(items, item()); len(items) == 1 && p.at("for", "async") {
			items = append(items, p.loops()...)
			break
		}
	}
	p.expect(brackets[1:])
	return p.node(kindDisplay, brackets, items...)
}

func (p *parser) entry() *Expr {
	if p.accept("**") {
		return p.node(kindStar, "**", p.bitwise())
	}
	key := p.item()
	if p.accept(":") {
		return p.node(kindPair, "", key, p.bound(p.expression()))
	}
	return key
}

// arguments reads a call after its opening bracket. As in Python's tree, the positional ones come first.
func (p *parser) arguments() []*Expr {
	var positional, keywords []*Expr
	for more := true; more && !p.at(")"); more = p.accept(",") {
		switch {
		case p.accept("**"):
			keywords = append(keywords, p.node(kindKeyword, "", p.expression()))
		case p.peek().kind == word && p.second().is("="):
			name := p.take(word)
			p.pos++
			keywords = append(keywords, p.node(kindKeyword, name, p.bound(p.expression())))
		default:
			positional = append(positional, p.generator(p.item()))
		}
	}
	p.expect(")")
	return append(positional, keywords...)
}

// index reads a subscript after its opening bracket.
func (p *parser) index() *Expr {
	items := []*Expr{p.slice()}
	tuple := p.at(",") || items[0].is(kindStar)
	for p.accept(",") && !p.at("]") {
		items = append(items, p.slice())
	}
	if p.expect("]"); tuple {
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
	var all parts
	prefix, prefixed := "", p.peek().prefixed
	for {
		switch p.peek().kind {
		case quoted:
			p.literalPart(&all)
		case templateStart:
			prefix = p.template(&all)
		default:
			if prefix != "" {
				return p.node(kindTemplate, prefix, all.finish()...)
			}
			return &Expr{kind: kindString, text: all.text.String(), prefixed: prefixed, inexact: all.inexact}
		}
	}
}

// parts are the strings and fields of a template, with the literal text since the last field.
type parts struct {
	done    []*Expr
	text    strings.Builder
	inexact bool
}

func (a *parts) finish() []*Expr {
	if a.text.Len() > 0 {
		a.done = append(a.done, &Expr{kind: kindString, text: a.text.String()})
		a.text.Reset()
	}
	return a.done
}

func (p *parser) literalPart(all *parts) {
	all.inexact = all.inexact || p.peek().inexact
	all.text.WriteString(p.take(quoted))
}

func (p *parser) template(all *parts) (prefix string) {
	prefix = p.take(templateStart)
	for p.literalPart(all); p.peek().kind == fieldStart; p.literalPart(all) {
		all.text.WriteString(p.take(fieldStart))
		all.done = append(all.finish(), p.field())
	}
	p.take(templateEnd)
	return prefix
}

func (p *parser) field() *Expr {
	value := p.value()
	converted := p.take(conversion)
	var format *Expr
	if p.peek().kind == templateStart {
		var spec parts
		prefix := p.template(&spec)
		format = p.node(kindTemplate, prefix, spec.finish()...)
	}
	p.take(fieldEnd)
	return p.node(kindField, converted, value, format)
}
