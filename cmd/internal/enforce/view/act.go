package view

import (
	"errors"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/doorman/doorman/cmd/internal/enforce/consent"
	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/cmd/internal/enforce/remedy"
)

// A proposal is the command that a key stands for, or why there is none.
type proposal struct {
	command remedy.Command
	err     error
}

// An outcome is what a command printed.
type outcome string

// act starts what a key does to the selected decision.
func (m *model) act(key string) tea.Cmd {
	r, ok := m.selection()
	if !ok {
		return nil
	}
	switch key {
	case "c":
		m.askConsent(r)
	case "a":
		return m.propose(func(a remedy.Adviser) (remedy.Command, error) { return a.Allow(r) })
	case "d":
		return m.propose(func(a remedy.Adviser) (remedy.Command, error) { return a.Deny(r) })
	case "r":
		request := func(why string) tea.Cmd {
			return m.propose(func(a remedy.Adviser) (remedy.Command, error) { return a.Request(r, why) })
		}
		m.prompt = &prompt{question: "Tell the team what you need it for: ", keys: "enter go on  esc cancel", aboutSelection: true, entered: request}
	}
	return nil
}

func (m *model) askConsent(r decisionlog.Record) {
	if _, err := consent.To(r, m.view.Session.Now()); err != nil {
		m.message = sentence(err)
		return
	}
	m.ask(consent.Question(r), remedy.Command{"consent", r.ID, "--yes"})
}

// propose words a command away from the screen's loop, since that takes a scan.
func (m *model) propose(word func(remedy.Adviser) (remedy.Command, error)) tea.Cmd {
	m.work("Looking up the server…")
	return func() tea.Msg {
		adviser, err := remedy.NewAdviser(m.ctx, m.view.Session)
		if err != nil {
			return proposal{err: err}
		}
		command, err := word(adviser)
		return proposal{command, err}
	}
}

func (m *model) confirm(p proposal) {
	switch {
	case errors.Is(p.err, remedy.ErrTeamOnly):
		m.prompt, m.message = nil, sentence(p.err)+" Press r to request a server."
	case p.err != nil:
		m.prompt, m.message = nil, sentence(p.err)
	default:
		m.ask(fmt.Sprintf("Run `%s`?", p.command), p.command)
	}
}

// ask runs a command on a yes to a question.
func (m *model) ask(question string, command remedy.Command) {
	run := func() tea.Cmd {
		m.work(fmt.Sprintf("Running `%s`…", command))
		return func() tea.Msg { return m.execute(command) }
	}
	m.prompt = &prompt{question: question, keys: "y yes  any other key no", aboutSelection: true, confirmed: run}
}

func (m *model) execute(command remedy.Command) outcome {
	printed := strings.TrimSpace(m.view.Execute(m.ctx, command))
	if command[0] == "consent" {
		// The lines before its last explain the decision, as the screen does already.
		printed = printed[strings.LastIndex(printed, "\n")+1:]
	}
	return outcome(printed)
}

func (m *model) work(what string) {
	m.prompt = &prompt{question: what, keys: "ctrl+c quit", aboutSelection: true}
}

func sentence(err error) string {
	text := err.Error()
	return strings.ToUpper(text[:1]) + text[1:] + "."
}
