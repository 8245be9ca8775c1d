package doctor

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/cmd/internal/enforce/install/plugin"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/host"
)

// An installedPlugin is one that Claude Code took from a marketplace.
type installedPlugin struct {
	id, dir string
	enabled bool
}

// installedPlugins returns the plugins of a name that apply in this project.
func installedPlugins(m host.Machine, name string) []installedPlugin {
	var all []installedPlugin
	index := hook.SettingsFile{Path: hook.Locate(m, clients.ClaudePlugins+"/installed_plugins.json")[0]}.Parse()
	for _, records := range index.Get("plugins").Members() {
		if !strings.HasPrefix(records.Key, name+"@") {
			continue
		}
		enabled := hook.SetTo(true, hook.ClaudeCode.SettingsFiles(m), "enabledPlugins", records.Key) != nil
		// Older versions kept one record instead of a list.
		for _, record := range append([]*tree.Node{records}, records.Elements()...) {
			dir, project := record.Get("installPath").Value(), record.Get("projectPath").Value()
			_, here := host.Within(project, m.Cwd)
			if dir != "" && (here || project == "") {
				all = append(all, installedPlugin{id: records.Key, dir: dir, enabled: enabled})
			}
		}
	}
	return all
}

// examinePlugins finds the gate in doorman's plugin, which only Claude Code has.
func (e *examination) examinePlugins(ctx context.Context) error {
	if e.client != hook.ClaudeCode {
		return nil
	}
	for _, p := range installedPlugins(e.session.Machine, plugin.Name) {
		hooks := filepath.Join(p.dir, plugin.HooksFile)
		if !p.enabled {
			e.Hooks = append(e.Hooks, Hook{Path: hooks, Scope: clients.Plugin, State: NotWired})
			e.note("Run `claude plugin enable "+p.id+"`.", "the plugin %s is installed but not enabled", p.id)
			continue
		}
		if err := e.examineFile(ctx, hook.SettingsFile{Path: hooks, Scope: clients.Plugin}); err != nil {
			return err
		}
	}
	return nil
}
