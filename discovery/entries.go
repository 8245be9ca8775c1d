package discovery

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/tree"
)

// An entry is one named item in a table of servers.
type entry struct {
	name    string
	node    *tree.Node
	client  string
	scope   clients.Scope
	project string
}

// withItem returns an entry of the same client, scope and project.
func (e entry) withItem(name string, node *tree.Node) entry {
	e.name = name
	e.node = node
	return e
}

// entries returns the items of every table that the file's client reads.
func (f *file) entries() []entry {
	template := entry{client: f.Client, scope: f.Scope, project: cmp.Or(f.project, f.plugin.project)}
	if f.Format.Shape == clients.Bundle {
		return f.bundleEntries(template)
	}
	var found []entry
	hasTable := false
	for _, key := range f.Format.Keys {
		if table := nodeAt(f.root, key); table != nil {
			hasTable = true
			found = append(found, f.tableEntries(table, key, template)...)
		}
	}
	if table := f.root.Get(f.Format.Foreign); f.Format.Foreign != "" && table != nil {
		hasTable = true
		foreign := template
		foreign.client = f.Format.ForeignClient
		found = append(found, f.tableEntries(table, f.Format.Foreign, foreign)...)
	}
	if f.Format.Bare && !hasTable {
		for _, member := range f.root.Members() {
			if looksLikeServer(member) {
				found = append(found, template.withItem(member.Key, member))
			}
		}
	}
	if f.Format.Shape == clients.ClaudeState {
		found = append(found, f.localEntries()...)
	}
	// Gemini CLI's settings, and those of its forks, may give one more server as a command line alone.
	hasGeminiSettings := f.Format.Exclusions == "mcp/excluded"
	if command := nodeAt(f.root, "mcp/serverCommand"); hasGeminiSettings && command.Is(tree.String) {
		found = append(found, template.withItem("mcp", objectNode(command.Line, withKey("command", command))))
	}
	if f.Format.Shape == clients.Catalogued {
		f.fillFromCatalogs(found)
	}
	return found
}

// maxProjectPath bounds a project's path, which each of its servers repeats. Linux and macOS cannot open a longer one.
const maxProjectPath = 4096

// localEntries returns the servers that Claude Code's state has for single projects.
func (f *file) localEntries() []entry {
	var found []entry
	for _, project := range f.root.Get("projects").Members() {
		if len(project.Key) > maxProjectPath {
			f.fault(project.Line, "a project's path is longer than the limit of 4,096 bytes; its servers are not read")
			continue
		}
		template := entry{client: f.Client, scope: clients.Local, project: filepath.Clean(project.Key)}
		found = append(found, f.tableEntries(project.Get("mcpServers"), "mcpServers", template)...)
	}
	return found
}

// tableEntries returns the items of the table under a key, with the client, scope and project of template.
func (f *file) tableEntries(table *tree.Node, key string, template entry) []entry {
	// Under "mcp" clients also keep settings, and a file that is only guessed at may keep anything.
	mixed := key == "mcp" || f.Client == clients.Unknown && !strings.Contains(key, "mcp")
	var found []entry
	add := func(name string, node *tree.Node) {
		if f.meantAsServer(name, node, mixed) {
			found = append(found, template.withItem(name, node))
		}
	}
	switch {
	case table.Is(tree.Object):
		for _, member := range table.Members() {
			add(member.Key, member)
		}
		f.ignoreReplaced(table)
	case table.Is(tree.Array):
		for i, item := range table.Items {
			members := item.Members()
			if members == nil { // the name of a server or a file that is elsewhere
				continue
			}
			name := cmp.Or(item.First("name", "id").Value(), fmt.Sprintf("#%d", i+1))
			isOneKeyTable := len(members) == 1 && looksLikeServer(members[0])
			switch {
			case isOneKeyTable && (f.Format.List || f.Format.Shape == clients.Manifest):
				add(members[0].Key, members[0])
			case f.Format.List:
				add(name, item)
			default:
				f.ignore(name, item, key+" is a list here, and the client reads a table")
			}
		}
	case table.Scalar() && !mixed && f.Format.Shape != clients.Manifest: // a manifest may name a file instead
		f.fault(table.Line, key+" must be a table of servers")
	}
	return found
}

// meantAsServer reports whether an item of a table is a server, even a malformed one.
// A mixed table holds other things too, so it takes more to count there.
func (f *file) meantAsServer(name string, node *tree.Node, mixed bool) bool {
	if !node.Is(tree.Object) {
		isComment := strings.IndexAny(name, "/_$#") == 0 || strings.Contains(name, "comment")
		return !mixed && !node.Absent() && !isComment
	}
	if !mixed || looksLikeServer(node) {
		return true
	}
	// mcp.servers is a table of its own.
	return f.Client != clients.Unknown && name != "servers"
}
