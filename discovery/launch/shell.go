package launch

import (
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/doorman/doorman/internal/identity"
)

// MaxScript is the longest shell script that is parsed, since the parser recurses without limit.
const MaxScript = 64 << 10

// Statement is one simple command of a shell script.
type Statement struct {
	// Words are unquoted, with NAME=value words first and expansions as written.
	Words []string
	Line  int
}

// Script is a shell script's simple commands, in order.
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
	script.Plain = true
	var substituted []Statement
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr, *syntax.DeclClause:
			script.Statements = append(script.Statements, statement(text, node))
		case *syntax.CmdSubst, *syntax.ProcSubst:
			script.Plain = false
			syntax.Walk(node, func(inner syntax.Node) bool {
				if call, ok := inner.(*syntax.CallExpr); ok && len(substituted) < maxSteps {
					substituted = append(substituted, statement(text, call))
				}
				return true
			})
			return false
		case *syntax.BinaryCmd:
			script.Plain = script.Plain && node.Op == syntax.AndStmt
			script.Piped = script.Piped || node.Op == syntax.Pipe || node.Op == syntax.PipeAll
		case *syntax.Redirect:
			target := unquote(text, node.Word.Parts, false)
			script.Plain = script.Plain && (node.Op == syntax.DplOut || target == "/dev/null")
		case *syntax.Stmt:
			script.Plain = script.Plain && !node.Background
		case syntax.Command:
			script.Plain = false
		}
		return true
	})
	script.Statements = append(substituted, script.Statements...)
	return script, 0, true
}

func statement(text string, node syntax.Node) Statement {
	s := Statement{Line: int(node.Pos().Line())}
	var assigns []*syntax.Assign
	var args []*syntax.Word
	switch node := node.(type) {
	case *syntax.CallExpr:
		assigns, args = node.Assigns, node.Args
	case *syntax.DeclClause:
		assigns = node.Args
	}
	for _, a := range assigns {
		if a.Name != nil && a.Value != nil {
			s.Words = append(s.Words, a.Name.Value+"="+unquote(text, a.Value.Parts, false))
		} else if a.Value != nil && strings.Contains(unquote(text, a.Value.Parts, false), "=") {
			s.Words = append(s.Words, unquote(text, a.Value.Parts, false))
		}
	}
	for _, arg := range args {
		s.Words = append(s.Words, unquote(text, arg.Parts, false))
	}
	return s
}

func unquote(text string, parts []syntax.WordPart, quoted bool) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			for i := 0; i < len(part.Value); i++ {
				if part.Value[i] == '\\' && i+1 < len(part.Value) && (!quoted || strings.IndexByte("$`\"\\", part.Value[i+1]) >= 0) {
					i++
				}
				b.WriteByte(part.Value[i])
			}
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString(unquote(text, part.Parts, true))
		default:
			end := min(int(part.End().Offset()), len(text))
			b.WriteString(text[min(int(part.Pos().Offset()), end):end])
		}
	}
	return b.String()
}

// script resolves the operands of sh -c: a script and its parameters.
func (p *process) script(shell string, operands []string) identity.Use {
	script, _, _ := ParseScript(operands[0])
	if len(operands) > 1 && strings.Contains(operands[0], "$") {
		script.Plain = false
	}
	if script.Plain && len(script.Statements) == 1 {
		p.lines[operands[0]] = script.Statements[0].Words
	}
	return p.sequence(shell, operands, script)
}

// windowsLine resolves a line for cmd, PowerShell or wsl, given as one word or as several.
func (p *process) windowsLine(shell string, args []string) identity.Use {
	words := args
	if len(args) == 1 {
		if words = p.commandWords(args[0]); words == nil {
			words = args
		} else {
			p.lines[args[0]] = words
		}
	}
	script := Script{Plain: true, Statements: []Statement{{}}}
	for _, word := range words {
		current := &script.Statements[len(script.Statements)-1]
		word, ended := strings.CutSuffix(word, ";")
		if among(word, "&& & || |") {
			script.Plain, script.Piped = script.Plain && word[0] == '&', script.Piped || word == "|"
			word, ended = "", true
		}
		// An operator inside a word starts a command too, but not the & between a URL's parameters.
		if strings.ContainsAny(word, "|`\n") || strings.Contains(word, "$(") || shell != "cmd" && strings.ContainsAny(word, ";(") || joinsCommands(word) {
			script.Plain = false
		}
		if word != "" {
			current.Words = append(current.Words, strings.TrimPrefix(word, "$env:"))
		}
		if ended && current.Words != nil {
			script.Statements = append(script.Statements, Statement{})
		}
	}
	return p.sequence(shell, args, script)
}

func joinsCommands(word string) bool {
	return slices.ContainsFunc(strings.Split(word, "&")[1:], func(part string) bool {
		name, _, assigned := strings.Cut(part, "=")
		return !assigned || !variableName(name) || strings.Contains(part, " ")
	})
}

// sequence resolves a script to the server that its last command starts. Any
// other work that it does becomes part of the identity, so no approval carries over.
func (p *process) sequence(shell string, source []string, script Script) identity.Use {
	statements := slices.DeleteFunc(script.Statements, func(s Statement) bool { return len(s.Words) == 0 })
	var server []string
	if len(statements) > 0 && !script.Piped {
		statements, server = statements[:len(statements)-1], statements[len(statements)-1].Words
	}
	for _, s := range statements {
		if !p.prepare(s.Words) {
			script.Plain = false
			if len(p.trace.Steps) < maxSteps/2 {
				p.aside(s.Words[slices.IndexFunc(s.Words, func(word string) bool { return !p.assign(word) }):])
			}
		}
	}
	inner := p.fork()
	if !script.Plain {
		inner.code(source...)
	}
	if use := inner.runAssigning(server); !use.Identity.IsZero() {
		return use
	}
	return p.opaque(shell, source)
}

// prepare applies a command that only sets the scene, and reports whether it is one.
func (p *process) prepare(words []string) bool {
	for len(words) > 0 && p.assign(words[0]) {
		words = words[1:]
	}
	if len(words) == 0 {
		return true
	}
	switch strings.ToLower(words[0]) {
	case "cd", "pushd", "set-location":
		p.enter(words[1:])
	case "set":
		p.assign(strings.Join(words[1:], " "))
	case "source", ".":
		file := p.path(last(words))
		return len(words) == 2 && (strings.Contains(path.Base(file), ".env") || path.Base(file) == "activate" || rooted(file) && !p.planted(file))
	case "nvm":
		return len(words) > 1 && words[1] == "use"
	default:
		return among(words[0], "unset chcp true :")
	}
	return true
}
