package discovery

import "github.com/doorman/doorman/discovery/clients"

// InToolNames spells a server's name as Claude Code does in mcp__SERVER__TOOL,
// which is how registries written for clembot-doorman know it.
func InToolNames(name string) string { return mangle(name, true) }

// alias returns a server's name as its client writes it in tool names, or "" if the client keeps it as it is.
func alias(s Server) string {
	switch {
	case !clients.ByID(s.Client).RespellsNames:
		return ""
	case s.Client == clients.ClaudeCode && s.Scope == clients.Plugin:
		return InToolNames("plugin:" + s.Plugin + ":" + s.Name)
	}
	return InToolNames(s.Name)
}
