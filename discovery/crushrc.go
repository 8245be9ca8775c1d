package discovery

import (
	"cmp"
	"strings"

	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/file/tree"
)

// parseCrushrc turns a script's `mcp add NAME --flag value…` commands into the tree of a crush.json.
func parseCrushrc(source []byte) (*tree.Node, *tree.Error) {
	if len(source) > launch.MaxScript {
		return nil, &tree.Error{Cause: "larger than the limit of 64 KiB for a shell script"}
	}
	script, line, ok := launch.ParseScript(string(source))
	if !ok {
		return nil, &tree.Error{Line: line, Cause: "not a valid shell script"}
	}
	servers := withKey("mcp", objectNode(1))
	for _, s := range script.Statements {
		if len(s.Words) >= 3 && s.Words[0] == "mcp" && s.Words[1] == "add" {
			servers.Items = append(servers.Items, crushEntry(s.Words[2], s.Words[3:], s.Line))
		}
	}
	return objectNode(1, servers), nil
}

// crushEntry builds one server from the words after its name.
func crushEntry(name string, words []string, line int) *tree.Node {
	takeWord := func() string {
		if len(words) == 0 {
			return ""
		}
		word := words[0]
		words = words[1:]
		return word
	}
	args := arrayNode("args")
	env := withKey("env", objectNode(line))
	headers := withKey("headers", objectNode(line))
	server := withKey(name, objectNode(line, args, env, headers))
	for len(words) > 0 {
		flag, value, attached := strings.Cut(takeWord(), "=")
		valueFollows := flag == "--args" || len(words) > 0 && !strings.HasPrefix(words[0], "--")
		if !attached && valueFollows {
			value = takeWord()
		}
		switch flag {
		case "--args":
			args.Items = append(args.Items, textNode("", value, line))
		case "--env": // NAME VALUE
			env.Items = append(env.Items, textNode(value, takeWord(), line))
		case "--header": // NAME VALUE
			headers.Items = append(headers.Items, textNode(value, takeWord(), line))
		case "--disabled":
			server.Items = append(server.Items, &tree.Node{Kind: tree.Bool, Key: "disabled", Text: cmp.Or(value, "true"), Line: line})
		default:
			key := strings.ReplaceAll(strings.TrimLeft(flag, "-"), "-", "_")
			server.Items = append(server.Items, textNode(key, value, line))
		}
	}
	return server
}
