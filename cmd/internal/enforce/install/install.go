package install

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/tailscale/hujson"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/jsonedit"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// versionPointer is a field without which Cursor ignores its file.
const versionPointer = "/version"

// Request says what to install or uninstall.
type Request struct {
	Machine host.Machine
	Clients []hook.Client
	Scope   clients.Scope
	// Binary is doorman's absolute path.
	Binary string
	// Plugin also copies the Claude Code plugin.
	Plugin bool
}

// Install plans the wiring of the gate.
func Install(r Request) (Plan, error) {
	if r.Plugin && !slices.Contains(r.Clients, hook.ClaudeCode) {
		return Plan{}, errors.New("the plugin is for Claude Code; name claude-code, or leave out --plugin")
	}
	return r.plan(func(p *Plan, t Target) error {
		files := t.Files(r.Machine)
		if err := p.wire(r.Machine, t.Client, files[0], NewCommand(r.Machine, t.Client, r.Binary)); err != nil {
			return err
		}
		for _, other := range files[1:] {
			if err := p.retireNPM(t.Client, other); err != nil {
				return err
			}
		}
		// A copy that is there must not go on naming a binary that has moved.
		if dir := t.PluginDir(r.Machine); t.Client == hook.ClaudeCode && (r.Plugin || hasPlugin(dir)) {
			return p.copyPlugin(dir, r.Binary)
		}
		return nil
	})
}

// Uninstall plans the removal of all that Install wrote for the clients. The registry stays.
func Uninstall(r Request) (Plan, error) {
	return r.plan(func(p *Plan, t Target) error {
		if t.Client == hook.ClaudeCode {
			p.removePlugin(t.PluginDir(r.Machine))
		}
		for _, path := range t.written(r.Machine) {
			if err := p.unwire(r.Machine, t.Client, path); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r Request) plan(each func(*Plan, Target) error) (Plan, error) {
	if r.Scope == clients.Project && r.Machine.Project() == r.Machine.Home {
		return Plan{}, errors.New("the home folder is not a project; go to one, or use --scope user")
	}
	var p Plan
	for _, c := range r.Clients {
		if err := each(&p, Target{c, r.Scope}); err != nil {
			return Plan{}, fmt.Errorf("%w; nothing was changed. Repair that and run this again", err)
		}
	}
	return p, nil
}

// frame returns the pointers of the values that a client's hooks need, outermost first.
func frame(c hook.Client) []string {
	pointers := []string{"", hooksPointer}
	if c == hook.Cursor {
		pointers = []string{"", versionPointer, hooksPointer}
	}
	for _, e := range c.Entries() {
		pointers = append(pointers, hooksPointer+"/"+e.Event)
	}
	return slices.Compact(pointers)
}

// openFor opens a file that is to be edited, and refuses one whose frame is misshapen.
func openFor(c hook.Client, path string) (*document, error) {
	d, err := openDocument(path)
	for _, pointer := range frame(c) {
		kind := hujson.Kind('[')
		if pointer == "" || pointer == hooksPointer {
			kind = '{'
		}
		if err == nil && pointer != versionPointer {
			err = d.expect(pointer, kind)
		}
	}
	return d, err
}

func (p *Plan) wire(m host.Machine, c hook.Client, path string, run Command) error {
	d, err := openFor(c, path)
	if err != nil {
		return err
	}
	before := newReceipt(d, frame(c))
	if slices.ContainsFunc(d.handlers(), func(h placed) bool { return isGate(m)(h.handler) }) {
		before = readReceipt(m, path)
	}
	record, err := json.Marshal(before, json.Deterministic(true))
	if err != nil {
		return err
	}
	p.write(receiptPath(m, path), append(record, '\n'))

	if d.holds(m, c, run) {
		p.step(c, Unchanged, path)
	} else {
		p.step(c, Wire, path)
		d.strip(isGate(m))
		d.insert(c, run)
	}
	if d.strip(handler.npmGate) > 0 {
		p.step(c, RemoveNPM, path)
	}
	return p.save(d)
}

// retireNPM takes clembot-doorman's hook out of a file that the gate does not go into.
func (p *Plan) retireNPM(c hook.Client, path string) error {
	d, err := openFor(c, path)
	if err != nil || d.strip(handler.npmGate) == 0 {
		return err
	}
	p.step(c, RemoveNPM, path)
	d.dismantle(frame(c), receipt{})
	return p.save(d)
}

func (p *Plan) unwire(m host.Machine, c hook.Client, path string) error {
	// A damaged file that never held the gate need not hold up the others.
	if text, _ := textfile.Read(path); !Recorded(m, path) && !bytes.Contains(text, []byte("gate")) {
		return nil
	}
	d, err := openFor(c, path)
	if err != nil {
		return err
	}
	before := readReceipt(m, path)
	p.removals = append(p.removals, removal{receiptPath(m, path), m.State()})
	if d.strip(isGate(m)) == 0 {
		return nil
	}
	p.step(c, Unwire, path)
	if d.dismantle(frame(c), before); d.Text() == "" && before.Above != "" {
		p.removals = append(p.removals, removal{path, before.Above})
		return nil
	}
	return p.save(d)
}

// insert adds a client's hooks, and the parts of their frame that are missing.
func (d *document) insert(c hook.Client, run Command) {
	for _, pointer := range frame(c) {
		switch {
		case d.Find(pointer) != nil:
		case pointer == "":
			d.Begin()
		case pointer == versionPointer:
			d.Add("", jsonedit.Member{Name: "version", Value: 1})
		case pointer == hooksPointer:
			d.Add("", jsonedit.Member{Name: "hooks", Value: struct{}{}})
		default:
			_, event := jsonedit.Split(pointer)
			d.Add(hooksPointer, jsonedit.Member{Name: event, Value: []handler{}})
		}
	}
	for _, e := range c.Entries() {
		d.Add(hooksPointer+"/"+e.Event, jsonedit.Member{Value: newHandler(c, e, run).element(c)})
	}
}

// dismantle puts the parts of a frame that are now empty back as a receipt found them.
func (d *document) dismantle(frame []string, before receipt) {
	for _, pointer := range slices.Backward(frame) {
		v, added := d.Find(pointer), slices.Contains(before.Added, pointer)
		if v == nil {
			continue
		}
		if pointer == versionPointer {
			// Hooks that came since may rely on it.
			if added && (d.Find(hooksPointer) == nil || !slices.Contains(before.Added, hooksPointer)) {
				d.Remove(pointer)
			}
			continue
		}
		inside, wasBlank := before.Blank[pointer]
		switch _, blank := d.Inside(v); {
		case !blank:
		case pointer == "" && added:
			d.End()
		case pointer == "" || wasBlank:
			d.Refill(v, inside)
		default:
			d.Remove(pointer)
		}
	}
}
