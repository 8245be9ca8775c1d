package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/registry/gate"
)

// payload is the fields that the gate uses, of all clients together.
type payload struct {
	Event     string `json:"hook_event_name,omitempty"`
	Cwd       string `json:"cwd,omitempty"`
	ToolName  string `json:"tool_name,omitempty"`
	ToolInput input  `json:"tool_input,omitzero"`

	// Claude Code
	MCPServer struct {
		Name   string `json:"name"`
		Source string `json:"source,omitempty"`
	} `json:"mcp_server,omitzero"`

	// Codex
	TurnID jsontext.Value `json:"turn_id,omitzero"`

	// Cursor
	CursorVersion  string   `json:"cursor_version,omitempty"`
	WorkspaceRoots []string `json:"workspace_roots,omitempty"`
	MCPServerName  string   `json:"mcp_server_name,omitempty"`
	MCPServerURL   string   `json:"mcp_server_url,omitempty"`
	URL            string   `json:"url,omitempty"`
	Command        string   `json:"command,omitempty"`

	// Gemini CLI
	MCPContext struct {
		ServerName string   `json:"server_name"`
		ToolName   string   `json:"tool_name"`
		URL        string   `json:"url,omitempty"`
		Command    string   `json:"command,omitempty"`
		Args       []string `json:"args,omitempty"`
		Cwd        string   `json:"cwd,omitempty"`
	} `json:"mcp_context,omitzero"`

	// Windsurf
	ActionName string `json:"agent_action_name,omitempty"`
	ToolInfo   struct {
		ServerName  string `json:"mcp_server_name,omitempty"`
		ToolName    string `json:"mcp_tool_name,omitempty"`
		Arguments   input  `json:"mcp_tool_arguments,omitzero"`
		CommandLine string `json:"command_line,omitempty"`
		FilePath    string `json:"file_path,omitempty"`
		Cwd         string `json:"cwd,omitempty"`
	} `json:"tool_info,omitzero"`
}

// input is a tool's arguments: as JSON in a sample, and read in the same pass as a payload.
type input struct {
	sample    jsontext.Value
	arguments gate.Arguments
}

func (i input) MarshalJSON() ([]byte, error) { return i.sample, nil }

// UnmarshalJSONFrom lets names repeat: every value is judged, and tracking millions of names is slow.
func (i *input) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	return json.UnmarshalDecode(in, &i.arguments, jsontext.AllowDuplicateNames(true))
}

// call is a payload in terms that all clients share.
type call struct {
	client Client
	// other is set for a tool that is none of the gate's business.
	other bool
	// imported is set for an MCP call that Cursor hands to a hook of Claude Code's, with no word of the server.
	imported bool
	kind     gate.Kind
	// server is the name as configured, and source where, if the client says.
	server, source string
	// fullName is the client's lossy name for server and tool together; without it, tool is exact.
	fullName, tool string
	stated         stated
	arguments      gate.Arguments
	// dirs are the session's project folders, and cwd where the tool runs.
	dirs []string
	cwd  string
}

// stated is what the client says that it is connected to.
type stated struct {
	url  string
	argv []string
	cwd  string
}

// parse reads a payload. given is the value of --client, or "".
func parse(data []byte, given Client) (call, error) {
	if !bytes.HasPrefix(data, []byte(`{"`)) {
		var err error
		if data, err = textfile.Decode(data); err != nil {
			return call{client: given}, err
		}
	}
	var p payload
	// JavaScript clients send half a surrogate pair when they cut text short.
	if err := json.Unmarshal(data, &p, jsontext.AllowInvalidUTF8(true)); err != nil {
		return call{client: given}, unquoted(data, err)
	}
	c := call{client: p.client(given), cwd: cmp.Or(p.Cwd, p.ToolInfo.Cwd), dirs: p.WorkspaceRoots, arguments: p.ToolInput.arguments}
	switch c.client {
	case Windsurf:
		c.fromWindsurf(p)
	case Cursor:
		c.fromCursor(p)
	case Gemini:
		c.fromGemini(p)
	default:
		c.fromPreToolUse(p)
	}
	if c.tool == "" && c.fullName == "" && !isResourceTool(p.ToolName) {
		return c, errors.New("it names no tool")
	}
	if isResourceTool(p.ToolName) && c.fullName == "" && c.tool == "" {
		c.server = c.arguments.Get("server")
		c.other = c.server == "" && p.ToolName == listResources
	}
	return c, nil
}

