package discovery

import (
	"path/filepath"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/tree"
)

// A switchKey names what a setting outside an entry turns on or off.
type switchKey struct {
	client string
	// project is the only one that it holds in, or "".
	project string
	// Either a server's name or a plugin's is set.
	server, plugin string
}

// switches are the settings, in any file, that turn servers and plugins on or off. True is off.
type switches map[switchKey]bool

// add takes in a file's settings that switch servers off.
func (all switches) add(f *file) {
	if f.Format.Exclusions != "" {
		all.turnOff(f.Client, f.project, nodeAt(f.root, f.Format.Exclusions))
	}
	switch {
	case f.Format.Shape == clients.ClaudeState:
		for _, project := range f.root.Get("projects").Members() {
			dir := filepath.Clean(project.Key)
			all.turnOff(f.Client, dir, project.Get("disabledMcpjsonServers"))
			all.turnOff(f.Client, dir, project.Get("disabledMcpServers"))
		}
	case f.Client == clients.ClaudeCode:
		all.addEnabledPlugins(f)
	case f.Client == clients.Gemini && f.Scope == clients.User:
		for _, setting := range f.readDetails(filepath.Dir(f.path), "mcp-server-enablement.json").Members() {
			if setting.Get("enabled").Equals(false) {
				all[switchKey{client: f.Client, server: setting.Key}] = true
			}
		}
	}
}

func (all switches) turnOff(client, project string, serverNames *tree.Node) {
	for _, name := range serverNames.Elements() {
		all[switchKey{client: client, project: project, server: name.Text}] = true
	}
}

// addEnabledPlugins reads Claude Code's {"NAME@MARKETPLACE": true}. Where settings disagree, the plugin is on.
func (all switches) addEnabledPlugins(f *file) {
	for _, setting := range f.root.Get("enabledPlugins").Members() {
		name, _, _ := strings.Cut(setting.Key, "@")
		here := switchKey{client: f.Client, project: f.project, plugin: name}
		if off, seen := all[here]; !seen || off {
			all[here] = setting.Equals(false)
		}
		// A plugin that one project turns on still runs.
		if setting.Equals(true) {
			all[switchKey{client: f.Client, plugin: name}] = false
		}
	}
}

// off reports whether a setting switches a server off wherever it is defined to run.
func (all switches) off(s Server) bool {
	if s.Plugin != "" && all[switchKey{client: s.Client, project: s.Project, plugin: s.Plugin}] {
		return true
	}
	if s.Project != "" && all[switchKey{client: s.Client, project: s.Project, server: s.Name}] {
		return true
	}
	// Claude Code's user-wide list rejects only what a project defines.
	userListApplies := s.Client != clients.ClaudeCode || s.Scope == clients.Project
	return userListApplies && all[switchKey{client: s.Client, server: s.Name}]
}
