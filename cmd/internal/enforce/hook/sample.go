package hook

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/discovery"
)

// Sample is a call with which to prove a hook. Set Server and Tool for an MCP
// call, or else Shell or Edit for one of the client's own tools.
type Sample struct {
	// Dir is the session's project folder. Windsurf's payload has no such field: run the hook there.
	Dir          string
	Server, Tool string
	// Arguments is a JSON object, or nil for none.
	Arguments jsontext.Value
	// URL or Argv is what Cursor and Gemini CLI say they are connected to.
	// The others say only the name, which the gate looks up in their configs.
	URL  string
	Argv []string
	// Shell is a command line to run, and Edit the path of a file to write.
	Shell, Edit string
}

// Payload returns what the client puts on the hook's stdin for a sample.
func (c Client) Payload(s Sample) []byte {
	p := payload{Event: eventPreToolUse, Cwd: s.Dir}
	switch c {
	case Codex:
		p.TurnID = jsontext.Value(`"sample"`)
	case Gemini:
		p.Event = eventBeforeTool
	case Cursor:
		p = payload{Event: eventCursorTool, CursorVersion: "sample", WorkspaceRoots: []string{s.Dir}}
	case Windsurf:
		p = payload{}
	}
	if s.Server != "" {
		p.callServer(c, s)
	} else {
		p.callBuiltIn(c, s)
	}
	data, _ := json.Marshal(p, jsontext.AllowInvalidUTF8(true))
	return data
}

func (p *payload) callServer(c Client, s Sample) {
	if p.ToolInput.sample = s.Arguments; s.Arguments == nil {
		p.ToolInput.sample = jsontext.Value("{}")
	}
	switch c {
	case ClaudeCode:
		p.ToolName, p.MCPServer.Name = "mcp__"+discovery.InToolNames(s.Server)+"__"+s.Tool, s.Server
	case Codex:
		p.ToolName = strings.ReplaceAll("mcp__"+discovery.InToolNames(s.Server)+"__"+s.Tool, "-", "_")
	case Gemini:
		p.ToolName = "mcp_" + s.Server + "_" + s.Tool
		p.MCPContext.ServerName, p.MCPContext.ToolName, p.MCPContext.URL = s.Server, s.Tool, s.URL
		if len(s.Argv) > 0 {
			p.MCPContext.Command, p.MCPContext.Args = s.Argv[0], s.Argv[1:]
		}
	case Cursor:
		p.Event, p.ToolName, p.MCPServerName, p.URL, p.Command = eventCursorMCP, s.Tool, s.Server, s.URL, strings.Join(s.Argv, " ")
		p.ToolInput.sample, _ = jsontext.AppendQuote(nil, p.ToolInput.sample)
	case Windsurf:
		p.ActionName, p.ToolInfo.ServerName, p.ToolInfo.ToolName = eventWindsurfMCP, s.Server, s.Tool
		p.ToolInfo.Arguments, p.ToolInput = p.ToolInput, input{}
	}
}

func (p *payload) callBuiltIn(c Client, s Sample) {
	switch {
	case c == Windsurf && s.Shell != "":
		p.ActionName, p.ToolInfo.CommandLine, p.ToolInfo.Cwd = eventWindsurfRun, s.Shell, s.Dir
	case c == Windsurf:
		p.ActionName, p.ToolInfo.FilePath = eventWindsurfEdit, s.Edit
	case s.Shell != "":
		p.ToolName = map[Client]string{ClaudeCode: "Bash", Codex: "Bash", Cursor: "Shell", Gemini: "run_shell_command"}[c]
		p.ToolInput = member("command", s.Shell)
	case c == Codex:
		p.ToolName, p.ToolInput = "apply_patch", member("command", "*** Begin Patch\n*** Add File: "+s.Edit+"\n+\n*** End Patch\n")
	case c == Gemini:
		p.ToolName, p.ToolInput = "write_file", member("file_path", s.Edit)
	default:
		p.ToolName, p.ToolInput = "Write", member("file_path", s.Edit)
	}
}

// member returns an object with one string in it.
func member(name, value string) input {
	object, _ := json.Marshal(map[string]string{name: value}, jsontext.AllowInvalidUTF8(true))
	return input{sample: object}
}
