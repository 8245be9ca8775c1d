package install

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// Action is what a plan does for a client in one file or folder.
type Action string

// The actions.
const (
	Wire         Action = "wire"
	Unchanged    Action = "unchanged"
	Unwire       Action = "unwire"
	RemoveNPM    Action = "remove_npm_hook"
	CopyPlugin   Action = "copy_plugin"
	RemovePlugin Action = "remove_plugin"
)

// Step is one thing to tell a person about a plan.
type Step struct {
	Client string `json:"client"`
	Action Action `json:"action"`
	Path   string `json:"path"`
}

// Plan is changes that are ready to be written.
type Plan struct {
	Steps    []Step
	writes   []textfile.Content
	removals []removal
}

// A removal deletes a file, and the folders that this empties, up to but not including above.
type removal struct{ path, above string }

func (p *Plan) step(c *hook.Client, action Action, path string) {
	p.Steps = append(p.Steps, Step{Client: c.ID, Action: action, Path: path})
}

// write plans a file's content, and reports whether that changes it.
func (p *Plan) write(path string, data []byte) bool {
	if saved, _, err := textfile.ReadBytes(path); err == nil && bytes.Equal(saved, data) {
		return false
	}
	p.writes = append(p.writes, textfile.Content{Path: path, Data: data})
	return true
}

func (p *Plan) save(d *document) error {
	data, err := d.encoded()
	if err == nil {
		p.write(d.path, data)
	}
	return err
}

// Apply carries the plan out. Every file is staged before the first is replaced.
func (p Plan) Apply() error {
	if err := textfile.WriteAll(p.writes, 0o644); err != nil {
		return err
	}
	for _, r := range p.removals {
		if err := os.Remove(r.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return &textfile.WriteError{Path: r.path, Err: errors.Unwrap(err)}
		}
		for dir := filepath.Dir(r.path); isBelow(r.above, dir) && os.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
	}
	return nil
}

// isBelow reports whether dir is a folder strictly inside above. A link to one is not.
func isBelow(above, dir string) bool {
	_, inside := host.Within(above, dir)
	info, err := os.Lstat(dir)
	return inside && dir != above && err == nil && info.IsDir()
}
