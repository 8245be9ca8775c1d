package python

import (
	"strings"
)

// kind is a form of expression. The names are part of every fingerprint, so
// changing one voids the sign-offs that users have recorded.
type kind string

// Each comment gives that form's Expr.text and, after the semicolon, its operands in order. An absent operand is nil.
const (
	kindName      kind = "name"      // identifier
	kindConstant  kind = "constant"  // a number, bytes, None, True, False or ..., as Python prints it
	kindString    kind = "string"    // decoded value
	kindTemplate  kind = "template"  // f or t; strings and fields
	kindField     kind = "field"     // conversion; value, format template
	kindUnary     kind = "unary"     // operator; operand
	kindBinary    kind = "binary"    // operator; left, right
	kindBoolean   kind = "boolean"   // and or or; operands
	kindCompare   kind = "compare"   // ; left, relations
	kindRelation  kind = "relation"  // operator; right
	kindIf        kind = "if"        // ; value, condition, alternative
	kindLambda    kind = "lambda"    // ; body, parameters
	kindParameter kind = "parameter" // name with its stars, or / or *; annotation, default
	kindWalrus    kind = "walrus"    // ; target, value
	kindAs        kind = "as"        // ; value, target
	kindPrefix    kind = "prefix"    // await, yield or yield from; value
	kindStar      kind = "star"      // * or **; value
	kindAttribute kind = "attribute" // name; object
	kindCall      kind = "call"      // ; function, arguments
	kindKeyword   kind = "keyword"   // name; value
	kindSubscript kind = "subscript" // ; object, index
	kindSlice     kind = "slice"     // ; lower, upper, step
	kindTuple     kind = "tuple"     // ; items
	kindDisplay   kind = "display"   // its two brackets; items, or one item and its for clauses
	kindPair      kind = "pair"      // ; key, value
	kindFor       kind = "for"       // for or async for; target, iterable, conditions
)

// Expr is an expression. Its kind says what text and operands hold.
type Expr struct {
	kind     kind
	text     string
	operands []*Expr
	// height is the longest path to a leaf, which maxHeight limits.
	height int32
	// uPrefix is set for a string written u"…".
	uPrefix bool
	// inexact is set for a string with a \N{…} whose name we do not know, and so kept as written.
	inexact bool
}

// walk yields e and everything in it, outermost first.
func (e *Expr) walk(yield func(*Expr) bool) { e.visit(yield) }

// visit is walk that reports whether it got to the end without yield stopping it.
func (e *Expr) visit(yield func(*Expr) bool) bool {
	if e == nil {
		return true
	}
	if !yield(e) {
		return false
	}
	for _, operand := range e.operands {
		if !operand.visit(yield) {
			return false
		}
	}
	return true
}

// contains reports whether e, or anything in it, is of that kind.
func (e *Expr) contains(k kind) bool {
	for inner := range e.walk {
		if inner.is(k) {
			return true
		}
	}
	return false
}

func (e *Expr) is(k kind) bool { return e != nil && e.kind == k }

func (e *Expr) isSum() bool { return e.is(kindBinary) && e.text == "+" }

func (e *Expr) isSelf() bool { return e.is(kindName) && (e.text == "self" || e.text == "cls") }

// calledName returns f for the call f(…).
func (e *Expr) calledName() (name string, ok bool) {
	if !e.is(kindCall) || !e.operands[0].is(kindName) {
		return "", false
	}
	return e.operands[0].text, true
}

// methodCall is object.method(arguments).
type methodCall struct {
	object    *Expr
	method    string
	arguments []*Expr
}

func (e *Expr) methodCall() (methodCall, bool) {
	if !e.is(kindCall) || !e.operands[0].is(kindAttribute) {
		return methodCall{}, false
	}
	attribute := e.operands[0]
	return methodCall{object: attribute.operands[0], method: attribute.text, arguments: e.operands[1:]}, true
}

// Fold returns the value of an expression that is made only of plain string
// literals, +, and calls such as f(…) for which resultOf, if not nil, gives the text.
func (e *Expr) Fold(resultOf func(function string) (string, bool)) (string, bool) {
	var value strings.Builder
	if !e.foldInto(&value, resultOf) {
		return "", false
	}
	return value.String(), true
}

func (e *Expr) foldInto(value *strings.Builder, resultOf func(function string) (string, bool)) bool {
	if e.is(kindString) {
		value.WriteString(e.text)
		return !e.inexact
	}
	if e.isSum() {
		return e.operands[0].foldInto(value, resultOf) && e.operands[1].foldInto(value, resultOf)
	}
	function, isCall := e.calledName()
	if !isCall || resultOf == nil {
		return false
	}
	text, known := resultOf(function)
	value.WriteString(text)
	return known
}
