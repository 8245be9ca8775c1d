package discovery

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/doorman/doorman/internal/file/tree"
)

// bundleEntries returns the one server of a Claude Desktop extension, with the user's settings for it.
func (f *file) bundleEntries(template entry) []entry {
	server := f.root.Get("server", "mcp_config")
	if server == nil {
		return nil
	}
	// Those of "Claude Extensions/NAME" are in "Claude Extensions Settings/NAME.json".
	settings := f.readDetails(filepath.Dir(f.plugin.root)+" Settings", filepath.Base(f.plugin.root)+".json")
	f.plugin.off = settings.Get("isEnabled").Equals(false)

	platform := f.m.OS
	if platform == "windows" {
		platform = "win32"
	}
	node := tree.Merge(server, server.Get("platform_overrides", platform))
	args := arrayNode("args")
	for _, arg := range node.Get("args").Elements() {
		for _, word := range f.bundleArgument(arg, settings) {
			if word.Scalar() {
				args.Items = append(args.Items, textNode("", word.Text, arg.Line))
			}
		}
	}
	node = tree.Merge(node, objectNode(server.Line, args))
	name := cmp.Or(f.plugin.name, f.root.Get("name").Value())
	return []entry{template.withItem(name, node)}
}

// bundleArgument puts the user's setting in place of an argument such as ${user_config.folders},
// since it says what the server reaches. A sensitive one stays as it is written.
func (f *file) bundleArgument(arg, settings *tree.Node) []*tree.Node {
	key := strings.TrimSuffix(strings.TrimPrefix(arg.Text, "${user_config."), "}")
	value := settings.Get("userConfig", key)
	sensitive := f.root.Get("user_config", key, "sensitive").Equals(true)
	if key == arg.Text || value == nil || sensitive {
		value = arg
	}
	if value.Is(tree.Array) {
		return value.Items
	}
	return []*tree.Node{value}
}