// unquoted words a JSON error without any of the payload's text.
func unquoted(data []byte, err error) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return errors.New("it is empty")
	case errors.Is(err, jsontext.ErrDuplicateName):
		return errors.New("a key appears twice in it")
	case isSyntax:
		return fmt.Errorf("it is not valid JSON at byte %d", syntax.ByteOffset)
	}
	return errors.New("it is not the JSON object that a hook is given")
}

// client says who sent the payload. Other clients run Claude Code's hooks, so that one claim is checked.
func (p payload) client(given Client) Client {
	switch {
	case given != "" && given != ClaudeCode:
		return given
	case p.ActionName != "", p.ToolInfo.ServerName != "":
		return Windsurf
	case p.CursorVersion != "", p.Event == eventCursorMCP, p.Event == eventCursorShell, p.MCPServerName != "":
		return Cursor
	case p.Event == eventBeforeTool, p.MCPContext.ServerName != "":
		return Gemini
	case p.TurnID != nil && p.MCPServer.Name == "":
		return Codex
	}
	return ClaudeCode
}

// builtIn classifies one of the client's own tools.
func (c *call) builtIn(tool string) {
	c.tool = tool
	switch strings.ToLower(tool) {
	case "bash", "powershell", "shell", "exec_command", "run_shell_command", "run_in_terminal", eventWindsurfRun:
		c.kind = gate.Shell
	case "edit", "multiedit", "write", "notebookedit", "strreplace", "delete", "apply_patch", "write_file", "replace", eventWindsurfEdit:
		c.kind = gate.Edit
	default:
		c.other = true
	}
}

// Claude Code's tools for resources, which take the server as an argument.
const (
	listResources = "ListMcpResourcesTool"
	readResource  = "ReadMcpResourceTool"
)

func isResourceTool(name string) bool { return name == listResources || name == readResource }

func (c *call) fromPreToolUse(p payload) {
	switch {
	case p.MCPServer.Name != "" || strings.HasPrefix(strings.ToLower(p.ToolName), "mcp_"):
		c.server, c.source, c.fullName = p.MCPServer.Name, p.MCPServer.Source, p.ToolName
	case !isResourceTool(p.ToolName):
		c.builtIn(p.ToolName)
	}
}

func (c *call) fromGemini(p payload) {
	switch server := p.MCPContext; {
	case server.ServerName != "":
		c.server, c.tool = server.ServerName, cmp.Or(server.ToolName, p.ToolName)
		c.stated = stated{url: server.URL, cwd: server.Cwd}
		if server.Command != "" {
			c.stated.argv = slices.Concat([]string{server.Command}, server.Args)
		}
	case strings.HasPrefix(p.ToolName, "mcp_"):
		c.fullName = p.ToolName
	default:
		c.builtIn(p.ToolName)
	}
}

func (c *call) fromCursor(p payload) {
	switch {
	case p.Event == eventCursorShell:
		c.builtIn("Shell")
		c.arguments = gate.Argument("command", p.Command)
	case p.Event == eventCursorTool && strings.HasPrefix(p.ToolName, "MCP:"):
		c.imported, c.tool = true, strings.TrimPrefix(p.ToolName, "MCP:")
	case strings.EqualFold(p.Event, eventCursorTool) && strings.HasPrefix(p.ToolName, "mcp_"):
		c.fullName = p.ToolName
	case strings.EqualFold(p.Event, eventCursorTool):
		c.builtIn(p.ToolName)
	default:
		c.server, c.tool = p.MCPServerName, p.ToolName
		if c.stated.url = cmp.Or(p.URL, p.MCPServerURL); c.stated.url == "" {
			c.stated.argv = strings.Fields(p.Command)
		}
	}
}

func (c *call) fromWindsurf(p payload) {
	switch p.ActionName {
	case eventWindsurfRun:
		c.arguments = gate.Argument("command", p.ToolInfo.CommandLine)
	case eventWindsurfEdit:
		c.arguments = gate.Argument("path", p.ToolInfo.FilePath)
	case eventWindsurfMCP, "":
		c.server, c.tool, c.arguments = p.ToolInfo.ServerName, p.ToolInfo.ToolName, p.ToolInfo.Arguments.arguments
		return
	}
	c.builtIn(p.ActionName)
}
