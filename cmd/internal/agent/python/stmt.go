package python

import (
	"fmt"
	"iter"
)

// Stmt is a statement, or a clause such as else, which follows its if as a sibling.
type Stmt struct {
	// Line is where it starts, after any decorators.
	Line int
	// Name is what a def or class defines, or the module of a from-import.
	Name string
	// Value is what is assigned, returned, iterated over or evaluated, or nil.
	Value *Expr

	// keyword is the first word, or an assignment's operator (: if annotated), or "" for an expression.
	keyword    string
	async      bool
	decorators []*Expr
	parameters []*Expr
	targets    []*Expr
	// others is every further expression, such as a condition or an annotation.
	others []*Expr
	body   []*Stmt

	// scope is the def or class that holds it, or nil.
	scope  *Stmt
	module *Module
}

// Position is the statement's file and line.
func (s *Stmt) Position() string { return fmt.Sprintf("%s:%d", s.module.Path, s.Line) }

// File is the path of the statement's module.
func (s *Stmt) File() string { return s.module.Path }

// Owner is the variable that the statement assigns, else the def or class that it is or is in, else "".
func (s *Stmt) Owner() string {
	if s.IsFunction() || s.IsClass() {
		return s.Name
	}
	if len(s.targets) > 0 && s.targets[0].Name() != "" {
		return s.targets[0].Name()
	}
	if s.scope != nil {
		return s.scope.Name
	}
	return ""
}

// Qualify puts the defs and classes that the statement is in before a name, as in Class.name.
func (s *Stmt) Qualify(name string) string {
	for outer := s.scope; outer != nil; outer = outer.scope {
		name = outer.Name + "." + name
	}
	return name
}

// IsDocstring reports whether the statement is a string on its own.
func (s *Stmt) IsDocstring() bool { return s.keyword == "" && s.Value.is(kindString) }

// expressionGroups returns the statement's own expressions, without its body's. The order is part of every fingerprint.
func (s *Stmt) expressionGroups() [][]*Expr {
	return [][]*Expr{s.decorators, s.parameters, s.targets, {s.Value}, s.others}
}

// expressions yields the statement's own expressions and everything in them.
func (s *Stmt) expressions() iter.Seq[*Expr] {
	return func(yield func(*Expr) bool) {
		for _, group := range s.expressionGroups() {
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
			if called, ok := e.calledName(); ok && called == name {
				return true
			}
		}
	}
	return false
}
