package python

import (
	"strings"
)

// String returns the expression as Python's ast.unparse spells it, which is
// how tool baselines hold annotations and defaults.
func (e *Expr) String() string {
	var p printer
	p.print(e, precTest)
	return p.String()
}

type printer struct{ strings.Builder }

func (e *Expr) precedence() precedence {
	switch {
	case e.is(kindWalrus):
		return precWalrus
	case e.is(kindTuple) && len(e.operands) > 0:
		return precTuple
	case e.is(kindPrefix) && e.text == "await":
		return precAwait
	case e.is(kindPrefix):
		return precYield
	case e.is(kindIf), e.is(kindLambda):
		return precTest
	case e.is(kindUnary) && e.text == "not":
		return precNot
	case e.is(kindUnary):
		return precSign
	case e.is(kindCompare):
		return precCompare
	case e.is(kindBinary), e.is(kindBoolean):
		return infix(e.text)
	}
	return precAtom
}

// after prints a separator and e, or nothing when e is absent.
func (p *printer) after(separator string, e *Expr, floor precedence) {
	if e != nil {
		p.WriteString(separator)
		p.print(e, floor)
	}
}

func (p *printer) list(items []*Expr) {
	for i, item := range items {
		if i > 0 && !item.is(kindFor) {
			p.WriteString(", ")
		}
		p.print(item, precTest)
	}
}

// print brackets e if it binds less tightly than floor.
func (p *printer) print(e *Expr, floor precedence) {
	own := e.precedence()
	operands := e.operands
	if own < floor {
		p.WriteString("(")
		defer p.WriteString(")")
	}
	switch e.kind {
	case kindName, kindConstant:
		p.WriteString(e.text)
	case kindString:
		if e.uPrefix {
			p.WriteString("u")
		}
		p.WriteString(stringRepr(e.text))
	case kindTemplate:
		p.WriteString(e.text + templateRepr(e))
	case kindUnary:
		p.WriteString(e.text)
		if e.text == "not" {
			p.WriteString(" ")
		}
		p.print(operands[0], own)
	case kindBinary:
		// Operators group from the left, except **.
		left, right := own, own+1
		if own == precPower {
			left, right = right, left
		}
		p.print(operands[0], left)
		p.after(" "+e.text+" ", operands[1], right)
	case kindBoolean:
		// Python raises the floor with each operand.
		p.print(operands[0], own+1)
		for i, operand := range operands[1:] {
			p.after(" "+e.text+" ", operand, min(own+2+precedence(i), precAtom))
		}
	case kindCompare:
		p.print(operands[0], own+1)
		for _, relation := range operands[1:] {
			p.after(" "+relation.text+" ", relation.operands[0], own+1)
		}
	case kindIf:
		p.print(operands[0], own+1)
		p.after(" if ", operands[1], own+1)
		p.after(" else ", operands[2], own)
	case kindLambda:
		body, parameters := operands[0], operands[1:]
		p.WriteString("lambda")
		if len(parameters) > 0 {
			p.WriteString(" ")
		}
		p.list(parameters)
		p.after(": ", body, precTest)
	case kindParameter:
		p.WriteString(e.text)
		p.after("=", operands[1], precTest)
	case kindWalrus:
		p.print(operands[0], precAtom)
		p.after(" := ", operands[1], precAtom)
	case kindPrefix:
		p.WriteString(e.text)
		p.after(" ", operands[0], precAtom)
	case kindStar:
		p.after(e.text, operands[0], precBitOr)
	default:
		p.structure(e)
	}
}

// structure prints the forms that have brackets, and their parts.
func (p *printer) structure(e *Expr) {
	operands := e.operands
	switch e.kind {
	case kindAttribute:
		object := operands[0]
		p.print(object, precAtom)
		// Python writes 1 .real, since 1. would start a float.
		if object.isInteger() {
			p.WriteString(" ")
		}
		p.WriteString("." + e.text)
	case kindCall:
		p.print(operands[0], precAtom)
		p.WriteString("(")
		p.list(operands[1:])
		p.WriteString(")")
	case kindKeyword:
		if e.text == "" {
			p.after("**", operands[0], precTest)
		} else {
			p.after(e.text+"=", operands[0], precTest)
		}
	case kindSubscript:
		p.print(operands[0], precAtom)
		if operands[1].is(kindTuple) {
			p.after("[", operands[1], precTuple)
		} else {
			p.after("[", operands[1], precTest)
		}
		p.WriteString("]")
	case kindSlice:
		p.after("", operands[0], precTest)
		p.WriteString(":")
		p.after("", operands[1], precTest)
		p.after(":", operands[2], precTest)
	case kindTuple:
		p.list(operands)
		switch len(operands) {
		case 0:
			p.WriteString("()")
		case 1:
			p.WriteString(",")
		}
	case kindDisplay:
		p.WriteString(e.text[:1])
		p.list(operands)
		p.WriteString(e.text[1:])
	case kindPair:
		p.print(operands[0], precTest)
		p.after(": ", operands[1], precTest)
	case kindFor:
		p.after(" "+e.text+" ", operands[0], precTuple)
		p.after(" in ", operands[1], precOr)
		for _, condition := range operands[2:] {
			p.after(" if ", condition, precOr)
		}
	}
}

// isInteger counts True and False, as Python does.
func (e *Expr) isInteger() bool {
	return e.is(kindConstant) && (e.text == "True" || e.text == "False" || strings.TrimFunc(e.text, isDigit) == "")
}
