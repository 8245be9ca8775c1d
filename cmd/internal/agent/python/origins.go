package python

import "strings"

// reference is a name as one scope of a module sees it. The module is nil if it is outside the repository.
type reference struct {
	module *Module
	scope  *Stmt
	name   string
}

// Origins returns the bindings that a name or an attribute in s can stand for. It goes through the
// imports of modules that it can load, and returns any other import itself.
func (t *Tracer) Origins(s *Stmt, e *Expr) []*Binding {
	var pending []reference
	switch {
	case e.is(kindName):
		pending = []reference{{module: s.module, scope: s.scope, name: e.text}}
	case e.is(kindAttribute):
		pending = t.attributeReferences(s, e)
	}
	var origins []*Binding
	seen := map[reference]bool{}
	for len(pending) > 0 {
		r := pending[0]
		pending = pending[1:]
		if r.module == nil || seen[r] {
			continue
		}
		seen[r] = true
		names := r.module.indexed()
		v := names.resolve(r.scope, r.name)
		for _, b := range names.byVariable[v] {
			if home := t.importedFrom(b); home != nil {
				pending = append(pending, reference{module: home, name: b.imported})
			} else {
				origins = append(origins, b)
			}
		}
		if v.owner == nil {
			for _, star := range names.starImports {
				pending = append(pending, reference{module: t.module(star, star.Name), name: r.name})
			}
		}
	}
	return origins
}

func (t *Tracer) importedFrom(b *Binding) *Module {
	if b.Stmt.keyword != "from" {
		return nil
	}
	return t.module(b.Stmt, b.Stmt.Name)
}

// attributeReferences returns what self.name, Class.name or module.name can mean.
func (t *Tracer) attributeReferences(s *Stmt, e *Expr) []reference {
	object, name := e.operands[0], e.text
	if !object.is(kindName) {
		return nil
	}
	own := []reference{{module: s.module, name: attributeMark + name}}
	if object.isSelf() {
		return own
	}
	names := s.module.indexed()
	bindings := names.byVariable[names.resolve(s.scope, object.text)]
	if len(bindings) == 0 {
		return nil
	}
	origin := bindings[0]
	switch origin.Stmt.keyword {
	case "import":
		return []reference{{module: t.module(origin.Stmt, origin.imported), name: name}}
	case "from":
		// After "from a import b", b is either the module a.b or a class in the module a.
		submodule := strings.TrimSuffix(origin.Stmt.Name, ".") + "." + origin.imported
		return []reference{
			{module: t.module(origin.Stmt, submodule), name: name},
			{module: t.module(origin.Stmt, origin.Stmt.Name), name: attributeMark + name},
		}
	}
	return own
}

// Unaliased returns b for c if the statement's module has "from a import b as c", and otherwise the name itself.
func (s *Stmt) Unaliased(name string) string {
	names := s.module.indexed()
	for _, b := range names.byVariable[names.resolve(s.scope, name)] {
		if b.Stmt.keyword == "from" {
			return b.imported
		}
	}
	return name
}
