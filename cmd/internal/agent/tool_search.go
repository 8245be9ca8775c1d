package agent

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/doorman/doorman/cmd/internal/agent/python"
)

// definition is the source of one tool: a def or a class, an expression such as Tool(name="a", func=f), or both.
type definition struct {
	name string
	// stmt is the def or the class, or else the statement that holds value.
	stmt  *python.Stmt
	value *python.Expr
	// wrapped is the def that value makes a tool of, or nil.
	wrapped *python.Stmt
}

// toolSearch gathers the tools of a repository, each once.
type toolSearch struct {
	tracer     *python.Tracer
	decorators []string
	found      []definition
	seen       map[definition]bool
	visited    map[toolVisit]bool
}

// toolVisit is an expression, and whether it is a member of a list of tools.
type toolVisit struct {
	value  *python.Expr
	listed bool
}

func (w *Workspace) findTools(modules []*python.Module) []definition {
	search := toolSearch{
		tracer:     python.NewTracer(w.module, io.Discard, nil),
		decorators: []string{w.profile.Tools.DecoratorName, defaultDecorator, "function_tool", "tool_plain", "kernel_function", "beta_tool"},
		seen:       map[definition]bool{},
		visited:    map[toolVisit]bool{},
	}
	for _, m := range modules {
		for _, s := range m.All {
			search.statement(s)
		}
		for _, name := range m.Names() {
			if !saysTools(name) {
				continue
			}
			for _, b := range m.Bindings(name) {
				search.follow(b.Stmt, b.Value, false)
			}
		}
	}
	return withoutMentions(search.found)
}

// withoutMentions drops a tool that seemed to come from a library if the repository
// defines one of that name, as happens when an import depends on PYTHONPATH.
func withoutMentions(all []definition) []definition {
	defined := map[string]bool{}
	for _, d := range all {
		if d.value == nil {
			defined[d.name] = true
		}
	}
	return slices.DeleteFunc(all, func(d definition) bool {
		onlyNames := d.value.Name() != "" || d.value.Call().Function.Name() == d.name
		return onlyNames && defined[d.name]
	})
}

func saysTools(name string) bool {
	lower := strings.ToLower(name)
	return lower == "tools" || strings.HasSuffix(lower, "_tools") || strings.HasSuffix(lower, "tool_list") || lower == "tools_list"
}

func (t *toolSearch) add(d definition) {
	if !t.seen[d] {
		t.seen[d] = true
		t.found = append(t.found, d)
	}
}

func (t *toolSearch) isDecorator(s *python.Stmt, name string) bool {
	return name != "" && (slices.Contains(t.decorators, name) || slices.Contains(t.decorators, s.Unaliased(name)))
}

func isToolClass(s *python.Stmt, name string) bool {
	original := s.Unaliased(name)
	return isClassName(original) && strings.HasSuffix(original, "Tool")
}

// isClassName tells Search(), which makes something, from get_tools(), which only fetches it.
func isClassName(name string) bool {
	initial, _ := utf8.DecodeRuneInString(strings.TrimLeft(name, "_"))
	return unicode.IsUpper(initial)
}

func (t *toolSearch) statement(s *python.Stmt) {
	decorated := slices.ContainsFunc(s.Decorators(), func(name string) bool { return t.isDecorator(s, name) })
	derived := slices.ContainsFunc(s.Bases(), func(name string) bool { return isToolClass(s, name) })
	if decorated || derived {
		t.add(definition{name: s.Name, stmt: s})
	}
	s.Inspect(func(e *python.Expr) bool {
		t.expression(s, e)
		return true
	})
}

