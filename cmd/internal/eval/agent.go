package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/poller/sandbox"
	"github.com/doorman/doorman/poller/sandbox/localcode"
)

// agent is the user's agent, found and ready to run.
type agent struct {
	Eval
	adapter
	path string
	// forwarder is nil for an agent that is given the keys themselves.
	forwarder *forwarder
	// env is what it gets of the user's variables, and keys are the secrets behind it.
	env, keys []string
	// code is what its box shows. Its Sandbox is nil where it runs without one.
	code localcode.Code
}

// findAgent says what is missing, before anything runs.
func (e Eval) findAgent(ctx context.Context) (*agent, error) {
	a := &agent{Eval: e}
	var lines [][]string
	var err error
	if e.Agent == Exec {
		a.Command, lines, err = readShellLine(e.Session.Machine, e.Command)
		if err != nil {
			return nil, err
		}
	}
	a.adapter, err = a.Eval.adapter()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(a.findProgram(lines), a.findKeys()); err != nil || e.NoSandbox {
		return a, err
	}
	return a, a.findCode(ctx, lines)
}

// findCode works out what the agent's box must show.
func (a *agent) findCode(ctx context.Context, lines [][]string) error {
	m := a.Session.Machine
	boxes, err := sandbox.Open(ctx, m)
	if err != nil {
		return MissingError{fmt.Errorf("%w; or pass --no-sandbox to run the agent and the server as you, with your files", err)}
	}
	a.code = localcode.Code{Machine: m, Sandbox: boxes, Dir: m.Cwd}
	if err := a.code.AddLine(ctx, []string{a.path}, nil); err != nil {
		return MissingError{fmt.Errorf("cannot start %s in the sandbox: %w", a.program, err)}
	}
	// Agents run shell commands, which are likely to want what sh brings.
	for _, line := range append(lines, []string{"sh"}, []string{a.Session.Binary}) {
		// A word that is no program is the shell's own, or for the shell to complain of.
		_ = a.code.AddLine(ctx, line, nil)
	}
	return nil
}

func (a *agent) findProgram(lines [][]string) error {
	var err error
	a.path, err = a.Session.LookPath(a.program)
	if err != nil {
		return MissingError{fmt.Errorf("found no %s on the PATH; install it, or choose another --agent", a.program)}
	}
	if len(lines) == 0 || lines[0][0] == "" || isShellWord(a.Command, lines[0][0]) {
		return nil
	}
	if _, err := a.Session.LookPath(lines[0][0]); err != nil {
		return MissingError{fmt.Errorf("--exec starts with %s, which is no program here", secrets.Redact(lines[0][0]))}
	}
	return nil
}

func (a *agent) findKeys() error {
	m := a.Session.Machine
	passed := slices.Clone(a.Variables)
	for _, name := range passed {
		if m.Getenv(name) == "" {
			return MissingError{fmt.Errorf("the variable %s, named by --env, is not set", secrets.Redact(name))}
		}
	}
	if a.provider == nil {
		for _, p := range []*provider{anthropic(), openAI(), google()} {
			passed = slices.Concat(passed, p.keyVariables, []string{p.urlVariable})
		}
	} else {
		var err error
		a.forwarder, err = a.provider.forwarder(m)
		if err != nil {
			return MissingError{err}
		}
		a.keys = []string{a.forwarder.key}
	}
	for _, name := range passed {
		value := m.Getenv(name)
		if value != "" {
			a.env = append(a.env, name+"="+value)
		}
		if value != "" && secrets.SecretName(name) {
			a.keys = append(a.keys, strings.TrimSpace(value))
		}
	}
	return nil
}
