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

// switches maps to true for off.
type switches map[switchKey]bool

// add takes in a file's settings that switch servers off.
func (all switches) add(f *file) {
	exclude := func(list *tree.Node, project string) {
		for _, name := range list.Elements() {
			all[switchKey{client: f.Client, project: project, server: name.Text}] = true
		}
	}
	if f.Format.Exclusions != "" {
		exclude(at(f.root, f.Format.Exclusions), f.project)
	}
	switch {
	case f.Format.Shape == clients.ClaudeState:
		for _, project := range f.root.Get("projects").Members() {
			exclude(project.Get("disabledMcpjsonServers"), filepath.Clean(project.Key))
			exclude(project.Get("disabledMcpServers"), filepath.Clean(project.Key))
		}
	case f.Client == clients.ClaudeCode:
		for _, setting := range f.root.Get("enabledPlugins").Members() {
			name, _, _ := strings.Cut(setting.Key, "@")
			key := switchKey{client: f.Client, project: f.project, plugin: name}
			if off, seen := all[key]; !seen || off {
				all[key] = setting.Equals(false)
			}
			// A plugin that one project turns on still runs.
			if key.project = ""; setting.Equals(true) {
				all[key] = false
			}
		}
	case f.Client == clients.Gemini && f.Scope == clients.User:
		for _, setting := range f.beside(filepath.Dir(f.path), "mcp-server-enablement.json").Members() {
			if setting.Get("enabled").Equals(false) {
				all[switchKey{client: f.Client, server: setting.Key}] = true
			}
		}
	}
}

// off reports whether a setting switches a server off wherever it is defined to run.
func (all switches) off(s Server) bool {
	if s.Plugin != "" && all[switchKey{client: s.Client, project: s.Project, plugin: s.Plugin}] {
		return true
	}
	// Claude Code's user-wide list rejects only what a project defines.
	everywhere := s.Client != clients.ClaudeCode || s.Scope == clients.Project
	return everywhere && all[switchKey{client: s.Client, server: s.Name}] ||
		s.Project != "" && all[switchKey{client: s.Client, project: s.Project, server: s.Name}]
}
