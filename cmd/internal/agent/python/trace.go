package python

import (
	"fmt"
	"io"
	"path"
	"strings"
)

// Tracer collects the literal text that can reach a value, through variables,
// the results of functions and imports. It follows each binding once.
type Tracer struct {
	load         func(path string) (*Module, error)
	fingerprints io.Writer
	followed     map[*Binding]bool
	expanded     map[moduleVariable]bool
	text         strings.Builder
	depth        int
	err          error
}

type moduleVariable struct {
	module *Module
	variable
}

// NewTracer returns a tracer that never reaches the bindings in skip through
// their names. load returns the module at a slash-separated path, or nil when
// there is none. Every binding that is followed writes to fingerprints.
func NewTracer(load func(path string) (*Module, error), fingerprints io.Writer, skip []*Binding) *Tracer {
	t := &Tracer{load: load, fingerprints: fingerprints, followed: map[*Binding]bool{}, expanded: map[moduleVariable]bool{}}
	for _, b := range skip {
		t.followed[b] = true
	}
	return t
}

// Text returns the literal text that b can give its variable. What is only
// known at run time is left out, and alternatives get a line each.
func (t *Tracer) Text(b *Binding) (string, error) {
	t.text.Reset()
	t.binding(b)
	return t.text.String(), t.err
}

// Results is Text for what a def returns. It is empty for one that was already followed.
func (t *Tracer) Results(def *Stmt) (string, error) { return t.Text(&Binding{Stmt: def}) }

func (t *Tracer) function(def *Stmt) {
	if v := (moduleVariable{def.module, variable{owner: def}}); !t.expanded[v] {
		t.expanded[v] = true
		t.each(def.results())
	}
}

func (t *Tracer) binding(b *Binding) {
	s := b.Stmt
	fmt.Fprintf(t.fingerprints, "{%s %s %s", s.keyword, s.Name, b.imported)
	b.Value.fingerprint(t.fingerprints)
	switch {
	case b.Value != nil:
		t.expression(s, b.Value)
	case s.keyword == "from":
		t.variable(t.module(s, s.Name), nil, b.imported)
	case s.keyword == "def":
		t.function(s)
	}
	fmt.Fprint(t.fingerprints, "}")
}

// results returns what a def returns or yields.
func (s *Stmt) results() []*Binding {
	var all []*Binding
	for _, inner := range s.body {
		if inner.keyword == "return" || inner.Value.is(kindPrefix) && inner.Value.text != "await" {
			all = append(all, &Binding{Stmt: inner, Value: inner.Value})
		}
		all = append(all, inner.results()...)
	}
	return all
}

func (t *Tracer) each(bindings []*Binding) {
	start := t.text.Len()
	for _, b := range bindings {
		if t.followed[b] {
			continue
		}
		if t.followed[b] = true; t.text.Len() > start && b.Stmt.keyword != "+=" {
			t.text.WriteString("\n")
		}
		t.binding(b)
	}
}

func (t *Tracer) variable(m *Module, scope *Stmt, name string) {
	if m == nil {
		return
	}
	v := moduleVariable{m, m.indexed().resolve(scope, name)}
	if t.expanded[v] {
		return
	}
	t.expanded[v] = true
	if t.each(m.index.byVariable[v.variable]); v.owner == nil {
		for _, star := range m.index.stars {
			t.variable(t.module(star, star.Name), nil, name)
		}
	}
}

// module finds what an import names: beside the importing file, or in a folder above it.
func (t *Tracer) module(from *Stmt, dotted string) *Module {
	name := strings.TrimLeft(dotted, ".")
	dots := len(dotted) - len(name)
	dir := path.Dir(from.module.Path)
	for range dots - 1 {
		dir = path.Dir(dir)
	}
	for ; ; dir = path.Dir(dir) {
		base := path.Join(dir, strings.ReplaceAll(name, ".", "/"))
		for _, file := range []string{path.Join(base, "__init__.py"), base + ".py"} {
			m, err := t.load(file)
			if err != nil {
				t.err = err
			}
			if m != nil {
				return m
			}
		}
		if dots > 0 || dir == path.Dir(dir) {
			return nil
		}
	}
}

func (t *Tracer) expression(s *Stmt, e *Expr) {
	if e == nil || t.err != nil {
		return
	}
	t.depth++
	defer func() { t.depth-- }()
	if t.depth > 2*maxHeight || t.text.Len() > maxSource {
		t.err = &SyntaxError{s.module.Path, s.Line, fmt.Sprintf("a value passes the limit of 32 MiB or of %d steps", 2*maxHeight)}
		return
	}
	switch operands := e.operands; {
	case e.is(kindString):
		t.text.WriteString(e.text)
	case e.is(kindName):
		t.variable(s.module, s.scope, e.text)
	case e.is(kindAttribute):
		t.attribute(s, e)
	case e.is(kindTemplate), e.is(kindBinary) && e.text == "+":
		t.joined(s, "", operands...)
	case e.is(kindField), e.is(kindSubscript):
		t.expression(s, operands[0])
	case e.is(kindIf):
		t.joined(s, "\n", operands[0], operands[2])
	case e.is(kindCall) && len(operands) == 2 && operands[0].is(kindAttribute) && operands[0].text == "join" && operands[0].operands[0].is(kindString):
		items := operands[1:]
		if items[0].is(kindDisplay) || items[0].is(kindTuple) {
			items = items[0].operands
		}
		t.joined(s, operands[0].operands[0].text, items...)
	default:
		t.joined(s, "\n", operands...)
	}
}

// joined puts the separator between the items that have text.
func (t *Tracer) joined(s *Stmt, separator string, items ...*Expr) {
	start := t.text.Len()
	for _, item := range items {
		if t.text.Len() > start && t.err == nil {
			t.text.WriteString(separator)
			start = t.text.Len()
		}
		t.expression(s, item)
	}
}

// attribute follows self.name, Class.name and module.name.
func (t *Tracer) attribute(s *Stmt, e *Expr) {
	object := e.operands[0]
	if t.expression(s, object); !object.is(kindName) {
		return
	}
	m := s.module
	if object.isSelf() {
		t.variable(m, nil, "."+e.text)
	}
	bindings := m.indexed().byVariable[m.index.resolve(s.scope, object.text)]
	if len(bindings) == 0 {
		return
	}
	switch b := bindings[0]; b.Stmt.keyword {
	case "import":
		t.variable(t.module(b.Stmt, b.imported), nil, e.text)
	case "from":
		// The name is a module of that package, or a class of that module.
		t.variable(t.module(b.Stmt, strings.TrimSuffix(b.Stmt.Name, ".")+"."+b.imported), nil, e.text)
		t.variable(t.module(b.Stmt, b.Stmt.Name), nil, "."+e.text)
	default:
		t.variable(m, nil, "."+e.text)
	}
}
