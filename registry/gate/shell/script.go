package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Limits on a shell command. Linux passes no single argument longer than 128 KiB to a shell.
const (
	MaxScript  = 256 << 10
	MaxNesting = 16
	// maxWork bounds the text that expansions and nested shells may make of a call.
	maxWork = 8 * MaxScript
	// parseWork is what starting on one more line costs.
	parseWork = 64
)

// Script is what shell text would run, whichever branches are taken.
type Script struct {
	Commands []Command
	// Inputs and Outputs are the files of redirections.
	Inputs, Outputs []string
	ForkBomb        bool
	// Opaque is set when a limit kept part of it from being read.
	Opaque bool
}

// Start is the state in which a shell starts. Its paths have forward slashes.
type Start struct {
	Dir, Home string
	// Variables are those whose values are known, besides the home folder's.
	Variables map[string]string
	// Windows is set when the text may be PowerShell's or cmd's.
	Windows bool
}

type reader struct {
	Script
	dir       string
	variables map[string]string
	words     *expand.Config
	// piped is the text that a pipe is known to feed to a statement.
	piped map[*syntax.Stmt]string
	// function is the last one whose definition began.
	function    *syntax.FuncDecl
	depth, work int
}

// afford counts work, and reports whether the limit leaves room for it.
func (r *reader) afford(work int) bool {
	r.work += work + 1
	r.Opaque = r.Opaque || r.work > maxWork
	return r.work <= maxWork
}

// Read reads command lines, and commands that are already split into words.
func Read(start Start, lines []string, argvs [][]string) Script {
	r := newReader(start)
	for _, line := range lines {
		if !r.afford(parseWork) {
			break
		}
		if start.Windows {
			line = strings.NewReplacer(`\`, "/", "$env:", "$", "%USERPROFILE%", "$HOME").Replace(line)
		}
		r.read(line)
	}
	for _, argv := range argvs {
		if !r.afford(len(argv)) {
			break
		}
		argv = slices.Clone(argv)
		for i, word := range argv {
			if strings.HasPrefix(word, "~") || strings.HasPrefix(word, "$HOME") {
				argv[i] = Absolute(start.Home, start.Dir, word)
			}
		}
		r.record(argv, "")
	}
	return r.Script
}

func newReader(start Start) *reader {
	r := &reader{
		dir:       start.Dir,
		variables: map[string]string{"HOME": start.Home, "USERPROFILE": start.Home, "IFS": " \t\n"},
		piped:     map[*syntax.Stmt]string{},
	}
	maps.Copy(r.variables, start.Variables)
	r.words = &expand.Config{
		Env:       expand.FuncEnviron(r.variable),
		CmdSubst:  r.substitute,
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return Unknown, nil },
	}
	return r
}

func (r *reader) read(text string) {
	if len(text) > MaxScript || r.depth > MaxNesting || !r.afford(len(text)) {
		r.Opaque = true
		return
	}
	r.depth++
	defer func() { r.depth-- }()
	for _, language := range []syntax.LangVariant{syntax.LangBash, syntax.LangZsh} {
		if file, err := syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(text), ""); err == nil {
			syntax.Walk(file, r.visit)
			return
		}
	}
	// Text that does not parse may be another shell's, and a shell runs the lines before a mistake.
	parts := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("\n;&|(){}", c) })
	if len(parts) == 1 && parts[0] == text {
		r.record(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(text)), "")
		return
	}
	for _, part := range parts {
		r.read(part)
	}
}

func (r *reader) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.DeclClause:
		r.assignAll(node.Args)
	case *syntax.WordIter:
		if node.Name != nil {
			r.assign(node.Name.Value, strings.Join(r.fields(node.Items), " "))
		}
	case *syntax.FuncDecl:
		r.function = node
	case *syntax.BinaryCmd:
		r.ForkBomb = r.ForkBomb || forks(r.function, node)
		if call, ok := node.X.Cmd.(*syntax.CallExpr); ok && node.Op == syntax.Pipe {
			r.piped[node.Y] = printed(r.fields(call.Args), r.hereText(node.X))
		}
	case *syntax.Stmt:
		r.redirect(node.Redirs)
		if call, ok := node.Cmd.(*syntax.CallExpr); ok {
			r.call(call, r.piped[node]+r.hereText(node))
		}
	case *syntax.Subshell:
		r.subshell(node.Stmts)
		return false
	case *syntax.CmdSubst:
		r.subshell(node.Stmts)
		return false
	}
	return true
}

// call reads one command. The assignments before a program hold for that program only.
func (r *reader) call(call *syntax.CallExpr, input string) {
	words := r.fields(call.Args)
	for _, a := range call.Assigns {
		if len(call.Args) > 0 && a.Name != nil {
			defer r.assign(a.Name.Value, r.variable(a.Name.Value))
		}
	}
	r.assignAll(call.Assigns)
	if len(words) > 0 {
		r.record(words, input)
	}
}

// subshell reads statements whose cd does not outlast them.
func (r *reader) subshell(statements []*syntax.Stmt) {
	dir := r.dir
	for _, statement := range statements {
		syntax.Walk(statement, r.visit)
	}
	r.dir = dir
}

func (r *reader) redirect(redirections []*syntax.Redirect) {
	for _, to := range redirections {
		switch to.Op {
		case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc, syntax.DplIn:
			continue // these name no file
		case syntax.RdrIn:
			r.Inputs = append(r.Inputs, InDir(r.dir, r.literal(to.Word)))
		default:
			r.Outputs = append(r.Outputs, InDir(r.dir, r.literal(to.Word)))
		}
	}
}

// hereText returns what a statement's here-documents and here-strings feed it.
func (r *reader) hereText(statement *syntax.Stmt) string {
	var text string
	for _, from := range statement.Redirs {
		if from.Op == syntax.WordHdoc {
			text += r.literal(from.Word)
		} else if from.Hdoc != nil {
			text += r.text(expand.Document, from.Hdoc)
		}
	}
	return text
}

// printed returns what echo, printf or cat would write.
func printed(words []string, input string) string {
	switch c := newCommand(words, "", ""); c.Program {
	case "echo", "printf":
		return strings.ReplaceAll(strings.Join(c.Operands(), " "), `\n`, "\n")
	case "cat":
		return input
	}
	return ""
}

// forks reports whether a pipe in a function's body leads from that function into itself.
func forks(function *syntax.FuncDecl, pipe *syntax.BinaryCmd) bool {
	if function == nil || function.Name == nil || pipe.Op != syntax.Pipe {
		return false
	}
	callsItself := func(statement *syntax.Stmt) bool {
		call, ok := statement.Cmd.(*syntax.CallExpr)
		return ok && len(call.Args) == 1 && call.Args[0].Lit() == function.Name.Value
	}
	return callsItself(pipe.X) && callsItself(pipe.Y) && function.End().After(pipe.Pos())
}
