package python

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// kind is a form of expression. The names are part of every fingerprint, so
// changing one voids the sign-offs that users have recorded.
type kind string

// Each form's comment gives its text and its operands. An absent operand is nil.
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

// Expr is an expression.
type Expr struct {
	kind     kind
	text     string
	operands []*Expr
	height   int32
	// prefixed is a string written u"…"; inexact is one with a \N{…} that is not in our tables.
	prefixed, inexact bool
}

// walk yields e and everything in it, outermost first.
func (e *Expr) walk(yield func(*Expr) bool) { e.visit(yield) }

func (e *Expr) visit(yield func(*Expr) bool) bool {
	return e == nil || yield(e) && !slices.ContainsFunc(e.operands, func(o *Expr) bool { return !o.visit(yield) })
}

func (e *Expr) is(k kind) bool { return e != nil && e.kind == k }

// Fold returns the value of an expression made only of plain string literals,
// +, and calls of bare names whose text call knows.
func (e *Expr) Fold(call func(name string) (string, bool)) (string, bool) {
	var b strings.Builder
	var fold func(*Expr) bool
	fold = func(e *Expr) (ok bool) {
		var text string
		switch {
		case e.is(kindString):
			text, ok = e.text, !e.inexact
		case e.is(kindBinary) && e.text == "+":
			return fold(e.operands[0]) && fold(e.operands[1])
		case e.is(kindCall) && e.operands[0].is(kindName) && call != nil:
			text, ok = call(e.operands[0].text)
		}
		b.WriteString(text)
		return ok
	}
	if !fold(e) {
		return "", false
	}
	return b.String(), true
}

// Stmt is a statement, or a clause such as else, which follows its if as a sibling.
type Stmt struct {
	// Line is where it starts, after any decorators.
	Line int
	// Name is what a def or class defines, or the module of a from-import.
	Name string
	// Value is what is assigned, returned, iterated over or evaluated, or nil.
	Value *Expr

	// keyword is the first word, or an assignment's operator (: if annotated), or "" for an expression.
	keyword string
	async   bool
	// others is every further expression, such as a condition or an annotation.
	targets, decorators, parameters, others []*Expr
	body                                    []*Stmt
	// scope is the def or class that holds it, and depth its depth in Python's own tree.
	scope  *Stmt
	depth  int
	module *Module
}

// Position is the statement's file and line.
func (s *Stmt) Position() string { return fmt.Sprintf("%s:%d", s.module.Path, s.Line) }

func (s *Stmt) expressions() iter.Seq[*Expr] {
	return func(yield func(*Expr) bool) {
		for _, group := range [][]*Expr{s.decorators, s.parameters, s.targets, {s.Value}, s.others} {
			for _, e := range group {
				if !e.visit(yield) {
					return
				}
			}
		}
	}
}

// Calls reports whether the module calls a bare name anywhere.
func (m *Module) Calls(name string) bool {
	for _, s := range m.All {
		for e := range s.expressions() {
			if e.is(kindCall) && e.operands[0].is(kindName) && e.operands[0].text == name {
				return true
			}
		}
	}
	return false
}

// Fingerprint writes a form of the statement, with its body, that changes with
// its meaning but not with layout, comments or the choice of quotes.
func (s *Stmt) Fingerprint(w io.Writer) {
	fmt.Fprintf(w, "{%s %t %s", s.keyword, s.async, s.Name)
	for _, group := range [][]*Expr{s.decorators, s.parameters, s.targets, {s.Value}, s.others} {
		for _, e := range group {
			e.fingerprint(w)
		}
		fmt.Fprint(w, ";")
	}
	body := s.body
	if doc := s.Docstring(); doc != "" {
		fmt.Fprintf(w, "%d:%s", len(doc), doc)
		body = body[1:]
	}
	for _, inner := range body {
		inner.Fingerprint(w)
	}
	fmt.Fprint(w, "}")
}

func (e *Expr) fingerprint(w io.Writer) {
	if e == nil {
		fmt.Fprint(w, "()")
		return
	}
	fmt.Fprintf(w, "(%s %d:%s", e.kind, len(e.text), e.text)
	for _, operand := range e.operands {
		operand.fingerprint(w)
	}
	fmt.Fprint(w, ")")
}

// Strip removes the white space around text, as Python's str.strip does.
func Strip(text string) string { return strings.TrimFunc(text, isSpace) }

func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1C <= r && r <= 0x1F }
