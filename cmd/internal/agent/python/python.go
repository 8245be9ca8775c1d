// Package python reads Python source without running it.
//
// Parse builds a syntax tree for the language up to version 3.14. On that tree,
// expressions print as Python's ast.unparse prints them, statements have
// fingerprints that ignore layout and comments, and a Tracer collects the
// literal text that can reach an expression.
//
// The lexer turns a whole file into tokens, and the parser descends over them.
// Both report a fault with fail, a panic that Parse turns into its error. The
// tree has two types of node, Stmt and Expr; the list of kinds in expr.go says
// what each form of expression holds.
package python

import (
	"fmt"
	"strings"
)

// Limits on a source file. Python itself gives up before the last two.
const (
	maxSource  = 32 << 20
	maxNesting = 1_000  // of the parser's recursion
	maxHeight  = 20_000 // of a tree, which a chain of operators makes tall
)

// SyntaxError is source that Python would refuse, or that passes a limit.
type SyntaxError struct {
	Path    string
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message) }

// fail unwinds the lexer or the parser to Parse.
func fail(line int, format string, args ...any) {
	panic(&SyntaxError{Line: line, Message: fmt.Sprintf(format, args...)})
}

// Module is one parsed file.
type Module struct {
	Path string
	// Body is the top-level statements.
	Body []*Stmt
	// All is the statements at any depth, in source order.
	All []*Stmt

	index *index
}

// Parse reads UTF-8 source. Its only error is a *SyntaxError.
func Parse(path string, source []byte) (m *Module, err error) {
	defer func() {
		cause := recover()
		if syntaxErr, ok := cause.(*SyntaxError); ok {
			syntaxErr.Path = path
			m, err = nil, syntaxErr
		} else if cause != nil {
			panic(cause)
		}
	}()
	if len(source) > maxSource {
		fail(1, "larger than the limit of 32 MiB")
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(source))
	checkEncoding(text)
	p := parser{tokens: tokenize(text), module: &Module{Path: path}}
	p.module.Body = p.statements(endOfFile)
	return p.module, nil
}
