// Package python reads Python source without running it.
//
// Parse builds a syntax tree for the language up to version 3.14. On that tree,
// expressions print as Python's ast.unparse prints them, statements have
// fingerprints that ignore layout and comments, and a Tracer collects the
// literal text that can reach an expression.
package python

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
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
	// Body is the top-level statements, and All those at any depth, in source order.
	Body, All []*Stmt

	index *index
}

// Parse reads UTF-8 source. Its only error is a *SyntaxError.
func Parse(path string, source []byte) (m *Module, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *SyntaxError:
			cause.Path, m, err = path, nil, cause
		default:
			panic(cause)
		}
	}()
	if len(source) > maxSource {
		fail(1, "larger than the limit of 32 MiB")
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(source))
	checkEncoding(text)
	p := parser{tokens: tokenize(text), module: &Module{Path: path}}
	p.module.Body = p.statements(endOfFile, 0)
	return p.module, nil
}

var (
	codingLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[ \t\f]*(?:#.*)?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)`)
	})
	asciiFamily = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((us)?ascii|latin|iso8859|isolatin|(cp|windows)125)`)
	})
)

// checkEncoding refuses a file that Python would decode to other text than ours.
func checkEncoding(text string) {
	ascii := true
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD") {
			fail(1+strings.Count(text[:i], "\n"), "not UTF-8 text; save the file as UTF-8")
		}
		ascii = ascii && r < utf8.RuneSelf
	}
	if match := codingLine().FindStringSubmatch(text); match != nil {
		name := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(match[1]))
		if !strings.HasPrefix(name, "utf8") && (!ascii || !asciiFamily().MatchString(name)) {
			fail(strings.Count(match[0], "\n")+1, "declares the encoding %s; save the file as UTF-8 and remove that comment", match[1])
		}
	}
}
