package python

// IsClass reports whether the statement defines a class.
func (s *Stmt) IsClass() bool { return s.keyword == "class" }

// Bases returns the names of a class's bases, as Expr.Name gives them.
func (s *Stmt) Bases() []string {
	if !s.IsClass() {
		return nil
	}
	var names []string
	for _, e := range s.others {
		names = append(names, e.Name())
	}
	return names
}

// Attributes returns what a class's body declares or assigns. To a model class those are the parameters.
func (s *Stmt) Attributes() []Parameter {
	var all []Parameter
	for _, inner := range s.body {
		if len(inner.targets) != 1 || !inner.targets[0].is(kindName) {
			continue
		}
		attribute := Parameter{Name: inner.targets[0].text, Default: inner.Value}
		if inner.keyword == ":" {
			attribute.Annotation = inner.others[0]
		}
		all = append(all, attribute)
	}
	return all
}
