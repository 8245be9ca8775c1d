package launch

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxScript is the longest shell script that is parsed, since the parser recurses without limit.
const MaxScript = 64 << 10

// Statement is one simple command of a shell script.
type Statement struct {
	// Words are unquoted, with NAME=value words first and expansions as written.
	Words []string
	Line  int
}

// Script is a shell script's simple commands: those inside a $(…) first, then the others in order.
type Script struct {
	Statements []Statement
	// Plain is set when they just run one after another.
	Plain bool
	// Piped is set when one of them may read or write what the client takes for the server's messages.
	Piped bool
}

// ParseScript parses a Bash script. On failure it gives the line at fault, if there is one.
func ParseScript(text string) (script Script, faultLine int, ok bool) {
	if len(text) > MaxScript {
		return Script{}, 0, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		fault, _ := errors.AsType[syntax.ParseError](err)
		return Script{}, int(fault.Pos.Line()), false
	}
	r := scriptReader{text: text, script: Script{Plain: true}}
	syntax.Walk(file, r.visit)
	r.script.Statements = append(r.substituted, r.script.Statements...)
	return r.script, 0, true
}

// A scriptReader builds a Script from the syntax tree of text.
type scriptReader struct {
	text   string
	script Script
	// substituted are the commands inside a $(…) or a <(…).
	substituted []Statement
}

func (r *scriptReader) visit(node syntax.Node) (descend bool) {
	if !r.isPlain(node) {
		r.script.Plain = false
	}
	switch node := node.(type) {
	case *syntax.CallExpr:
		r.script.Statements = append(r.script.Statements, r.statement(node, node.Assigns, node.Args))
	case *syntax.DeclClause: // export NAME=value
		r.script.Statements = append(r.script.Statements, r.statement(node, node.Args, nil))
	case *syntax.BinaryCmd:
		if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
			r.script.Piped = true
		}
	case *syntax.CmdSubst, *syntax.ProcSubst:
		syntax.Walk(node, r.visitSubstituted)
		return false
	}
	return true
}

func (r *scriptReader) visitSubstituted(node syntax.Node) (descend bool) {
	if call, ok := node.(*syntax.CallExpr); ok && len(r.substituted) < maxSteps {
		r.substituted = append(r.substituted, r.statement(call, call.Assigns, call.Args))
	}
	return true
}

// isPlain reports whether a node may be part of a script that only runs commands one after another.
func (r *scriptReader) isPlain(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.CallExpr, *syntax.DeclClause:
		return true
	case *syntax.BinaryCmd:
		return node.Op == syntax.AndStmt
	case *syntax.Redirect: // 2>&1 or 2>/dev/null
		return node.Op == syntax.DplOut || r.unquote(node.Word) == "/dev/null"
	case *syntax.Stmt:
		return !node.Background
	case *syntax.CmdSubst, *syntax.ProcSubst:
		return false
	case syntax.Command: // every other kind: a loop, a subshell, a function
		return false
	}
	return true
}

func (r *scriptReader) statement(node syntax.Node, assigns []*syntax.Assign, args []*syntax.Word) Statement {
	s := Statement{Line: int(node.Pos().Line())}
	for _, assign := range assigns {
		if assign.Value == nil {
			continue
		}
		value := r.unquote(assign.Value)
		switch {
		case assign.Name != nil:
			s.Words = append(s.Words, assign.Name.Value+"="+value)
		case strings.Contains(value, "="): // export "NAME=value"
			s.Words = append(s.Words, value)
		}
	}
	for _, arg := range args {
		s.Words = append(s.Words, r.unquote(arg))
	}
	return s
}

func (r *scriptReader) unquote(word *syntax.Word) string { return r.unquoteParts(word.Parts, false) }

func (r *scriptReader) unquoteParts(parts []syntax.WordPart, inDoubleQuotes bool) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.WriteString(unescape(part.Value, inDoubleQuotes))
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString(r.unquoteParts(part.Parts, true))
		default:
			b.WriteString(r.asWritten(part))
		}
	}
	return b.String()
}

func (r *scriptReader) asWritten(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(r.text))
	start := min(int(node.Pos().Offset()), end)
	return r.text[start:end]
}

// unescape drops the backslashes that escape a character. In double quotes only four can be escaped.
func unescape(literal string, inDoubleQuotes bool) string {
	escapable := func(c byte) bool { return !inDoubleQuotes || strings.IndexByte("$`\"\\", c) >= 0 }
	var b strings.Builder
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && i+1 < len(literal) && escapable(literal[i+1]) {
			i++
		}
		b.WriteByte(literal[i])
	}
	return b.String()
}
