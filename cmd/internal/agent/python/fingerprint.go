package python

import (
	"fmt"
	"io"
)

// Fingerprint writes a form of the statement, with its body, that changes with
// its meaning but not with layout, comments or the choice of quotes.
// Sign-offs hold digests of this form, so any change to it voids them.
func (s *Stmt) Fingerprint(w io.Writer) {
	fmt.Fprintf(w, "{%s %t %s", s.keyword, s.async, s.Name)
	for _, group := range s.expressionGroups() {
		for _, e := range group {
			e.Fingerprint(w)
		}
		fmt.Fprint(w, ";")
	}
	body := s.body
	if doc := s.Docstring(); doc != "" {
		fmt.Fprintf(w, "%d:%s", len(doc), doc)
		body = body[1:]
	}
	for _, inner := range body {
		inner.Fingerprint(w)
	}
	fmt.Fprint(w, "}")
}

// Fingerprint is Stmt.Fingerprint for an expression.
func (e *Expr) Fingerprint(w io.Writer) {
	if e == nil {
		fmt.Fprint(w, "()")
		return
	}
	fmt.Fprintf(w, "(%s %d:%s", e.kind, len(e.text), e.text)
	for _, operand := range e.operands {
		operand.Fingerprint(w)
	}
	fmt.Fprint(w, ")")
}
