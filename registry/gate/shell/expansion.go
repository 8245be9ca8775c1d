package shell

import (
	"io"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func (r *reader) assign(name, value string) {
	if len(value) > MaxPath {
		value = Unknown
	}
	if name != "IFS" {
		r.variables[name] = value
	}
}

func (r *reader) assignAll(assignments []*syntax.Assign) {
	for _, a := range assignments {
		if a.Name != nil && a.Value != nil {
			r.assign(a.Name.Value, r.literal(a.Value))
		}
	}
}

func (r *reader) variable(name string) string {
	if name == "PWD" {
		return r.dir
	}
	// This is how the expander asks for ~user.
	if user, ok := strings.CutPrefix(name, "HOME "); ok {
		return "/home/" + user
	}
	if value, ok := r.variables[name]; ok && r.afford(len(value)) {
		return value
	}
	return Unknown
}

func (r *reader) substitute(w io.Writer, subst *syntax.CmdSubst) error {
	_, err := io.WriteString(w, r.outputOf(subst))
	return err
}

// outputOf knows the output of pwd, echo and which.
func (r *reader) outputOf(subst *syntax.CmdSubst) string {
	if len(subst.Stmts) != 1 {
		return Unknown
	}
	call, ok := subst.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return Unknown
	}
	program := call.Args[0].Lit()
	last := call.Args[len(call.Args)-1].Lit()
	switch {
	case program == "pwd":
		return r.dir
	case (program == "which" || program == "command") && last != "":
		return Unknown + "/" + last
	case program == "echo" && len(call.Args) == 2 && last != "":
		return last
	}
	return Unknown
}

// expands reports whether an expansion succeeds. The expander panics on the parts of zsh that it lacks.
func expands(expansion func() error) (ok bool) {
	defer func() { _ = recover() }()
	return expansion() == nil
}

func (r *reader) literal(word *syntax.Word) string { return r.text(expand.Literal, word) }

func (r *reader) text(as func(*expand.Config, *syntax.Word) (string, error), word *syntax.Word) string {
	var text string
	expansion := func() (err error) {
		text, err = as(r.words, word)
		return err
	}
	if !expands(expansion) {
		return Unknown
	}
	return text
}

// fields expands words into a command's arguments, as far as the limit on work allows.
func (r *reader) fields(words []*syntax.Word) []string {
	var all []string
	for _, word := range words {
		if !r.afford(0) {
			break
		}
		expansion := func() error {
			for field, err := range expand.FieldsSeq(r.words, word) {
				if err != nil || !r.afford(len(field)) {
					return err
				}
				all = append(all, field)
			}
			return nil
		}
		if !expands(expansion) {
			all = append(all, Unknown)
		}
	}
	return all
}
