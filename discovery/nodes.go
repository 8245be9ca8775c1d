package discovery

import (
	"strings"

	"github.com/doorman/doorman/internal/file/tree"
)

// nodeAt follows a slash-separated key path, as a clients.Format writes them.
func nodeAt(n *tree.Node, path string) *tree.Node { return n.Get(strings.Split(path, "/")...) }

// dotted writes such a path as people do.
func dotted(path string) string { return strings.ReplaceAll(path, "/", ".") }

// The functions below build trees, which is how an unusual format is turned into a usual entry.

func objectNode(line int, members ...*tree.Node) *tree.Node {
	return &tree.Node{Kind: tree.Object, Line: line, Items: members}
}

func arrayNode(key string, items ...*tree.Node) *tree.Node {
	return &tree.Node{Kind: tree.Array, Key: key, Items: items}
}

func textNode(key, value string, line int) *tree.Node {
	return &tree.Node{Kind: tree.String, Key: key, Text: value, Line: line}
}

// withKey returns a copy of a value as a member named key.
func withKey(key string, value *tree.Node) *tree.Node {
	member := *value
	member.Key = key
	return &member
}
