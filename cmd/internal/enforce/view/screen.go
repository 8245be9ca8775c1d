package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/registry/gate"
)

// The smallest screen that the layout fits.
const minWidth, minHeight = 50, 12

func (m *model) View() tea.View {
	view := tea.NewView(strings.Join(m.screen(), "\n"))
	view.AltScreen = true
	return view
}

// screen is, from the top: the title, the list, the explanation of the selected decision, and the footer.
func (m *model) screen() []string {
	if m.width < minWidth || m.height < minHeight {
		return m.wrapped(fmt.Sprintf("This needs a window of %d×%d. q quits.", minWidth, minHeight))
	}
	title, footer := m.title(), m.footer()
	room := m.height - len(title) - len(footer)
	var list []string
	if !m.expanded {
		list = m.list(room * 2 / 5)
	}
	return slices.Concat(title, list, m.explanation(room-len(list)), footer)
}

func (m *model) title() []string {
	parts := []string{"doorman log", wording.Count(len(m.shown), "decision")}
	if filter := m.view.Filter.String(); filter != "" {
		parts = append(parts, filter)
	}
	if m.search != "" {
		parts = append(parts, fmt.Sprintf("search %q", m.search))
	}
	if !m.following {
		parts = append(parts, "G follows")
	}
	lines := []string{ansi.NewStyle().Bold().Styled(cell(strings.Join(parts, " · "), m.width))}
	if gap := m.held.Dropped.For(m.view.Filter).Gap(); gap != "" {
		lines = append(lines, faint(cell("Incomplete: "+gap, m.width)))
	}
	return lines
}

// list returns the heading and the rows around the selected one, in exactly height lines.
func (m *model) list(height int) []string {
	rows := max(height-1, 1)
	m.top = max(min(m.top, m.selected, len(m.shown)-rows), m.selected-rows+1, 0)
	lines := []string{faint(m.row(" ", "TIME", "VERDICT", "CLIENT", "SERVER", "TOOL", "REASONS"))}
	for i := m.top; i < min(m.top+rows, len(m.shown)); i++ {
		r := m.shown[i]
		mark, style := " ", styleOf(r)
		if i == m.selected {
			mark, style = ">", style.Reverse(true)
		}
		lines = append(lines, style.Styled(m.row(mark, m.when(r), shortVerdict(r), r.Client, r.ServerLabel(), r.Tool, r.CodeList())))
	}
	return exactly(height, lines)
}

// row shares the columns that the time, the verdict and the client leave among the rest.
func (m *model) row(mark, time, verdict, client, server, tool, reasons string) string {
	start := mark + cell(time, 8) + " " + cell(verdict, 11) + " " + cell(client, 11) + " "
	rest := m.width - ansi.StringWidth(start)
	serverWidth, toolWidth := rest/4, rest*3/10
	return cell(start+cell(server, serverWidth)+" "+cell(tool, toolWidth)+" "+reasons, m.width)
}

// when is the time of a decision of today, and else its day.
func (m *model) when(r decisionlog.Record) string {
	at := r.Time.Local()
	if at.Format(time.DateOnly) == m.view.Session.Now().Local().Format(time.DateOnly) {
		return at.Format(time.TimeOnly)
	}
	return at.Format("Jan 2")
}

func shortVerdict(r decisionlog.Record) string {
	switch {
	case r.Verdict == gate.Pass && r.Would != gate.Pass:
		return "would " + r.Would.String()
	case r.Consent != "":
		return "consented"
	}
	return r.Verdict.String()
}

func styleOf(r decisionlog.Record) ansi.Style {
	switch r.Enforced() {
	case gate.Block:
		return ansi.NewStyle().ForegroundColor(ansi.Red)
	case gate.Auth:
		return ansi.NewStyle().ForegroundColor(ansi.Yellow)
	}
	return ansi.NewStyle()
}

// explanation returns exactly height lines. The reasons come first, as a small window cuts off the rest.
func (m *model) explanation(height int) []string {
	r, ok := m.selection()
	if !ok {
		return exactly(height, []string{m.rule(""), "No decisions yet. They appear here as the gate makes them."})
	}
	const nameWidth = 10
	var lines []string
	for _, fact := range slices.Concat(r.ReasonFacts(), r.CallFacts()) {
		name := fact.Name
		for _, line := range wrap(fact.Value, m.width-nameWidth) {
			lines = append(lines, faint(cell(name, nameWidth))+line)
			name = ""
		}
	}
	room := max(height-1, 1)
	if m.expanded {
		m.scrolled = max(min(m.scrolled, len(lines)-room), 0)
		lines = lines[m.scrolled:]
	}
	if len(lines) > room {
		lines = append(lines[:room-1], faint("… "+wording.Count(len(lines)-room+1, "more line")))
	}
	return exactly(height, slices.Concat([]string{m.rule(" " + r.ID + " " + r.Headline() + " ")}, lines))
}

func (m *model) rule(heading string) string {
	return ansi.Truncate("──"+escape.Line(heading)+strings.Repeat("─", m.width), m.width, "")
}

// footer is a prompt or a message, in up to half of the screen, and the keys.
func (m *model) footer() []string {
	text, keys := m.message, listKeys
	if m.expanded {
		keys = expandedKeys
	}
	if m.prompt != nil {
		text, keys = m.prompt.question+m.prompt.text, m.prompt.keys
	}
	if m.prompt.takesText() {
		text += "█"
	}
	lines := m.wrapped(text)
	if limit := m.height / 2; len(lines) > limit {
		lines = append(lines[:limit-1], "…")
	}
	for i, line := range lines {
		lines[i] = ansi.NewStyle().Bold().Styled(line)
	}
	for _, line := range wrap(keys, m.width) {
		lines = append(lines, faint(line))
	}
	return lines
}

// wrapped returns at least one line, so that a short message moves nothing.
func (m *model) wrapped(text string) []string {
	var lines []string
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		lines = append(lines, wrap(line, m.width)...)
	}
	return lines
}

// wrap and cell are the two ways in which outside text reaches the screen.
func wrap(text string, width int) []string {
	// Wrap would also break a line after a hyphen, and so inside a flag.
	const nonBreaking = "\u2011"
	text = ansi.Wrap(strings.ReplaceAll(escape.Line(text), "-", nonBreaking), width, "")
	return strings.Split(strings.ReplaceAll(text, nonBreaking, "-"), "\n")
}

func cell(text string, width int) string {
	text = ansi.Truncate(escape.Line(text), width, "…")
	return text + strings.Repeat(" ", max(width-ansi.StringWidth(text), 0))
}

func faint(text string) string { return ansi.NewStyle().Faint().Styled(text) }

func exactly(height int, lines []string) []string {
	return slices.Concat(lines, make([]string, max(height, 0)))[:max(height, 0)]
}
