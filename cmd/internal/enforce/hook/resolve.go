package hook

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry/gate"
)

// lookUp finds the definitions that a call may mean in its client's configs.
func (c *call) lookUp(at standing.Session) discovery.Resolution {
	ask := discovery.Call{Client: string(c.client), Server: c.server, Tool: c.fullName, Source: c.source, Dirs: c.dirs}
	if c.server != "" || c.fullName != "" {
		return discovery.Lookup(at.Machine, ask)
	}
	// Older builds of Cursor put the server's name where the command belongs.
	if ask.Server = strings.Join(c.stated.argv, " "); ask.Server != "" {
		if found := discovery.Lookup(at.Machine, ask); len(found.Matches) > 0 {
			c.server, c.stated = ask.Server, stated{}
			return found
		}
	}
	return discovery.Resolution{}
}

// actions returns one action for each server that the call may be for, or none if it names no server.
func (c call) actions(at standing.Session, matches []discovery.Match) []gate.Action {
	live, err := c.stated.server(at, c.server)
	if err != nil {
		return nil
	}
	var actions []gate.Action
	explained := false
	for _, match := range matches {
		server := c.defined(at, match.Server)
		live.Untrusted = live.Untrusted || server.Untrusted
		if c.stated.isDefinedBy(match.Server.Definition) {
			// The registry allows the definition as written. What its variables expand to can still be denied.
			explained, server.Also = true, slices.Concat(server.Also, live.Also, []identity.Use{live.Use})
		}
		explained = explained || server.Use == live.Use
		actions = append(actions, c.action(server, match.Tool))
	}
	// With wiki__other defined and judged too, the name has no other reading left.
	if slices.ContainsFunc(actions, func(a gate.Action) bool { return !a.Ambiguous }) {
		for i := range actions {
			actions[i].Ambiguous = false
		}
	}
	switch {
	case !live.Identity.IsZero() && !explained:
		return append(actions, c.action(live, ""))
	case len(actions) > 0:
		return actions
	}
	return c.undefined(at)
}

// defined is the server that a config defines.
func (c call) defined(at standing.Session, s discovery.Server) gate.Server {
	server := at.Defined(s)
	// Any client may fall back on a tool name of Claude Code's kind.
	if c.fullName != "" && server.Alias == "" {
		server.Alias = discovery.InToolNames(s.Name)
	}
	return server
}

// undefined is the action on a server that is in no file, such as a connector.
func (c call) undefined(at standing.Session) []gate.Action {
	name, tool := c.server, ""
	if server, own, ok := discovery.SplitToolName(c.fullName); ok && name == "" {
		name, tool = server, own
	}
	if name == "" {
		return nil
	}
	server := gate.Server{Subject: identity.Subject{Name: name, Untrusted: c.source == string(clients.Project) && !at.Trusted()}}
	server.Hyphenless = c.client == Codex && c.server == ""
	if c.server != "" && c.client == ClaudeCode {
		server.Alias = discovery.InToolNames(name)
	}
	return []gate.Action{c.action(server, tool)}
}

// action is the call, made to one server. tool is the tool's name as far as a lookup told it.
func (c call) action(server gate.Server, tool string) gate.Action {
	a := gate.Action{Server: server, Tool: c.tool, Arguments: c.arguments, Dir: c.cwd}
	if c.fullName == "" {
		return a
	}
	rest, prefixed := strings.CutPrefix(c.fullName, "mcp__"+server.Alias+"__")
	if !prefixed {
		_, rest, _ = discovery.SplitToolName(c.fullName)
	}
	a.Tool, a.Lossy = cmp.Or(tool, rest, c.fullName), true
	// Claude Code also runs servers that are in no file, and any of them could be named wiki__other.
	a.Ambiguous = c.server == "" && strings.Contains(a.Tool, "__") && (c.client == ClaudeCode || server.Origin == "")
	return a
}

// server is what the client says it is connected to. It has no identity if the client does not say.
func (s stated) server(at standing.Session, name string) (gate.Server, error) {
	if s.url != "" {
		id, err := identity.FromURL(s.url)
		return gate.Server{Subject: identity.Subject{Name: name, Use: identity.Use{Identity: id}}}, err
	}
	if len(s.argv) == 0 {
		return gate.Server{}, nil
	}
	return at.Launched(name, launch.Command{Argv: s.argv, Cwd: at.Machine.Abs(s.cwd)}), nil
}

// isDefinedBy reports whether what the client states could be a definition with its variables expanded.
func (s stated) isDefinedBy(d discovery.Definition) bool {
	if s.url != "" {
		return expandsTo(d.URL.Reveal(), s.url)
	}
	written := strings.Join(strings.Fields(strings.Join(d.Argv(), " ")), " ")
	return len(s.argv) > 0 && expandsTo(written, strings.Join(strings.Fields(strings.Join(s.argv, " ")), " "))
}

// expandsTo reports whether text has the literal parts of written, in order.
func expandsTo(written, text string) bool {
	parts := strings.Split(written, "$")
	text, ok := strings.CutPrefix(text, parts[0])
	for i := 1; ok && i < len(parts); i++ {
		literal := strings.TrimLeftFunc(parts[i], func(r rune) bool { return r == '_' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' })
		if strings.HasPrefix(parts[i], "{") {
			_, literal, _ = strings.Cut(parts[i], "}")
		}
		if i == len(parts)-1 {
			return strings.HasSuffix(text, literal)
		}
		_, text, ok = strings.Cut(text, literal)
	}
	return ok && text == ""
}
