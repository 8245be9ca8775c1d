package install

import (
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/internal/file/jsonedit"
	"github.com/doorman/doorman/internal/host"
)

const hooksPointer = "/hooks"

// handler is one hook in a settings file, with the fields of all clients together.
type handler struct {
	Name       string   `json:"name,omitempty"`
	Type       string   `json:"type,omitempty"`
	Command    string   `json:"command"`
	Args       []string `json:"args,omitempty"`
	PowerShell string   `json:"powershell,omitempty"`
	Matcher    string   `json:"matcher,omitempty"`
	Timeout    float64  `json:"timeout,omitzero"`
	OnFailure  string   `json:"onFailure,omitempty"`
	FailClosed bool     `json:"failClosed,omitzero"`
	ShowOutput bool     `json:"show_output,omitzero"`
	Async      bool     `json:"async,omitzero"`
}

// group is how Claude Code, Codex and Gemini CLI give handlers their matcher.
type group struct {
	Matcher string    `json:"matcher"`
	Hooks   []handler `json:"hooks"`
}

func newHandler(c hook.Client, e hook.Entry, run Command) handler {
	h := handler{Command: run.String(), Matcher: e.Matcher, Timeout: hook.Timeout.Seconds()}
	switch c {
	case hook.ClaudeCode:
		h.Type, h.OnFailure = "command", "block"
	case hook.Codex:
		h.Type = "command"
	case hook.Gemini:
		h.Name, h.Type, h.Timeout = "doorman", "command", float64(hook.Timeout.Milliseconds())
		if e.Guard {
			h.Name = "doorman-guard"
		}
	case hook.Cursor:
		h.FailClosed = true
	case hook.Windsurf:
		h.Timeout, h.ShowOutput = 0, true
		if run.form == powerShell {
			h.PowerShell = h.Command
		}
	}
	if run.form == noShell {
		h.Args = run.Args
	}
	return h
}

// element is the handler as an item of its event's list.
func (h handler) element(c hook.Client) any {
	if c == hook.Cursor || c == hook.Windsurf {
		return h
	}
	matcher := h.Matcher
	h.Matcher = ""
	return group{matcher, []handler{h}}
}

// npmGate reports whether the handler runs clembot-doorman's gate.
func (h handler) npmGate() bool {
	return strings.Contains(h.Command, "mcp-gate.sh")
}

// placed is a handler, with its group's matcher, and where it stands.
type placed struct {
	handler
	event, pointer string
	// group is the pointer of its group, or "".
	group string
	value *hujson.Value
}

// handlers returns a document's hooks in order, leaving out those of a shape that doorman never writes.
func (d *document) handlers() []placed {
	var all []placed
	take := func(p placed, matcher *hujson.Value) {
		if jsonedit.Decode(p.value, &p.handler) != nil {
			return
		}
		if matcher != nil {
			literal, _ := matcher.Value.(hujson.Literal)
			p.Matcher = literal.String()
		}
		all = append(all, p)
	}
	for _, event := range jsonedit.Items(d.Find(hooksPointer)) {
		for _, element := range jsonedit.Items(event.Value) {
			pointer := hooksPointer + "/" + event.Name + "/" + element.Name
			nested := element.Value.Find(hooksPointer)
			if nested == nil {
				take(placed{event: event.Name, pointer: pointer, value: element.Value}, nil)
			}
			for _, h := range jsonedit.Items(nested) {
				take(placed{event: event.Name, pointer: pointer + hooksPointer + "/" + h.Name, group: pointer, value: h.Value}, element.Value.Find("/matcher"))
			}
		}
	}
	return all
}

// strip removes the handlers that are chosen, and any group that this empties. It returns how many.
func (d *document) strip(chosen func(handler) bool) (count int) {
	for _, p := range slices.Backward(d.handlers()) {
		if !chosen(p.handler) {
			continue
		}
		if count++; p.group != "" && len(jsonedit.Items(d.Find(p.group+hooksPointer))) == 1 {
			d.Remove(p.group)
		} else {
			d.Remove(p.pointer)
		}
	}
	return count
}

func isGate(m host.Machine) func(handler) bool {
	return func(h handler) bool {
		_, ok := h.gateCommand(m)
		return ok
	}
}

// holds reports whether the gate's handlers in a document are exactly those that Install writes.
func (d *document) holds(m host.Machine, c hook.Client, run Command) bool {
	have := slices.DeleteFunc(d.handlers(), func(p placed) bool { return !isGate(m)(p.handler) })
	return len(have) == len(c.Entries()) && !slices.ContainsFunc(c.Entries(), func(e hook.Entry) bool {
		return !slices.ContainsFunc(have, func(p placed) bool { return p.event == e.Event && reflect.DeepEqual(p.handler, newHandler(c, e, run)) })
	})
}

// Wired is what one file says about the gate.
type Wired struct {
	// Gate is the command that judges MCP calls, or nil.
	Gate *Command
	// Line is where Gate stands.
	Line int
	// Guard is set when the client's own tools go to the gate too.
	Guard bool
	// NPM is set when the file runs clembot-doorman's gate.
	NPM bool
}

// Read finds the gate in one of a client's files. A file that is not there has none.
func Read(m host.Machine, c hook.Client, path string) (Wired, error) {
	var w Wired
	d, err := openDocument(path)
	if err != nil {
		return w, err
	}
	for _, p := range d.handlers() {
		w.NPM = w.NPM || p.npmGate()
		run, ok := p.gateCommand(m)
		for _, e := range c.Entries() {
			switch matches := slices.Contains([]string{e.Matcher, "", "*", ".*"}, p.Matcher); {
			case !ok || p.Async || p.event != e.Event || !matches:
			case e.Guard:
				w.Guard = true
			case w.Gate == nil:
				w.Gate, w.Line = &run, d.Line(p.value)
			}
		}
	}
	return w, nil
}