// expression looks at what makes a tool or takes a list of them, wherever it stands.
func (t *toolSearch) expression(s *python.Stmt, e *python.Expr) {
	for _, f := range e.Fields() {
		if saysTools(f.Name) {
			t.follow(s, f.Value, false)
		}
	}
	call := e.Call()
	called := call.Function.Name()
	takesTools := []string{"bind_tools", "ToolNode", "create_agent", "create_react_agent", "FunctionToolset"}
	isSchema := call.Function == nil && e.Field("name").Opening() != "" && e.Field("description") != nil &&
		e.Field("parameters", "input_schema", "inputSchema") != nil
	// In mcp.tool()(f) the decorator is called first.
	wraps := t.isDecorator(s, cmp.Or(called, call.Function.Call().Function.Name())) || called == "add_tool" || called == "register_tool"
	switch {
	case slices.Contains(takesTools, called):
		for _, argument := range call.Arguments {
			t.follow(s, argument, false)
		}
	case isSchema, called == "as_tool", isToolClass(s, called):
		t.made(s, e)
	case isToolClass(s, call.Object.Name()) && strings.HasPrefix(called, "from_"):
		t.made(s, e)
	case wraps && t.wrapped(s, e) != nil:
		t.made(s, e)
	}
}

// follow goes from a list of tools to its members. A value counts as a tool only once it is listed.
func (t *toolSearch) follow(s *python.Stmt, e *python.Expr, listed bool) {
	visit := toolVisit{value: e, listed: listed}
	if e == nil || t.visited[visit] {
		return
	}
	t.visited[visit] = true
	for _, part := range e.Parts() {
		t.follow(s, part, listed)
	}
	switch {
	case e.Name() != "":
		t.followName(s, e, listed)
	case e.Call().Function != nil:
		t.followCall(s, e, listed)
	case listed && e.Field("name", "type", "function") != nil:
		t.made(s, cmp.Or(e.Field("function"), e))
	default:
		for _, item := range e.Items() {
			t.follow(s, item, true)
		}
	}
}

func (t *toolSearch) followName(s *python.Stmt, e *python.Expr, listed bool) {
	for _, b := range t.tracer.Origins(s, e) {
		switch {
		case b.Value != nil:
			t.follow(b.Stmt, b.Value, listed)
		case listed && b.IsImport():
			t.add(definition{name: s.Unaliased(e.Name()), stmt: s, value: e})
		case listed:
			t.add(definition{name: b.Stmt.Name, stmt: b.Stmt})
		}
	}
}

func (t *toolSearch) followCall(s *python.Stmt, e *python.Expr, listed bool) {
	call := e.Call()
	called := call.Function.Name()
	factory := t.defined(s, call.Function)
	switch {
	case factory != nil && factory.IsFunction():
		for _, result := range factory.Returns() {
			t.follow(result, result.Value, listed)
		}
	case slices.Contains([]string{"list", "tuple", "partial"}, called):
		t.follow(s, first(call.Arguments), listed)
	case listed && isClassName(called):
		t.made(s, e)
	}
}

// made adds the tool that a call or a dictionary makes.
func (t *toolSearch) made(s *python.Stmt, e *python.Expr) {
	call := e.Call()
	d := definition{name: e.Field("name", "tool_name", "name_override").Opening(), stmt: s, value: e, wrapped: t.wrapped(s, e)}
	if d.name == "" && d.wrapped != nil {
		d.name = d.wrapped.Name
	}
	if class := t.defined(s, call.Function); d.name == "" && class != nil {
		t.add(definition{name: class.Name, stmt: class})
		return
	}
	d.name = cmp.Or(d.name, call.Function.Name(), e.Field("type").Opening())
	if d.name != "" {
		t.add(d)
	}
}

// wrapped returns the def that a call makes a tool of, or nil.
func (t *toolSearch) wrapped(s *python.Stmt, e *python.Expr) *python.Stmt {
	function := e.Field("func", "fn", "function", "coroutine", "async_fn", "on_invoke_tool")
	return t.defined(s, cmp.Or(function, first(e.Call().Arguments)))
}

// defined returns the repository's def or class that an expression names, or nil.
func (t *toolSearch) defined(s *python.Stmt, e *python.Expr) *python.Stmt {
	for _, b := range slices.Backward(t.tracer.Origins(s, e)) {
		if b.Value == nil && !b.IsImport() {
			return b.Stmt
		}
	}
	return nil
}
