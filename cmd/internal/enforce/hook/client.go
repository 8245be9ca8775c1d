package hook

import (
	"time"

	"github.com/doorman/doorman/discovery/clients"
)

// Client is a client whose hooks doorman speaks. Its value is its id in package clients.
type Client string

// The clients.
const (
	ClaudeCode Client = clients.ClaudeCode
	Cursor     Client = clients.Cursor
	Codex      Client = clients.Codex
	Gemini     Client = clients.Gemini
	Windsurf   Client = clients.Windsurf
)

// Clients lists them all.
func Clients() []Client { return []Client{ClaudeCode, Cursor, Codex, Gemini, Windsurf} }

// The events on which clients run the gate.
const (
	eventPreToolUse   = "PreToolUse"
	eventBeforeTool   = "BeforeTool"
	eventCursorMCP    = "beforeMCPExecution"
	eventCursorShell  = "beforeShellExecution"
	eventCursorTool   = "preToolUse"
	eventWindsurfMCP  = "pre_mcp_tool_use"
	eventWindsurfRun  = "pre_run_command"
	eventWindsurfEdit = "pre_write_code"
)

// Timeout is what to give a hook entry. Clients let a call through when its
// hook times out, so the gate gives up, and blocks, well before that.
const Timeout = 10 * time.Second

// Entry is one hook to put in a client's settings.
type Entry struct {
	Event string
	// Matcher chooses the tools, in the client's own syntax. It is "" where the event needs none.
	Matcher string
	// Args follow the path of the binary.
	Args []string
	// Guard is set on an entry for the client's own tools, which guards
	// doorman's controls. The entry without it gates MCP calls.
	Guard bool
}

// Entries returns the hooks to wire, the one for MCP calls first.
func (c Client) Entries() []Entry {
	args := []string{"gate", "--client", string(c)}
	switch c {
	case ClaudeCode:
		return []Entry{
			{eventPreToolUse, "mcp__.*", args, false},
			// The two resource tools reach MCP servers under names that the first matcher misses.
			{eventPreToolUse, "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit|" + listResources + "|" + readResource, args, true},
		}
	case Cursor:
		return []Entry{{eventCursorMCP, "", args, false}, {eventCursorTool, "Shell|Write|Edit|StrReplace|Delete", args, true}}
	case Codex:
		return []Entry{{eventPreToolUse, "^mcp__", args, false}, {eventPreToolUse, "^(Bash|apply_patch)$", args, true}}
	case Gemini:
		return []Entry{{eventBeforeTool, "^mcp_", args, false}, {eventBeforeTool, "^(run_shell_command|write_file|replace)$", args, true}}
	case Windsurf:
		return []Entry{{eventWindsurfMCP, "", args, false}, {eventWindsurfRun, "", args, true}, {eventWindsurfEdit, "", args, true}}
	}
	return nil
}

// CanAsk reports whether the client prompts its user when a hook says so.
// The others ignore the request and run the call, so for them an AUTH is a denial.
func (c Client) CanAsk() bool { return c == ClaudeCode || c == Gemini }
