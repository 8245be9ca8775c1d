package doctor

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/cmd/internal/enforce/install"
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
	index := parse(install.Locate(m, clients.ClaudePlugins+"/installed_plugins.json")[0])
	for _, records := range index.Get("plugins").Members() {
		if !strings.HasPrefix(records.Key, name+"@") {
			continue
		}
		enabled := decisive(settingsOf(m, hook.ClaudeCode), true, "enabledPlugins", records.Key) != nil
		// Older versions kept one record instead of a list.
		for _, record := range append([]*tree.Node{records}, records.Elements()...) {
			dir, project := record.Get("installPath").Value(), record.Get("projectPath").Value()
			if _, here := host.Within(project, m.Cwd); dir != "" && (here || project == "") {
				all = append(all, installedPlugin{records.Key, dir, enabled})
			}
		}
	}
	return all
}

func (e *examination) plugins(ctx context.Context) error {
	for _, p := range installedPlugins(e.at.Machine, plugin.Name) {
		hooks := filepath.Join(p.dir, plugin.HooksFile)
		if !p.enabled {
			e.Hooks = append(e.Hooks, Hook{Path: hooks, Scope: clients.Plugin, State: NotWired})
			e.note("Run `claude plugin enable "+p.id+"`.", "the plugin %s is installed but not enabled", p.id)
		} else if err := e.file(ctx, settingsFile{hooks, clients.Plugin, true}); err != nil {
			return err
		}
	}
	return nil
}
