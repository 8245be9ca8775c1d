package python

import "slices"

// Inspect visits the statement's own expressions, outermost first. It goes into those for which visit returns true.
func (s *Stmt) Inspect(visit func(*Expr) bool) {
	for _, e := range slices.Concat(s.expressionGroups()...) {
		e.Inspect(visit)
	}
}

// Inspect is Stmt.Inspect for one expression.
func (e *Expr) Inspect(visit func(*Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	for _, operand := range e.operands {
		operand.Inspect(visit)
	}
}

// Name returns b for b, a.b and a.b[c], and "" for any other form.
func (e *Expr) Name() string {
	if e.is(kindSubscript) {
		return e.operands[0].Name()
	}
	if e.is(kindName) || e.is(kindAttribute) {
		return e.text
	}
	return ""
}

// Member returns b for a.b, and "" for any other form.
func (e *Expr) Member() string {
	if e.is(kindAttribute) {
		return e.text
	}
	return ""
}

// Call is Function(Arguments), less the arguments that are passed by name.
type Call struct {
	Function *Expr
	// Object is a for a.b(…), or nil.
	Object    *Expr
	Arguments []*Expr
}

// Call takes a call apart. For any other form it returns the zero Call.
func (e *Expr) Call() Call {
	if !e.is(kindCall) {
		return Call{}
	}
	call := Call{Function: e.operands[0]}
	if call.Function.is(kindAttribute) {
		call.Object = call.Function.operands[0]
	}
	call.Arguments = slices.DeleteFunc(slices.Clone(e.operands[1:]), func(argument *Expr) bool { return argument.is(kindKeyword) })
	return call
}

// Field is name=value in a call or among parameters, or "name": value in a dictionary.
type Field struct {
	Name  string
	Value *Expr
}

// Fields returns those of a call or a dictionary, in order, or the one of a parameter that has a default.
func (e *Expr) Fields() []Field {
	if e.is(kindParameter) && e.operands[1] != nil {
		return []Field{{Name: e.text, Value: e.operands[1]}}
	}
	if !e.is(kindCall) && !e.is(kindDisplay) {
		return nil
	}
	var fields []Field
	for _, part := range e.operands {
		if part.is(kindKeyword) {
			fields = append(fields, Field{Name: part.text, Value: part.operands[0]})
		}
		if part.is(kindPair) && part.operands[0].is(kindString) {
			fields = append(fields, Field{Name: part.operands[0].text, Value: part.operands[1]})
		}
	}
	return fields
}

// Field returns the value of the first field that has one of the names, or nil.
func (e *Expr) Field(names ...string) *Expr {
	for _, f := range e.Fields() {
		if slices.Contains(names, f.Name) {
			return f.Value
		}
	}
	return nil
}

// Items returns the members of a list, tuple or set that is written out, or the values of such a dictionary.
func (e *Expr) Items() []*Expr {
	isCollection := e.is(kindTuple) || e.is(kindDisplay)
	if !isCollection || slices.ContainsFunc(e.operands, func(part *Expr) bool { return part.is(kindFor) }) {
		return nil
	}
	items := slices.Clone(e.operands)
	for i, item := range items {
		if item.is(kindPair) {
			items[i] = item.operands[1]
		}
	}
	return items
}

// Parts returns what a value is put together from or chosen among: a and b for a + b, a or b and a if c else b, and a for *a and await a.
func (e *Expr) Parts() []*Expr {
	switch {
	case e.is(kindIf):
		return []*Expr{e.operands[0], e.operands[2]}
	case e.isSum(), e.is(kindBoolean), e.is(kindStar), e.is(kindPrefix):
		return e.operands
	}
	return nil
}

// Opening returns the literal text that a string, an f-string or a sum starts with.
func (e *Expr) Opening() string {
	for e.isSum() || e.is(kindTemplate) && len(e.operands) > 0 {
		e = e.operands[0]
	}
	if e.is(kindString) {
		return e.text
	}
	return ""
}
