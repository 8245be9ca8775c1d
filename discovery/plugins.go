package discovery

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/host"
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
	// Claude Code keeps every version that it has had in cache/MARKETPLACE/PLUGIN/VERSION.
	pluginDir := filepath.Dir(root)
	marketplaceDir := filepath.Dir(pluginDir)
	cacheDir := filepath.Dir(marketplaceDir)
	if filepath.Base(cacheDir) != "cache" {
		return plugin{name: filepath.Base(root), root: root}
	}
	p := plugin{name: filepath.Base(pluginDir), root: root}
	installed := f.installedPlugins(filepath.Dir(cacheDir))
	if f.Client != clients.ClaudeCode || installed == nil {
		return p
	}

	all := installRecords(installed.Get(p.name + "@" + filepath.Base(marketplaceDir)))
	var ofThisVersion []*tree.Node
	for _, record := range all {
		if installsVersion(record, filepath.Base(root)) {
			ofThisVersion = append(ofThisVersion, record)
		}
	}
	p.off = len(all) == 0
	p.superseded = len(all) > 0 && len(ofThisVersion) == 0
	if len(ofThisVersion) == 1 {
		p.project = ofThisVersion[0].Get("projectPath").Value()
	}
	return p
}

// installedPlugins returns the table, by NAME@MARKETPLACE, in Claude Code's folder of plugins, or nil.
func (r *reader) installedPlugins(dir string) *tree.Node {
	return r.readDetails(dir, "installed_plugins.json").Get("plugins")
}

// installRecords returns the records in an item of that table, which older versions did not keep in a list.
func installRecords(item *tree.Node) []*tree.Node {
	if item.Is(tree.Object) {
		return []*tree.Node{item}
	}
	return item.Elements()
}

func installsVersion(record *tree.Node, version string) bool {
	path := strings.ReplaceAll(record.Get("installPath").Value(), `\`, "/")
	return strings.HasSuffix(strings.TrimRight(path, "/"), "/"+version) || record.Get("version").Value() == version
}

// pluginsOutsideCache returns the files of the Claude Code plugins that run from outside its cache.
func pluginsOutsideCache(r *reader, roots []clients.Glob) []source {
	var sources []source
	for _, root := range roots {
		dir := filepath.Join(root.Dir, filepath.Join(root.Names...))
		for _, item := range r.installedPlugins(dir).Members() {
			for _, record := range installRecords(item) {
				path := record.Get("installPath").Value()
				if _, cached := host.Within(filepath.Join(dir, "cache"), path); !cached && filepath.IsAbs(path) {
					sources = append(sources, claudePluginSources(path)...)
				}
			}
		}
	}
	return sources
}

// claudePluginSources returns the configs in a plugin's folder, each in the place that it would have in the cache.
func claudePluginSources(dir string) []source {
	var sources []source
	for _, name := range []string{claudeManifestDir + "/plugin.json", ".mcp.json"} {
		inCache, _ := clients.Match(".claude/plugins/cache/marketplace/plugin/version/"+name, true)
		sources = append(sources, sourcesAt(inCache.Place, []clients.Glob{{Dir: dir, Names: []string{name}}}, "", nil)...)
	}
	return sources
}

// pluginName prefers the name that a plugin or agent gives itself.
func (f *file) pluginName() string {
	switch {
	case f.Scope == clients.Subagent:
		return cmp.Or(f.root.Get("name").Value(), strings.TrimSuffix(filepath.Base(f.path), filepath.Ext(f.path)))
	case f.Format.Shape == clients.Manifest || f.Format.Shape == clients.Bundle:
		return cmp.Or(f.root.Get("name").Value(), f.plugin.name)
	case f.Scope == clients.Plugin && f.Client == clients.ClaudeCode:
		manifest := f.readDetails(f.plugin.root, claudeManifestDir, "plugin.json")
		return cmp.Or(manifest.Get("name").Value(), f.plugin.name)
	}
	return f.plugin.name
}

// namedSources returns the files of servers that a config brings in. They may not exist.
func (f *file) namedSources() []source {
	switch {
	case f.Client == clients.ClaudeCode && f.Format.Shape == clients.Manifest:
		return f.manifestSources()
	case f.Client == clients.Codex:
		return f.codexAgentSources()
	}
	return nil
}

// codexAgentSources returns the files that [agents.NAME] tables name.
func (f *file) codexAgentSources() []source {
	place := clients.Place{Client: f.Client, Scope: clients.Subagent, Format: clients.CodexAgent}
	here := f.m
	here.Cwd = filepath.Dir(f.path)
	var sources []source
	for _, agent := range f.root.Get("agents").Members() {
		if named := agent.Get("config_file").Value(); named != "" {
			sources = append(sources, source{Place: place, path: here.Abs(named), project: f.project})
		}
	}
	return sources
}

// manifestSources returns the files that the manifest of a Claude Code plugin names.
func (f *file) manifestSources() []source {
	declared := f.root.Get("mcpServers")
	paths := []string{".mcp.json", declared.Value()}
	for _, item := range declared.Elements() {
		paths = append(paths, item.Value())
	}
	place := clients.Place{Client: f.Client, Scope: clients.Plugin, Format: clients.PluginServers}
	var sources []source
	for _, path := range paths {
		rel := filepath.FromSlash(strings.TrimPrefix(path, "${CLAUDE_PLUGIN_ROOT}/"))
		isArchive := slices.Contains([]string{".mcpb", ".dxt"}, filepath.Ext(rel))
		if filepath.IsLocal(rel) && !isArchive {
			sources = append(sources, source{Place: place, path: filepath.Join(f.plugin.root, rel), project: f.project, pluginRoot: f.plugin.root})
		}
	}
	return sources
}
