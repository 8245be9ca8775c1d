package install

import (
	"fmt"
	"path/filepath"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/cmd/internal/enforce/install/plugin"
	"github.com/doorman/doorman/internal/file/textfile"
)

// pluginDir is where Claude Code loads a plugin from without a marketplace. No other client has one.
func (r Request) pluginDir(c *hook.Client) (dir string, ok bool) {
	if c != hook.ClaudeCode {
		return "", false
	}
	return filepath.Join(filepath.Dir(c.Files(r.Machine, r.Scope)[0]), "skills", plugin.Name), true
}

// hasPlugin reports whether a folder holds a copy of the plugin that Install made.
func hasPlugin(dir string) bool {
	text, _ := textfile.Read(filepath.Join(dir, plugin.MarkerFile))
	return plugin.IsMarker(text)
}

// copyPlugin also renews a copy that was not asked for, which must not go on naming a binary that has moved.
func (p *Plan) copyPlugin(r Request, c *hook.Client) error {
	dir, ok := r.pluginDir(c)
	if !ok || !r.Plugin && !hasPlugin(dir) {
		return nil
	}
	if textfile.Exists(dir) && !hasPlugin(dir) {
		return fmt.Errorf("%s is in the plugin's way, and doorman did not put it there", dir)
	}
	changed := false
	for _, f := range plugin.Copy(r.Binary) {
		changed = p.write(filepath.Join(dir, f.Name), f.Data) || changed
	}
	if changed {
		p.step(c, CopyPlugin, dir)
	}
	return nil
}

// removePlugin leaves whatever else a person has put in the folder.
func (p *Plan) removePlugin(r Request, c *hook.Client) {
	dir, ok := r.pluginDir(c)
	if !ok || !hasPlugin(dir) {
		return
	}
	p.step(c, RemovePlugin, dir)
	for _, f := range plugin.Copy("") {
		p.removals = append(p.removals, removal{path: filepath.Join(dir, f.Name), above: filepath.Dir(filepath.Dir(dir))})
	}
}
