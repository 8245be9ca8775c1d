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
	servers := keyed("mcp", object(1))
	for _, s := range script.Statements {
		if len(s.Words) < 3 || s.Words[0] != "mcp" || s.Words[1] != "add" {
			continue
		}
		args, env, headers := &tree.Node{Kind: tree.Array, Key: "args"}, keyed("env", object(s.Line)), keyed("headers", object(s.Line))
		server := keyed(s.Words[2], object(s.Line, args, env, headers))
		for words := s.Words[3:]; len(words) > 0; {
			next := func() (word string) {
				if len(words) > 0 {
					word, words = words[0], words[1:]
				}
				return word
			}
			flag, value, attached := strings.Cut(next(), "=")
			if !attached && (flag == "--args" || len(words) > 0 && !strings.HasPrefix(words[0], "--")) {
				value = next()
			}
			switch flag {
			case "--args":
				args.Items = append(args.Items, text("", value, s.Line))
			case "--env":
				env.Items = append(env.Items, text(value, next(), s.Line))
			case "--header":
				headers.Items = append(headers.Items, text(value, next(), s.Line))
			case "--disabled":
				server.Items = append(server.Items, &tree.Node{Kind: tree.Bool, Key: "disabled", Text: cmp.Or(value, "true"), Line: s.Line})
			default:
				server.Items = append(server.Items, text(strings.ReplaceAll(strings.TrimLeft(flag, "-"), "-", "_"), value, s.Line))
			}
		}
		servers.Items = append(servers.Items, server)
	}
	return object(1, servers), nil
}
