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

// IsImport reports whether the variable comes from another module.
func (b *Binding) IsImport() bool { return b.imported != "" }

// variable is a name in the def or class that owns it, or in the module when owner is nil.
type variable struct {
	owner *Stmt
	name  string
}

// These go before a name that is no plain variable, to keep it apart from one.
const (
	// attributeMark makes x.rules ".rules", whatever x is: all objects of a module share their attributes.
	attributeMark = "."
	// keywordMark makes the argument in f(rules="…") "=rules".
	keywordMark = "="
)

// index finds a module's bindings.
type index struct {
	// byName ignores scopes and marks.
	byName     map[string][]*Binding
	byVariable map[variable][]*Binding
	// local is false for a name that a def declares global or nonlocal.
	local map[variable]bool
	// starImports are the statements "from m import *".
	starImports []*Stmt
}

// Bindings returns, in source order, what sets a variable of that name in any
// scope, an attribute of that name, or a keyword argument or parameter of that
// name to literal text. One that only passes the value on, as self.rules = rules does, is left out.
func (m *Module) Bindings(name string) []*Binding {
	return slices.DeleteFunc(slices.Clone(m.indexed().byName[name]), func(b *Binding) bool {
		isOwnAttribute := b.Value.is(kindAttribute) && b.Value.operands[0].isSelf()
		return (b.Value.is(kindName) || isOwnAttribute) && b.Value.text == name
	})
}

// Names returns every name that has Bindings, sorted.
func (m *Module) Names() []string { return slices.Sorted(maps.Keys(m.indexed().byName)) }

func (m *Module) indexed() *index {
	if m.index == nil {
		m.index = newIndex(m.All)
	}
	return m.index
}

// newIndex takes two passes, since a name is local to a whole def even if only its last line assigns it.
func newIndex(statements []*Stmt) *index {
	x := &index{byName: map[string][]*Binding{}, byVariable: map[variable][]*Binding{}, local: map[variable]bool{}}
	type unresolved struct {
		scope   *Stmt
		name    string
		binding *Binding
	}
	var pending []unresolved
	for _, s := range statements {
		x.declare(s)
		s.bindings(func(scope *Stmt, name string, b *Binding) {
			unmarked := strings.TrimLeft(name, attributeMark+keywordMark)
			x.byName[unmarked] = append(x.byName[unmarked], b)
			if scope != nil && scope.keyword == "class" {
				// What a class body sets is an attribute too.
				pending = append(pending, unresolved{name: attributeMark + unmarked, binding: b})
			}
			v := variable{owner: scope, name: name}
			_, declared := x.local[v]
			if !declared && !b.adds && name == unmarked {
				x.local[v] = true
			}
			pending = append(pending, unresolved{scope: scope, name: name, binding: b})
		})
	}
	for _, u := range pending {
		v := x.resolve(u.scope, u.name)
		x.byVariable[v] = append(x.byVariable[v], u.binding)
	}
	return x
}

// declare records what s says about names without assigning them.
func (x *index) declare(s *Stmt) {
	if s.keyword == "from" && s.others == nil {
		x.starImports = append(x.starImports, s)
	}
	for _, p := range s.parameters {
		x.local[variable{owner: s, name: strings.TrimLeft(p.text, "*")}] = true
	}
	if s.keyword == "global" || s.keyword == "nonlocal" {
		for e := range s.others[0].walk {
			x.local[variable{owner: s.scope, name: e.text}] = false
		}
	}
}

// resolve finds the variable that a name means in a scope.
func (x *index) resolve(scope *Stmt, name string) variable {
	for s := scope; s != nil; s = s.scope {
		// A method does not see the names of its class.
		visible := s == scope || s.keyword == "def"
		v := variable{owner: s, name: name}
		if visible && x.local[v] {
			return v
		}
	}
	return variable{name: name}
}

// bindings reports what s binds, and in which scope. The name of an attribute or a keyword argument has its mark.
func (s *Stmt) bindings(report func(scope *Stmt, name string, b *Binding)) {
	assign := func(target *Expr, shared Binding) {
		assignedNames(target, false, func(name string, inPart bool) {
			b := shared
			b.Stmt = s
			b.adds = shared.adds || inPart
			report(s.scope, name, &b)
		})
	}
	switch {
	case s.keyword == "def" || s.keyword == "class":
		report(s.scope, s.Name, &Binding{Stmt: s})
	case s.keyword == "import" || s.keyword == "from":
		for _, item := range s.others {
			name, alias := item.operands[0], item.operands[1]
			assign(alias, Binding{imported: name.text})
		}
		return
	case s.Value != nil:
		for _, target := range s.targets {
			plain := strings.HasSuffix(s.keyword, "=") && len(s.targets) == 1 && target.is(kindName)
			assign(target, Binding{Value: s.Value, Plain: plain})
		}
	}
	for e := range s.expressions() {
		switch e.kind {
		case kindWalrus:
			target, value := e.operands[0], e.operands[1]
			assign(target, Binding{Value: value})
		case kindAs:
			value, target := e.operands[0], e.operands[1]
			assign(target, Binding{Value: value})
		case kindCall:
			if call, ok := e.methodCall(); ok && addsToObject(call.method) {
				assign(call.object, Binding{Value: &Expr{kind: kindTuple, operands: call.arguments}, adds: true})
			}
		case kindKeyword:
			if value := e.operands[0]; value.contains(kindString) {
				report(nil, keywordMark+e.text, &Binding{Stmt: s, Value: value})
			}
		case kindParameter:
			if defaultValue := e.operands[1]; defaultValue.contains(kindString) {
				report(s, e.text, &Binding{Stmt: s, Value: defaultValue})
			}
		}
	}
}

// assignedNames reports the names in a target, and whether each is set only in part, as by name[key] = value.
func assignedNames(target *Expr, inPart bool, report func(name string, inPart bool)) {
	switch {
	case target.is(kindName):
		report(target.text, inPart)
	case target.is(kindAttribute):
		report(attributeMark+target.text, inPart)
	case target.is(kindSubscript):
		assignedNames(target.operands[0], true, report)
	case target.unpacks():
		for _, item := range target.operands {
			assignedNames(item, inPart, report)
		}
	}
}

func addsToObject(method string) bool {
	return slices.Contains([]string{"append", "appendleft", "extend", "insert", "add", "update", "setdefault", "write", "writelines"}, method)
}
