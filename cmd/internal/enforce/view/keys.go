package view

import (
	"math"

	tea "charm.land/bubbletea/v2"
)

// The keys, as the last line names them.
const (
	listKeys     = "c consent  a allow  d deny  r request  v verdict  / search  enter more  q quit"
	expandedKeys = "c consent  a allow  d deny  r request  ↑↓ scroll  enter back  q quit"
)

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	if key.String() == "ctrl+c" {
		return tea.Quit
	}
	if m.prompt != nil {
		return m.answer(key)
	}
	m.message = ""
	page := max(m.height/3, 1)
	switch key.String() {
	case "q":
		return tea.Quit
	case "up", "k":
		m.step(-1)
	case "down", "j":
		m.step(1)
	case "pgup":
		m.step(-page)
	case "pgdown":
		m.step(page)
	case "home", "g":
		m.step(-math.MaxInt32)
	case "end", "G":
		m.step(math.MaxInt32)
	case "enter":
		m.expanded, m.scrolled = !m.expanded && len(m.shown) > 0, 0
	case "esc":
		m.back()
	case "v":
		m.expanded = false
		m.nextVerdict()
	case "/":
		m.expanded = false
		m.askSearch()
	default:
		return m.act(key.String())
	}
	return nil
}

// step scrolls the explanation, or else moves the selection. Down from the last decision goes back to following.
func (m *model) step(rows int) {
	if m.expanded {
		m.scrolled += rows
		return
	}
	m.following = m.selected+rows >= len(m.shown)
	m.moveBy(rows)
}

func (m *model) back() {
	if m.expanded {
		m.expanded = false
		return
	}
	m.setSearch("")
}

func (m *model) setSearch(text string) {
	m.search = text
	m.refilter()
}

func (m *model) askSearch() {
	m.prompt = &prompt{question: "Search: ", keys: "enter keep  esc clear", text: m.search, changed: m.setSearch}
}

// A prompt is a question in the lines above the keys.
type prompt struct {
	question, keys string
	aboutSelection bool

	// For a line of text, changed hears of each change, and entered of the end.
	text    string
	changed func(text string)
	entered func(text string) tea.Cmd
	// For yes or no, confirmed is set in their place. With none of the three, the view is at work.
	confirmed func() tea.Cmd
}

func (p *prompt) takesText() bool { return p != nil && (p.changed != nil || p.entered != nil) }

// write adds to the text of a prompt that takes some.
func (p *prompt) write(more string) {
	if p.takesText() {
		p.set(p.text + more)
	}
}

func (p *prompt) set(text string) {
	p.text = text
	if p.changed != nil {
		p.changed(text)
	}
}

func (m *model) answer(key tea.KeyPressMsg) tea.Cmd {
	p := m.prompt
	if p.confirmed != nil {
		if key.Text == "y" || key.Text == "Y" {
			return p.confirmed()
		}
		m.prompt, m.message = nil, "Nothing was changed."
	}
	if !p.takesText() {
		return nil
	}
	switch key.String() {
	case "enter":
		m.prompt = nil
		if p.entered != nil {
			return p.entered(p.text)
		}
	case "esc":
		m.prompt = nil
		p.set("")
	case "backspace":
		letters := []rune(p.text)
		p.set(string(letters[:max(len(letters)-1, 0)]))
	default:
		p.write(key.Text)
	}
	return nil
}
