// Package view is the full-screen view of the decision log. Its keys run doorman's own commands, once a person has read the line.
package view

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/cmd/internal/enforce/remedy"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/registry/gate"
)

// View is what to show, and how to act.
type View struct {
	Session standing.Session
	Filter  decisionlog.Filter
	// Execute runs a command and returns all that it printed.
	Execute func(context.Context, remedy.Command) string
}

// Run shows the view on a terminal until a person closes it.
func (v View) Run(ctx context.Context, keyboard io.Reader, screen io.Writer) error {
	m := &model{view: v, ctx: ctx, tail: &decisionlog.Tail{Log: decisionlog.Of(v.Session.Machine)}, following: true}
	_, err := tea.NewProgram(m, tea.WithInput(keyboard), tea.WithOutput(screen)).Run()
	if errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return errors.Join(err, m.err)
}

// maxHeld is the number of decisions past which the view starts again from the log, which is bounded.
const maxHeld = 100_000

type model struct {
	view View
	ctx  context.Context
	tail *decisionlog.Tail
	// err has ended the view.
	err error

	width, height int

	// held is every decision that has come, and shown those that the filters choose.
	held   decisionlog.History
	shown  []decisionlog.Record
	search string
	// selected and top index shown. While following, the newest is selected.
	selected, top int
	following     bool
	// expanded gives the whole screen to the explanation, which starts at its line scrolled.
	expanded bool
	scrolled int

	// prompt takes the keys while it is set. message is what the last key led to.
	prompt  *prompt
	message string
}

// news is what a read of the log has brought.
type news struct {
	decisionlog.History
	err error
}

func (m *model) Init() tea.Cmd { return m.read }

func (m *model) read() tea.Msg {
	history, err := m.tail.Next()
	return news{history, err}
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case news:
		if msg.err != nil {
			m.err = msg.err
			return m, tea.Quit
		}
		m.add(msg.History)
		return m, tea.Tick(decisionlog.TailInterval, func(time.Time) tea.Msg { return m.read() })
	case tea.KeyPressMsg:
		return m, m.press(msg)
	case tea.PasteMsg:
		m.prompt.write(msg.Content)
	case proposal:
		m.confirm(msg)
	case outcome:
		m.prompt, m.message = nil, string(msg)
	}
	return m, nil
}

func (m *model) add(news decisionlog.History) {
	m.held.Records = append(m.held.Records, news.Records...)
	if news.Dropped.Gap() != "" {
		m.held.Dropped = news.Dropped
	}
	m.shown = append(m.shown, m.chosen(news)...)
	m.moveBy(0)
	if len(m.held.Records) > maxHeld && m.following && !m.holdsSelection() {
		m.tail = &decisionlog.Tail{Log: m.tail.Log}
		m.held = decisionlog.History{}
		m.refilter()
	}
}

func (m *model) chosen(h decisionlog.History) []decisionlog.Record {
	records := h.Only(m.view.Filter).Records
	if m.search == "" {
		return records
	}
	return slices.DeleteFunc(records, func(r decisionlog.Record) bool {
		text := strings.Join([]string{r.ID, r.Client, r.Folder, r.Server, r.Identity, r.Tool, r.CodeList()}, " ")
		lacks := func(word string) bool { return !strings.Contains(strings.ToLower(text), word) }
		return slices.ContainsFunc(strings.Fields(strings.ToLower(m.search)), lacks)
	})
}

// refilter keeps the selected decision selected, if it is still shown.
func (m *model) refilter() {
	was, _ := m.selection()
	m.shown = m.chosen(m.held)
	m.selected = slices.IndexFunc(m.shown, func(r decisionlog.Record) bool { return r.ID == was.ID })
	m.following = m.following || m.selected < 0
	m.moveBy(0)
}

// moveBy moves the selection, or with no rows keeps it on the newest decision while following.
func (m *model) moveBy(rows int) {
	last := len(m.shown) - 1
	if m.following && !m.holdsSelection() && rows == 0 {
		m.selected = last
	}
	m.selected = max(min(m.selected+rows, last), 0)
}

// holdsSelection is true while a person reads or answers, so that the screen goes on explaining what a yes would act on.
func (m *model) holdsSelection() bool {
	return m.expanded || m.prompt != nil && m.prompt.aboutSelection
}

func (m *model) selection() (decisionlog.Record, bool) {
	if len(m.shown) == 0 {
		return decisionlog.Record{}, false
	}
	return m.shown[m.selected], true
}

// nextVerdict steps the filter through all, AUTH, BLOCK and PASS.
func (m *model) nextVerdict() {
	switch verdict := m.view.Filter.Verdict; {
	case verdict == nil:
		m.view.Filter.Verdict = new(gate.Auth)
	case *verdict == gate.Auth:
		m.view.Filter.Verdict = new(gate.Block)
	case *verdict == gate.Block:
		m.view.Filter.Verdict = new(gate.Pass)
	default:
		m.view.Filter.Verdict = nil
	}
	m.refilter()
}
