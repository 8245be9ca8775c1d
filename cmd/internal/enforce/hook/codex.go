package hook

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry/gate"
)

// Codex is OpenAI's Codex, whose hooks follow Claude Code's.
var Codex = &Client{
	ID:             clients.Codex,
	VariablePrefix: "CODEX_",
	Naming:         Naming{DropsHyphens: true},
	Wiring: Wiring{
		UserFile:    clients.CodexHome + "/hooks.json",
		ProjectFile: ".codex/hooks.json",
		Entries: []Entry{
			{Event: claudeEvent, Matcher: "^mcp__"},
			{Event: claudeEvent, Matcher: "^(Bash|apply_patch)$", Guard: true},
		},
		Handler:   codexHandler,
		Grouped:   true,
		Caveat:    "Codex skips a new or changed hook until you approve it in /hooks.",
		offSwitch: codexOffSwitch,
	},
	shellTools: []string{"bash", "exec_command"},
	editTools:  []string{"apply_patch"},
	guarded: gate.HookFiles{
		Files:     []string{"/.codex/hooks.json", "/.codex/config.toml", "/codex/requirements.toml"},
		Folders:   []string{"/.codex"},
		Located:   []string{"$CODEX_HOME/hooks.json", "$CODEX_HOME/config.toml"},
		Variables: []string{"CODEX_HOME"},
	},
	protocol: codexProtocol{},
}

func codexHandler(e Entry, command string, _ bool) Handler {
	return Handler{Type: "command", Command: command, Matcher: e.Matcher, Timeout: Timeout.Seconds()}
}

// codexOffSwitch looks in Codex's TOML files, since those of its hooks hold no settings.
func codexOffSwitch(m host.Machine, _ []SettingsFile, _ clients.Scope) *Setting {
	required := inScope(clients.System, Locate(m, "{ETC/codex,PROGRAMDATA/OpenAI/Codex}/requirements.toml")...)
	project := inScope(clients.Project, filepath.Join(m.Project(), ".codex", "config.toml"))
	user := inScope(clients.User, Locate(m, clients.CodexHome+"/config.toml")...)
	return cmp.Or(
		SetTo(false, slices.Concat(required, project, user), "features", "hooks"),
		SetTo(true, required, "allow_managed_hooks_only"),
	)
}

// codexPayload becomes a call as Claude Code's does.
type codexPayload struct {
	claudePayload
	TurnID jsontext.Value `json:"turn_id,omitzero"`
}

func (p *codexPayload) recognised(toolUse) bool { return p.TurnID != nil && p.Server.Name == "" }

type codexProtocol struct{}

func (codexProtocol) newPayload() payload { return new(codexPayload) }

func (codexProtocol) sample(s Sample) any {
	use := toolUse{Event: claudeEvent, Cwd: s.Dir}
	switch {
	case s.Server != "":
		use.ToolName = strings.ReplaceAll("mcp__"+discovery.InToolNames(s.Server)+"__"+s.Tool, "-", "_")
		use.ToolInput = s.input()
	case s.Shell != "":
		use.ToolName = "Bash"
		use.ToolInput = oneArgument("command", s.Shell)
	default:
		use.ToolName = "apply_patch"
		use.ToolInput = oneArgument("command", "*** Begin Patch\n*** Add File: "+s.Edit+"\n+\n*** End Patch\n")
	}
	return struct {
		toolUse
		codexPayload
	}{use, codexPayload{TurnID: jsontext.Value(`"sample"`)}}
}

func (codexProtocol) reply(p permission, reason string) any {
	if p == allow {
		return nil
	}
	return claudeReply{Output: claudeDecision{Event: claudeEvent, Permission: p, Reason: reason}}
}

func (codexProtocol) readReply(stdout []byte) (permission, string, error) {
	return claudeProtocol{}.readReply(stdout)
}
