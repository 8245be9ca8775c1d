package discovery

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/tree"
)

// A plugin is the plugin, extension or agent that a file belongs to.
type plugin struct {
	name, root string
	// project is the only one that it is installed for, or "".
	project string
	// off is set for one that is no longer installed, and superseded for an old copy of one that is.
	off, superseded bool
}

const claudeManifestDir = ".claude-plugin"

func (f *file) findPlugin() plugin {
	if f.Scope != clients.Plugin && f.Scope != clients.Extension {
		return plugin{}
	}
	root := cmp.Or(f.pluginRoot, filepath.Dir(f.path))
	if filepath.Base(root) == claudeManifestDir {
		root = filepath.Dir(root)
	}
	p := plugin{name: filepath.Base(root), root: root}
	// Claude Code keeps every version it has had in cache/<marketplace>/<plugin>/<version>.
	named := filepath.Dir(root)
	marketplace := filepath.Dir(named)
	if cache := filepath.Dir(marketplace); filepath.Base(cache) == "cache" {
		p.name = filepath.Base(named)
		index := f.beside(filepath.Dir(cache), "installed_plugins.json").Get("plugins")
		if f.Client != clients.ClaudeCode || index == nil {
			return p
		}
		all := installs(index.Get(p.name + "@" + filepath.Base(marketplace)))
		live := slices.DeleteFunc(slices.Clone(all), func(install *tree.Node) bool {
			path := strings.TrimRight(strings.ReplaceAll(install.Get("installPath").Value(), `\`, "/"), "/")
			return !strings.HasSuffix(path, "/"+filepath.Base(root)) && install.Get("version").Value() != filepath.Base(root)
		})
		p.off, p.superseded = len(all) == 0, len(all) > 0 && len(live) == 0
		if len(live) == 1 {
			p.project = live[0].Get("projectPath").Value()
		}
	}
	return p
}

// installs returns a plugin's records in installed_plugins.json, which older versions did not keep in a list.
func installs(records *tree.Node) []*tree.Node {
	if records.Is(tree.Object) {
		return []*tree.Node{records}
	}
	return records.Elements()
}

// pluginName prefers the name that a plugin or agent gives itself.
func (f *file) pluginName() string {
	switch {
	case f.Scope == clients.Subagent:
		return cmp.Or(f.root.Get("name").Value(), strings.TrimSuffix(filepath.Base(f.path), filepath.Ext(f.path)))
	case f.Format.Shape == clients.Manifest || f.Format.Shape == clients.Bundle:
		return cmp.Or(f.root.Get("name").Value(), f.plugin.name)
	case f.Scope == clients.Plugin && f.Client == clients.ClaudeCode:
		return cmp.Or(f.beside(f.plugin.root, claudeManifestDir, "plugin.json").Get("name").Value(), f.plugin.name)
	}
	return f.plugin.name
}

// named returns the files of servers that a plugin's manifest brings in. They may not exist.
func (f *file) named() []source {
	if f.Format.Shape != clients.Manifest || f.Client != clients.ClaudeCode {
		return nil
	}
	declared := f.root.Get("mcpServers")
	var sources []source
	for _, n := range append([]*tree.Node{text("", ".mcp.json", 0), declared}, declared.Elements()...) {
		rel := filepath.FromSlash(strings.TrimPrefix(n.Value(), "${CLAUDE_PLUGIN_ROOT}/"))
		if filepath.IsLocal(rel) && !slices.Contains([]string{".mcpb", ".dxt"}, filepath.Ext(rel)) {
			place := clients.Place{Client: f.Client, Scope: clients.Plugin, Format: clients.PluginServers}
			sources = append(sources, source{Place: place, path: filepath.Join(f.plugin.root, rel), project: f.project, pluginRoot: f.plugin.root})
		}
	}
	return sources
}

// bundle returns the one server of a Claude Desktop extension, with the user's settings for it.
func (f *file) bundle(e entry) []entry {
	server := f.root.Get("server", "mcp_config")
	if server == nil {
		return nil
	}
	platform := strings.Replace(f.m.OS, "windows", "win32", 1)
	e.name, e.node = cmp.Or(f.plugin.name, f.root.Get("name").Value()), tree.Merge(server, server.Get("platform_overrides", platform))
	settings := f.beside(filepath.Dir(f.plugin.root)+" Settings", filepath.Base(f.plugin.root)+".json")
	f.plugin.off = settings.Get("isEnabled").Equals(false)
	// A whole argument that is a setting, such as the folders to serve, says what the server reaches.
	args := &tree.Node{Kind: tree.Array, Key: "args"}
	for _, arg := range e.node.Get("args").Elements() {
		key := strings.TrimSuffix(strings.TrimPrefix(arg.Text, "${user_config."), "}")
		value := settings.Get("userConfig", key)
		if key == arg.Text || value == nil || f.root.Get("user_config", key, "sensitive").Equals(true) {
			value = arg
		}
		for _, word := range append(value.Elements(), value) {
			if word.Scalar() {
				args.Items = append(args.Items, text("", word.Text, arg.Line))
			}
		}
	}
	e.node = tree.Merge(e.node, object(server.Line, args))
	return []entry{e}
}

// consultCatalogs gives the servers that Docker's toolkit has switched on their images or addresses.
func (f *file) consultCatalogs(entries []entry) {
	if entries == nil {
		return
	}
	known := map[string]*tree.Node{}
	for _, path := range expand(clients.Glob{Dir: filepath.Dir(f.path), Names: []string{"catalogs", "*.yaml"}}, nil) {
		for _, server := range f.beside(path).Get("registry").Members() {
			known[server.Key] = server
		}
	}
	for i, e := range entries {
		line := e.node.Line
		if image := known[e.name].Get("image").Value(); image != "" {
			entries[i].node = object(line, &tree.Node{Kind: tree.Array, Key: "command", Items: []*tree.Node{text("", "docker", line), text("", "run", line), text("", image, line)}})
		} else if url := known[e.name].Get("remote", "url").Value(); url != "" {
			entries[i].node = object(line, text("url", url, line))
		}
	}
}
