package install

import (
	"slices"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/internal/file/jsonedit"
)

// The JSON pointers of the parts of a frame, besides the list of each event.
const (
	rootPointer    = ""
	versionPointer = "/version"
	hooksPointer   = "/hooks"
)

// frame returns the pointers of the values that a client's hooks need around them, outermost first.
func frame(c *hook.Client) []string {
	pointers := []string{rootPointer}
	if c.Wiring.Versioned {
		pointers = append(pointers, versionPointer)
	}
	pointers = append(pointers, hooksPointer)
	for _, e := range c.Wiring.Entries {
		pointers = append(pointers, hooksPointer+"/"+e.Event)
	}
	return slices.Compact(pointers)
}

// openFor opens a file that is to be edited, and refuses one whose frame is misshapen.
func openFor(c *hook.Client, path string) (*document, error) {
	d, err := openDocument(path)
	if err != nil {
		return nil, err
	}
	for _, pointer := range frame(c) {
		switch pointer {
		case versionPointer:
			continue
		case rootPointer, hooksPointer:
			err = d.expect(pointer, '{', "an object")
		default:
			err = d.expect(pointer, '[', "a list")
		}
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

// insert adds a client's hooks, and the parts of their frame that are missing.
func (d *document) insert(c *hook.Client, run Command) {
	for _, pointer := range frame(c) {
		if d.Find(pointer) != nil {
			continue
		}
		switch pointer {
		case rootPointer:
			d.Begin()
		case versionPointer:
			d.Add(rootPointer, jsonedit.Member{Name: "version", Value: 1})
		case hooksPointer:
			d.Add(rootPointer, jsonedit.Member{Name: "hooks", Value: struct{}{}})
		default:
			_, event := jsonedit.Split(pointer)
			d.Add(hooksPointer, jsonedit.Member{Name: event, Value: []hook.Handler{}})
		}
	}
	for _, e := range c.Wiring.Entries {
		d.Add(hooksPointer+"/"+e.Event, jsonedit.Member{Value: element(c, newHandler(c, e, run))})
	}
}

// dismantle puts the parts of a frame that are now empty back as a receipt found them.
func (d *document) dismantle(frame []string, before receipt) {
	for _, pointer := range slices.Backward(frame) {
		v := d.Find(pointer)
		if v == nil {
			continue
		}
		added := slices.Contains(before.Added, pointer)
		if pointer == versionPointer {
			// Hooks that came since may rely on it.
			hooksCameSince := d.Find(hooksPointer) != nil && slices.Contains(before.Added, hooksPointer)
			if added && !hooksCameSince {
				d.Remove(pointer)
			}
			continue
		}
		if _, blank := d.Inside(v); !blank {
			continue
		}
		whitespace, wasBlank := before.Blank[pointer]
		switch {
		case pointer == rootPointer && added:
			d.End()
		case pointer == rootPointer || wasBlank:
			d.Refill(v, whitespace)
		default:
			d.Remove(pointer)
		}
	}
}
