package discovery

import (
	"path/filepath"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/tree"
)

// fillFromCatalogs gives each entry of Docker's MCP Toolkit, which is only a name, its image or its address.
func (f *file) fillFromCatalogs(entries []entry) {
	if entries == nil {
		return
	}
	catalog := map[string]*tree.Node{}
	for _, path := range expandGlob(clients.Glob{Dir: filepath.Dir(f.path), Names: []string{"catalogs", "*.yaml"}}, nil) {
		for _, server := range f.readDetails(path).Get("registry").Members() {
			catalog[server.Key] = server
		}
	}
	for i, e := range entries {
		line := e.node.Line
		if image := catalog[e.name].Get("image").Value(); image != "" {
			command := arrayNode("command", textNode("", "docker", line), textNode("", "run", line), textNode("", image, line))
			entries[i].node = objectNode(line, command)
		} else if url := catalog[e.name].Get("remote", "url").Value(); url != "" {
			entries[i].node = objectNode(line, textNode("url", url, line))
		}
	}
}
