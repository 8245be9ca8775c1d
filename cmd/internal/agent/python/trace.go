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
	load           func(path string) (*Module, error)
	fingerprints   io.Writer
	skip, followed map[*Binding]bool
	// expanded holds the variables that were looked up. A def's results count as its variable without a name.
	expanded map[moduleVariable]bool
	text     strings.Builder
	depth    int
	err      error
}

// maxTraceDepth limits the recursion, which goes on from one expression into those of its variables.
const maxTraceDepth = 2 * maxHeight

type moduleVariable struct {
	module *Module
	variable
}

// NewTracer returns a tracer that never reaches the bindings in skip through
// their names. load returns the module at a slash-separated path, or nil when
// there is none. Every binding that is followed writes to fingerprints.
func NewTracer(load func(path string) (*Module, error), fingerprints io.Writer, skip map[*Binding]bool) *Tracer {
	return &Tracer{load: load, fingerprints: fingerprints, skip: skip, followed: map[*Binding]bool{}, expanded: map[moduleVariable]bool{}}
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
	results := moduleVariable{module: def.module, variable: variable{owner: def}}
	if t.expanded[results] {
		return
	}
	t.expanded[results] = true
	t.each(def.results())
}

func (t *Tracer) binding(b *Binding) {
	s := b.Stmt
	fmt.Fprintf(t.fingerprints, "{%s %s %s", s.keyword, s.Name, b.imported)
	b.Value.Fingerprint(t.fingerprints)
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
		yields := inner.Value.is(kindPrefix) && inner.Value.text != "await"
		if inner.keyword == "return" || yields {
			all = append(all, &Binding{Stmt: inner, Value: inner.Value})
		}
		all = append(all, inner.results()...)
	}
	return all
}

// each gives every binding a line of its own, except that += continues the line before.
func (t *Tracer) each(bindings []*Binding) {
	start := t.text.Len()
	for _, b := range bindings {
		if t.skip[b] || t.followed[b] {
			continue
		}
		t.followed[b] = true
		if t.text.Len() > start && b.Stmt.keyword != "+=" {
			t.text.WriteString("\n")
		}
		t.binding(b)
	}
}

func (t *Tracer) variable(m *Module, scope *Stmt, name string) {
	if m == nil {
		return
	}
	names := m.indexed()
	v := moduleVariable{module: m, variable: names.resolve(scope, name)}
	if t.expanded[v] {
		return
	}
	t.expanded[v] = true
	t.each(names.byVariable[v.variable])
	if v.owner == nil {
		for _, star := range names.starImports {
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
	for {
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
		// A relative import names its folder exactly.
		if dots > 0 || dir == path.Dir(dir) {
			return nil
		}
		dir = path.Dir(dir)
	}
}

func (t *Tracer) expression(s *Stmt, e *Expr) {
	if e == nil || t.err != nil {
		return
	}
	t.depth++
	defer func() { t.depth-- }()
	if t.depth > maxTraceDepth || t.text.Len() > maxSource {
		message := fmt.Sprintf("a value passes the limit of 32 MiB or of %d steps", maxTraceDepth)
		t.err = &SyntaxError{Path: s.module.Path, Line: s.Line, Message: message}
		return
	}
	if separator, items, ok := e.literalJoin(); ok {
		t.joined(s, separator, items...)
		return
	}
	switch {
	case e.is(kindString):
		t.text.WriteString(e.text)
	case e.is(kindName):
		t.variable(s.module, s.scope, e.text)
	case e.is(kindAttribute):
		t.attribute(s, e)
	case e.is(kindTemplate), e.isSum():
		t.joined(s, "", e.operands...)
	case e.is(kindField), e.is(kindSubscript):
		// Neither a format nor an index adds to the text.
		t.expression(s, e.operands[0])
	case e.is(kindIf):
		value, alternative := e.operands[0], e.operands[2]
		t.joined(s, "\n", value, alternative)
	default:
		t.joined(s, "\n", e.operands...)
	}
}

// literalJoin takes apart a call such as ", ".join([a, b]). An argument that is not written out is the only item.
func (e *Expr) literalJoin() (separator string, items []*Expr, ok bool) {
	call, ok := e.methodCall()
	if !ok || call.method != "join" || !call.object.is(kindString) || len(call.arguments) != 1 {
		return "", nil, false
	}
	argument := call.arguments[0]
	if argument.is(kindDisplay) || argument.is(kindTuple) {
		return call.object.text, argument.operands, true
	}
	return call.object.text, call.arguments, true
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
	t.expression(s, e.operands[0])
	for _, r := range t.attributeReferences(s, e) {
		t.variable(r.module, r.scope, r.name)
	}
}
