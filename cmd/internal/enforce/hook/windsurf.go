package hook

import (
	"cmp"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/registry/gate"
)

// Windsurf has an event for each kind of tool, and gives no other name for its own.
const (
	windsurfMCPEvent  = "pre_mcp_tool_use"
	windsurfRunEvent  = "pre_run_command"
	windsurfEditEvent = "pre_write_code"
)

// Windsurf is the Cascade agent of the Windsurf editor.
var Windsurf = &Client{
	ID: clients.Windsurf,
	Wiring: Wiring{
		UserFile:    "~/.codeium/windsurf/hooks.json",
		SystemFiles: "SYS(windsurf|Windsurf|Windsurf)/hooks.json",
		ProjectFile: ".windsurf/hooks.json",
		NewerFile:   ".devin/hooks.json",
		Entries: []Entry{
			{Event: windsurfMCPEvent},
			{Event: windsurfRunEvent, Guard: true},
			{Event: windsurfEditEvent, Guard: true},
		},
		Handler: windsurfHandler,
		Caveat:  "Only Cascade runs these hooks; the Devin Local agent does not.",
	},
	shellTools: []string{windsurfRunEvent},
	editTools:  []string{windsurfEditEvent},
	guarded: gate.HookFiles{
		Files:   []string{"/windsurf/hooks.json", "/.codeium/hooks.json", "/.windsurf/hooks.json", "/.devin/hooks.json", "/devin/hooks.json"},
		Folders: []string{"/.codeium", "/.codeium/windsurf", "/.windsurf", "/.devin"},
	},
	protocol: windsurfProtocol{},
}

func windsurfHandler(_ Entry, command string, isPowerShell bool) Handler {
	h := Handler{Command: command, ShowOutput: true}
	if isPowerShell {
		h.PowerShell = command
	}
	return h
}

type windsurfPayload struct {
	Event string       `json:"agent_action_name,omitempty"`
	Tool  windsurfTool `json:"tool_info,omitzero"`
}

type windsurfTool struct {
	ServerName  string `json:"mcp_server_name,omitempty"`
	ToolName    string `json:"mcp_tool_name,omitempty"`
	Arguments   input  `json:"mcp_tool_arguments,omitzero"`
	CommandLine string `json:"command_line,omitempty"`
	FilePath    string `json:"file_path,omitempty"`
	Edits       input  `json:"edits,omitzero"`
	Cwd         string `json:"cwd,omitempty"`
}

func (p *windsurfPayload) recognised(toolUse) bool { return p.Event != "" || p.Tool.ServerName != "" }

func (p *windsurfPayload) call(use toolUse) Call {
	call := use.call()
	call.Cwd = cmp.Or(use.Cwd, p.Tool.Cwd)
	switch p.Event {
	case windsurfMCPEvent, "":
		call.Server = p.Tool.ServerName
		call.Tool = p.Tool.ToolName
		call.Arguments = p.Tool.Arguments.arguments
		return call
	case windsurfRunEvent:
		call.Arguments = gate.Argument("command", p.Tool.CommandLine)
	case windsurfEditEvent:
		call.Arguments = gate.Argument("path", p.Tool.FilePath)
		call.Input = p.Tool.Edits.arguments
	}
	return call.asBuiltIn(p.Event)
}

// windsurfProtocol has no replies: Windsurf goes by the exit code alone.
type windsurfProtocol struct{}

func (windsurfProtocol) newPayload() payload { return new(windsurfPayload) }

func (windsurfProtocol) sample(s Sample) any {
	switch {
	case s.Server != "":
		return windsurfPayload{Event: windsurfMCPEvent, Tool: windsurfTool{ServerName: s.Server, ToolName: s.Tool, Arguments: s.input()}}
	case s.Shell != "":
		return windsurfPayload{Event: windsurfRunEvent, Tool: windsurfTool{CommandLine: s.Shell, Cwd: s.Dir}}
	}
	return windsurfPayload{Event: windsurfEditEvent, Tool: windsurfTool{FilePath: s.Edit}}
}

func (windsurfProtocol) reply(permission, string) any { return nil }

func (windsurfProtocol) readReply([]byte) (permission, string, error) { return allow, "", nil }
