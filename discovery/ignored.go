package discovery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/tree"
)

// ignore lists an entry that the client will not start.
func (f *file) ignore(name string, node *tree.Node, reason string) {
	if len(f.config.Ignored) == maxServers {
		f.fault(node.Line, "it holds more than the limit of 50,000 ignored entries; those from here on are not listed")
		return
	}
	name = safeName(name)
	f.config.Ignored = append(f.config.Ignored, Ignored{Name: name, Line: node.Line, Reason: reason})
	f.config.Dormant = append(f.config.Dormant, Dormant{Name: name, Definition: readFields(node, f.Format).Definition})
}

// ignoreReplaced lists the items of a table that a later one of the same name replaces.
func (f *file) ignoreReplaced(table *tree.Node) {
	// Members are Items without those, in the same order.
	kept := table.Members()
	for _, item := range table.Items {
		if len(kept) > 0 && item == kept[0] {
			kept = kept[1:]
		} else {
			f.ignore(item.Key, item, "a later entry of the same name replaces it")
		}
	}
}

// tableNames are the keys, in lower case, that people take to hold servers.
var tableNames = []string{"servers", "mcpservers", "mcp_servers", "mcp-servers", "mcp"}

const maxMisplacedDepth = 4

// ignoreMisplaced lists the servers that were put under a key that the client does not read.
func (f *file) ignoreMisplaced(entries []entry) {
	if f.root == nil || f.Format.Shape == clients.Bundle {
		return
	}
	alreadyRead := map[*tree.Node]bool{}
	for _, e := range entries {
		alreadyRead[e.node] = true
	}
	for _, key := range f.Format.Keys {
		alreadyRead[nodeAt(f.root, key)] = true
	}
	reason := clients.Title(f.Client) + " reads no servers from this file"
	if f.Format.Keys != nil {
		reason = fmt.Sprintf("%s reads servers only under %s", clients.Title(f.Client), dotted(f.Format.Keys[0]))
	}

	var search func(parent *tree.Node, depth int)
	search = func(parent *tree.Node, depth int) {
		inTable := slices.Contains(tableNames, strings.ToLower(parent.Key))
		for _, item := range parent.Items {
			if alreadyRead[item] {
				continue
			}
			// At the top level, many things that are no server have a command or a URL.
			lacksItsTable := depth == 0 && (item.Get("args") != nil || strings.Contains(item.First(urlKeys...).Value(), "mcp"))
			if looksLikeServer(item) && (inTable || lacksItsTable) {
				f.ignore(cmp.Or(item.Key, item.First("name", "id").Value()), item, reason)
			} else if depth < maxMisplacedDepth {
				search(item, depth+1)
			}
		}
	}
	search(f.root, 0)
}
