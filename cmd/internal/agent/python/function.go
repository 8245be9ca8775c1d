package python

import (
	"strings"
)

// IsFunction reports whether the statement is a def.
func (s *Stmt) IsFunction() bool { return s.keyword == "def" }

// InFunction reports whether the statement is in the body of a def.
func (s *Stmt) InFunction() bool { return s.scope != nil && s.scope.IsFunction() }

// Function returns the first top-level def of that name, or nil.
func (m *Module) Function(name string) *Stmt {
	for _, s := range m.Body {
		if s.keyword == "def" && s.Name == name {
			return s
		}
	}
	return nil
}

// Returns lists the statements under s that return a value, in nested functions too.
func (s *Stmt) Returns() []*Stmt {
	var found []*Stmt
	for _, inner := range s.body {
		if inner.keyword == "return" && inner.Value != nil {
			found = append(found, inner)
		}
		found = append(found, inner.Returns()...)
	}
	return found
}

// Decorators returns D for each of @D, @x.D, @D(…) and @x.D(…).
func (s *Stmt) Decorators() []string {
	var names []string
	for _, e := range s.decorators {
		if e.is(kindCall) {
			e = e.operands[0]
		}
		if e.is(kindName) || e.is(kindAttribute) {
			names = append(names, e.text)
		}
	}
	return names
}

// Parameter is a def's parameter. An absent annotation or default is nil.
type Parameter struct {
	Name                string
	Annotation, Default *Expr
}

// Parameters returns those that can be passed both by position and by name.
func (s *Stmt) Parameters() []Parameter {
	var ordinary []Parameter
	for _, p := range s.parameters {
		switch p.text[0] {
		case '/': // those before it are positional only
			ordinary = nil
		case '*': // those after it are keyword only
			return ordinary
		default:
			ordinary = append(ordinary, Parameter{Name: p.text, Annotation: p.operands[0], Default: p.operands[1]})
		}
	}
	return ordinary
}

// Docstring returns a def's or class's documentation, unindented and stripped.
func (s *Stmt) Docstring() string {
	if s.Name == "" || len(s.body) == 0 {
		return ""
	}
	first := s.body[0]
	if !first.IsDocstring() {
		return ""
	}
	lines := strings.Split(expandTabs(first.Value.text), "\n")
	// The first line follows the quotes, so it has no indentation to share.
	unindent(lines[1:])
	return Strip(strings.Join(lines, "\n"))
}
