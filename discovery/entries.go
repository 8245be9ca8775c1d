package discovery

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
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

// maxProject bounds a project's path, which each of its servers repeats. Linux and macOS open no longer one.
const maxProject = 4096

// entries returns the items of every table that the file's client reads.
func (f *file) entries() []entry {
	own := entry{client: f.Client, scope: f.Scope, project: cmp.Or(f.project, f.plugin.project)}
	if f.Format.Shape == clients.Bundle {
		return f.bundle(own)
	}
	var found []entry
	wrapped := false
	for _, key := range f.Format.Keys {
		table := at(f.root, key)
		wrapped = wrapped || table != nil
		found = append(found, f.table(table, key, own)...)
	}
	if table := f.root.Get(f.Format.Foreign); f.Format.Foreign != "" && table != nil {
		foreign := own
		foreign.client, wrapped = f.Format.ForeignClient, true
		found = append(found, f.table(table, f.Format.Foreign, foreign)...)
	}
	if f.Format.Bare && !wrapped {
		for _, member := range f.root.Members() {
			if own.name, own.node = member.Key, member; launches(member) {
				found = append(found, own)
			}
		}
	}
	if f.Format.Shape == clients.ClaudeState {
		for _, project := range f.root.Get("projects").Members() {
			if len(project.Key) > maxProject {
				f.fault(project.Line, "a project's path is longer than the limit of 4,096 bytes; its servers are not read")
				continue
			}
			local := entry{client: f.Client, scope: clients.Local, project: filepath.Clean(project.Key)}
			found = append(found, f.table(project.Get("mcpServers"), "mcpServers", local)...)
		}
	}
	if line := at(f.root, "mcp/serverCommand"); line.Is(tree.String) && f.Format.Exclusions == "mcp/excluded" {
		own.name, own.node = "mcp", object(line.Line, keyed("command", line))
		found = append(found, own)
	}
	if f.Format.Shape == clients.Catalogued {
		f.consultCatalogs(found)
	}
	return found
}

// table returns the items of one table, as copies of like.
func (f *file) table(table *tree.Node, key string, like entry) []entry {
	// Under these keys clients also keep settings, and files that are only guessed at keep anything.
	mixed := key == "mcp" || f.Client == clients.Unknown && !strings.Contains(key, "mcp")
	var found []entry
	add := func(name string, node *tree.Node) {
		like.name, like.node = name, node
		comment := strings.IndexAny(name, "/_$#") == 0 || strings.Contains(name, "comment")
		if node.Is(tree.Object) && (!mixed || launches(node) || name != "servers" && f.Client != clients.Unknown) || !node.Absent() && !mixed && !comment {
			found = append(found, like)
		}
	}
	switch {
	case table.Is(tree.Object):
		members := table.Members()
		for _, member := range members {
			add(member.Key, member)
		}
		for _, member := range table.Items {
			if len(members) > 0 && member == members[0] {
				members = members[1:]
			} else {
				f.ignore(member.Key, member, "a later entry of the same name replaces it")
			}
		}
	case table.Is(tree.Array):
		for i, item := range table.Items {
			name := cmp.Or(item.First("name", "id").Value(), fmt.Sprintf("#%d", i+1))
			switch members := item.Members(); {
			case members == nil: // the name of a server or a file that is elsewhere
			case len(members) == 1 && launches(members[0]) && (f.Format.List || f.Format.Shape == clients.Manifest):
				add(members[0].Key, members[0])
			case f.Format.List:
				add(name, item)
			default:
				f.ignore(name, item, key+" is a list here, and the client reads a table")
			}
		}
	case table.Scalar() && !mixed && f.Format.Shape != clients.Manifest:
		f.fault(table.Line, key+" must be a table of servers")
	}
	return found
}

func (f *file) ignore(name string, node *tree.Node, reason string) {
	if len(f.config.Ignored) == maxServers {
		f.fault(node.Line, "it holds more than the limit of 50,000 ignored entries; those from here on are not listed")
		return
	}
	f.config.Ignored = append(f.config.Ignored, Ignored{Name: safeName(name), Line: node.Line, Reason: reason})
	f.config.Dormant = append(f.config.Dormant, Dormant{safeName(name), readFields(node, f.Format).Definition})
}

// noteStrays lists the servers that were put under a key that the client does not read.
func (f *file) noteStrays(entries []entry) {
	if f.Format.Shape == clients.Bundle {
		return
	}
	read := map[*tree.Node]bool{}
	for _, e := range entries {
		read[e.node] = true
	}
	for _, key := range f.Format.Keys {
		read[at(f.root, key)] = true
	}
	reason := clients.Title(f.Client) + " reads no servers from this file"
	if f.Format.Keys != nil {
		reason = fmt.Sprintf("%s reads servers only under %s", clients.Title(f.Client), strings.ReplaceAll(f.Format.Keys[0], "/", "."))
	}
	var search func(parent *tree.Node, depth int)
	search = func(parent *tree.Node, depth int) {
		table := slices.Contains([]string{"servers", "mcpservers", "mcp_servers", "mcp-servers", "mcp"}, strings.ToLower(parent.Key))
		for _, item := range parent.Items {
			unwrapped := depth == 0 && (item.Get("args") != nil || strings.Contains(item.First(urlKeys...).Value(), "mcp"))
			switch {
			case read[item]:
			case launches(item) && (table || unwrapped):
				f.ignore(cmp.Or(item.Key, item.First("name", "id").Value()), item, reason)
			case depth < 4:
				search(item, depth+1)
			}
		}
	}
	if f.root != nil {
		search(f.root, 0)
	}
}

func object(line int, members ...*tree.Node) *tree.Node {
	return &tree.Node{Kind: tree.Object, Line: line, Items: members}
}

// keyed returns a copy of a value as a member named key.
func keyed(key string, value *tree.Node) *tree.Node {
	member := *value
	member.Key = key
	return &member
}

func text(key, value string, line int) *tree.Node {
	return &tree.Node{Kind: tree.String, Key: key, Text: value, Line: line}
}
