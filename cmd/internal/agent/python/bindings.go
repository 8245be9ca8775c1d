package python

import (
	"maps"
	"slices"
	"strings"
)

// Binding is a place that gives a variable a value, or adds to it.
type Binding struct {
	Stmt *Stmt
	// Value is nil for an import or a def.
	Value *Expr
	// Plain is set for NAME = value and NAME op= value, with that one target.
	Plain bool

	// imported is the name that an import takes.
	imported string
	// adds is set when the variable must exist already, as for NAME.append(value).
	adds bool
}

// variable is a name in the def that owns it, or in the module when that is nil.
// The attributes of every object in a module share one space, as ".name".
type variable struct {
	owner *Stmt
	name  string
}

// index finds a module's bindings.
type index struct {
	byName     map[string][]*Binding
	byVariable map[variable][]*Binding
	// local is false for a name that a def declares global or nonlocal.
	local map[variable]bool
	// stars are the statements "from m import *".
	stars []*Stmt
}

// Bindings returns, in source order, what sets a variable of that name in any
// scope, an attribute of that name, or a keyword argument or parameter of that
// name to literal text. One that only passes the variable on is left out.
func (m *Module) Bindings(name string) []*Binding {
	return slices.DeleteFunc(slices.Clone(m.indexed().byName[name]), func(b *Binding) bool {
		value := b.Value
		return (value.is(kindName) || value.is(kindAttribute) && value.operands[0].isSelf()) && value.text == name
	})
}

// Names returns every name that has Bindings, sorted.
func (m *Module) Names() []string { return slices.Sorted(maps.Keys(m.indexed().byName)) }

func (m *Module) indexed() *index {
	if m.index != nil {
		return m.index
	}
	x := &index{byName: map[string][]*Binding{}, byVariable: map[variable][]*Binding{}, local: map[variable]bool{}}
	type use struct {
		variable
		*Binding
	}
	var uses []use
	for _, s := range m.All {
		x.declare(s)
		s.bindings(func(scope *Stmt, name string, b *Binding) {
			bare := strings.TrimLeft(name, ".=")
			x.byName[bare] = append(x.byName[bare], b)
			if scope != nil && scope.keyword == "class" {
				uses = append(uses, use{variable{nil, "." + bare}, b})
			}
			v := variable{scope, name}
			if _, declared := x.local[v]; !declared && !b.adds && name == bare {
				x.local[v] = true
			}
			uses = append(uses, use{v, b})
		})
	}
	for _, u := range uses {
		v := x.resolve(u.owner, u.name)
		x.byVariable[v] = append(x.byVariable[v], u.Binding)
	}
	m.index = x
	return x
}

func (x *index) declare(s *Stmt) {
	if s.keyword == "from" && s.others == nil {
		x.stars = append(x.stars, s)
	}
	for _, p := range s.parameters {
		x.local[variable{s, strings.TrimLeft(p.text, "*")}] = true
	}
	if s.keyword == "global" || s.keyword == "nonlocal" {
		for e := range s.others[0].walk {
			x.local[variable{s.scope, e.text}] = false
		}
	}
}

// resolve finds the variable that a name means in a scope.
func (x *index) resolve(scope *Stmt, name string) variable {
	for s := scope; s != nil; s = s.scope {
		// A method does not see the names of its class.
		if x.local[variable{s, name}] && (s == scope || s.keyword == "def") {
			return variable{s, name}
		}
	}
	return variable{nil, name}
}

// bindings reports what s binds: an attribute as ".name", a keyword argument as "=name".
func (s *Stmt) bindings(report func(scope *Stmt, name string, b *Binding)) {
	assign := func(target *Expr, b Binding) {
		b.Stmt = s
		assigned(target, false, func(name string, adds bool) {
			b := b
			b.adds = b.adds || adds
			report(s.scope, name, &b)
		})
	}
	switch {
	case s.keyword == "def" || s.keyword == "class":
		report(s.scope, s.Name, &Binding{Stmt: s})
	case s.keyword == "import" || s.keyword == "from":
		for _, item := range s.others {
			assign(item.operands[1], Binding{imported: item.operands[0].text})
		}
		return
	case s.Value != nil:
		for _, target := range s.targets {
			assign(target, Binding{Value: s.Value, Plain: strings.HasSuffix(s.keyword, "=") && len(s.targets) == 1 && target.is(kindName)})
		}
	}
	for e := range s.expressions() {
		switch {
		case e.is(kindWalrus):
			assign(e.operands[0], Binding{Value: e.operands[1]})
		case e.is(kindAs):
			assign(e.operands[1], Binding{Value: e.operands[0]})
		case e.is(kindCall) && e.operands[0].is(kindAttribute) && addsToObject(e.operands[0].text):
			assign(e.operands[0].operands[0], Binding{Value: &Expr{kind: kindTuple, operands: e.operands[1:]}, adds: true})
		case e.is(kindKeyword) && e.operands[0].holdsText():
			report(nil, "="+e.text, &Binding{Stmt: s, Value: e.operands[0]})
		case e.is(kindParameter) && e.operands[1].holdsText():
			report(s, e.text, &Binding{Stmt: s, Value: e.operands[1]})
		}
	}
}

// assigned reports the names in a target, and whether only a part of each is set.
func assigned(target *Expr, part bool, report func(name string, part bool)) {
	switch {
	case target.is(kindName):
		report(target.text, part)
	case target.is(kindAttribute):
		report("."+target.text, part)
	case target.is(kindSubscript):
		assigned(target.operands[0], true, report)
	case target.unpacks():
		for _, item := range target.operands {
			assigned(item, part, report)
		}
	}
}

func addsToObject(method string) bool {
	return slices.Contains([]string{"append", "appendleft", "extend", "insert", "add", "update", "setdefault", "write", "writelines"}, method)
}

func (e *Expr) holdsText() bool {
	return !e.visit(func(inner *Expr) bool { return !inner.is(kindString) })
}

func (e *Expr) isSelf() bool { return e.is(kindName) && (e.text == "self" || e.text == "cls") }
