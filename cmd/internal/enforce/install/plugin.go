package install

import (
	"fmt"
	"path/filepath"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/cmd/internal/enforce/install/plugin"
	"github.com/doorman/doorman/internal/file/textfile"
)

// hasPlugin reports whether a folder holds a copy of the plugin that Install made.
func hasPlugin(dir string) bool {
	text, _ := textfile.Read(filepath.Join(dir, plugin.MarkerFile))
	return plugin.IsMarker(text)
}

func (p *Plan) copyPlugin(dir, binary string) error {
	if textfile.Exists(dir) && !hasPlugin(dir) {
		return fmt.Errorf("%s is in the plugin's way, and doorman did not put it there", dir)
	}
	changed := false
	for _, f := range plugin.Copy(binary) {
		changed = p.write(filepath.Join(dir, f.Name), f.Data) || changed
	}
	if changed {
		p.step(hook.ClaudeCode, CopyPlugin, dir)
	}
	return nil
}

// removePlugin leaves whatever else a person has put in the folder.
func (p *Plan) removePlugin(dir string) {
	if !hasPlugin(dir) {
		return
	}
	p.step(hook.ClaudeCode, RemovePlugin, dir)
	for _, f := range plugin.Copy("") {
		p.removals = append(p.removals, removal{filepath.Join(dir, f.Name), filepath.Dir(filepath.Dir(dir))})
	}
}
