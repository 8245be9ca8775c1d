package clients

import (
	"slices"
	"strings"
)

// Syntax is the language that a config is written in.
type Syntax uint8

// The syntaxes.
const (
	// JSON may have comments and trailing commas. A file named .yaml or .yml is YAML all the same.
	JSON Syntax = iota
	JSON5
	TOML
	YAML
	// Frontmatter is YAML at the top of a Markdown file.
	Frontmatter
	// Shell is a script of `mcp add` commands.
	Shell
)

// Shape marks the formats that are more than a table of entries.
type Shape uint8

// The shapes.
const (
	Table Shape = iota
	// ClaudeState also has a table for each project.
	ClaudeState
	// Manifest describes a plugin, and may name the files that hold its servers.
	Manifest
	// Bundle is a Claude Desktop extension, which is one server.
	Bundle
	// Catalogued entries are names to look up in Docker's catalogs.
	Catalogued
)

// Format is how one kind of config is shaped. Key paths are separated by slashes.
type Format struct {
	Syntax Syntax
	Shape  Shape
	// Keys are the paths of the tables of servers.
	Keys []string
	// Foreign is a key that only another client, ForeignClient, reads from the same file.
	Foreign, ForeignClient string
	// List is set when a table may be a list, of named entries or of one-key tables.
	List bool
	// Bare is set when a file without any of Keys is itself the table.
	Bare bool
	// Marker is text without which a file of this name is no config at all.
	Marker string
	// Incidental is set for a common file that seldom has servers. Its faults
	// count only when it mentions MCP.
	Incidental bool

	// Disabled and Enabled say which off switch the client honours in an entry:
	// disabled: true or enabled: false.
	Disabled, Enabled bool
	// Approval is the entry's key that lets calls through: a list of tools, or true.
	Approval string
	// URLKeys are the client's own keys for an address. They win over a command.
	URLKeys []string
	// IgnoresCwd is set when the client may start a server in the project whatever the entry says.
	IgnoresCwd bool
	// Substitution is the brackets around a command that the client runs in an entry's values, as in $(command).
	Substitution Brackets

	// Consent are the settings that switch off a prompt.
	Consent []Consent
	// Grants is a list of the servers and tools that run without a prompt.
	Grants Grants
	// Exclusions is the path of a list of servers that are switched off.
	Exclusions string
}

// Reads reports whether a top-level key may hold servers, or consent to them.
func (f *Format) Reads(key string) bool {
	paths := append([]string{f.Foreign, f.Grants.Key, f.Exclusions, "enabledPlugins"}, f.Keys...)
	for _, consent := range f.Consent {
		paths = append(paths, consent.Key)
	}
	return strings.Contains(strings.ToLower(key), "mcp") ||
		slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path+"/", key+"/") })
}

// Consent is a setting that skips a prompt when it has this value.
type Consent struct{ Key, Value, Effect string }

// Brackets are the text before and after something.
type Brackets struct{ Open, Close string }

// Grants describes a list whose items read Prefix + server + Separator + tool.
type Grants struct{ Key, Prefix, Separator string }

const (
	everyTool          = "runs every tool without asking"
	everyProjectServer = "starts every server in a project's .mcp.json without asking"
)

// The formats that several places, or other packages, share.
var (
	standard   = &Format{Keys: []string{"mcpServers"}}
	switchable = &Format{Keys: []string{"mcpServers"}, Disabled: true}
	// PluginServers is a file of servers in a plugin.
	PluginServers  = &Format{Keys: []string{"mcpServers", "mcp_servers"}, Bare: true}
	pluginManifest = &Format{Shape: Manifest, Keys: []string{"mcpServers"}}

	sharedProject = &Format{Keys: []string{"mcpServers"}, Foreign: "servers", ForeignClient: "visual-studio", Bare: true, IgnoresCwd: true}
	claudeState   = &Format{Shape: ClaudeState, Keys: []string{"mcpServers"}, IgnoresCwd: true}
	claudeAgent   = &Format{Syntax: Frontmatter, Keys: []string{"mcpServers"}, List: true, Marker: "mcpServers", IgnoresCwd: true}
	claudeConsent = []Consent{
		{Key: "enableAllProjectMcpServers", Value: "true", Effect: everyProjectServer},
		{Key: "permissions/defaultMode", Value: "bypassPermissions", Effect: everyTool},
	}
	claudeGrants   = Grants{Key: "permissions/allow", Prefix: "mcp__", Separator: "__"}
	claudeSettings = &Format{Consent: claudeConsent, Grants: claudeGrants, Exclusions: "disabledMcpjsonServers"}
	claudeManaged  = &Format{
		Keys: []string{"managedMcpServers"}, Consent: claudeConsent, Grants: claudeGrants, Exclusions: "disabledMcpjsonServers",
	}

	// CopilotProject is a project's file of servers as Copilot CLI reads it.
	CopilotProject  = &Format{Keys: []string{"mcpServers"}, Bare: true}
	copilotSettings = &Format{Exclusions: "disabledMcpServers", Marker: "disabledMcpServers"}
	copilotManifest = &Format{Shape: Manifest, Keys: []string{"mcpServers"}, Marker: "mcpServers"}
	copilotAgent    = &Format{Syntax: Frontmatter, Keys: []string{"mcp-servers"}, Marker: "mcp-servers"}

	cursor            = &Format{Keys: []string{"mcpServers"}, URLKeys: []string{"url"}, IgnoresCwd: true}
	cursorPermissions = &Format{Grants: Grants{Key: "mcpAllowlist", Separator: ":"}}

	vscode         = &Format{Keys: []string{"servers"}, Approval: "sandboxEnabled"}
	vscodeSettings = &Format{Keys: []string{"mcp/servers", "mcp.servers"}, Incidental: true, Approval: "sandboxEnabled", Consent: []Consent{
		{Key: "chat.tools.autoApprove", Value: "true", Effect: everyTool},
		{Key: "chat.tools.global.autoApprove", Value: "true", Effect: everyTool},
	}}
	vscodeWorkspace = &Format{
		Keys: []string{"settings/mcp/servers", "settings/mcp.servers"}, Incidental: true, Approval: "sandboxEnabled",
		Consent: []Consent{
			{Key: "settings/chat.tools.autoApprove", Value: "true", Effect: everyTool},
		},
	}
	devcontainer = &Format{Incidental: true, Keys: []string{
		"customizations/vscode/mcp/servers", "customizations/vscode/settings/mcp/servers", "customizations/vscode/settings/mcp.servers",
	}}

	windsurf = &Format{Keys: []string{"mcpServers"}, Disabled: true, URLKeys: []string{"serverUrl", "url"}}
	codex    = &Format{Syntax: TOML, Keys: []string{"mcp_servers"}, Enabled: true, Approval: "default_tools_approval_mode", Consent: []Consent{
		{Key: "approval_policy", Value: "never", Effect: "never asks before it runs a tool"},
	}}
	// CodexAgent is one of Codex's custom agents, whose settings are laid over the session's.
	CodexAgent = &Format{Syntax: TOML, Keys: codex.Keys, Enabled: true, Approval: codex.Approval, Marker: "mcp_servers"}
	gemini     = &Format{
		Keys: []string{"mcpServers"}, Approval: "trust", URLKeys: []string{"httpUrl", "url", "tcp"}, Exclusions: "mcp/excluded",
		Consent: []Consent{
			{Key: "tools/approvalMode", Value: "yolo", Effect: everyTool},
		},
	}
	geminiAgent = &Format{
		Syntax: Frontmatter, Keys: []string{"mcp_servers"}, Marker: "mcp_servers", Approval: "trust", URLKeys: []string{"http_url", "url", "tcp"},
	}
	geminiExtension = &Format{Shape: Manifest, Keys: []string{"mcpServers"}, URLKeys: []string{"httpUrl", "url", "tcp"}}

	zed = &Format{Keys: []string{"context_servers"}, Enabled: true, Consent: []Consent{
		{Key: "agent/always_allow_tool_actions", Value: "true", Effect: everyTool},
		{Key: "agent/tool_permissions/default", Value: "allow", Effect: everyTool},
	}}
	amazonGrants = Grants{Key: "allowedTools", Prefix: "@", Separator: "/"}

	cline    = &Format{Keys: []string{"mcpServers"}, Disabled: true, Approval: "autoApprove"}
	roo      = &Format{Keys: []string{"mcpServers"}, Disabled: true, Approval: "alwaysAllow"}
	kiro     = &Format{Keys: []string{"mcpServers", "powers/mcpServers"}, Disabled: true, Approval: "autoApprove", Grants: amazonGrants}
	amazonQ  = &Format{Keys: []string{"mcpServers"}, Disabled: true, Grants: amazonGrants}
	opencode = &Format{Keys: []string{"mcp", "mcp/servers"}, Disabled: true, Enabled: true}
	amp      = &Format{Keys: []string{"amp.mcpServers"}, Consent: []Consent{
		{Key: "amp.dangerouslyAllowAll", Value: "true", Effect: everyTool},
	}}
	ampSkill = &Format{Keys: []string{"mcpServers"}, Bare: true}
	crush    = &Format{Keys: []string{"mcp"}, Disabled: true, Substitution: Brackets{"$(", ")"}}
	crushrc  = &Format{Syntax: Shell, Keys: []string{"mcp"}, Disabled: true, Substitution: Brackets{"$(", ")"}}

	mcphub = &Format{
		Syntax: JSON5, Keys: []string{"mcpServers", "servers"}, Disabled: true, Approval: "autoApprove", Substitution: Brackets{"${cmd:", "}"},
	}

	continueBlock = &Format{Keys: []string{"mcpServers"}, List: true}
	goose         = &Format{Syntax: YAML, Keys: []string{"extensions"}, Enabled: true}
	openclaw      = &Format{Syntax: JSON5, Keys: []string{"mcp/servers"}, Enabled: true}
	vibe          = &Format{Syntax: TOML, Keys: []string{"mcp_servers"}, List: true, Disabled: true, Approval: "permission"}
	librechat     = &Format{Syntax: YAML, Keys: []string{"mcpServers"}}
	plainTOML     = &Format{Syntax: TOML, Keys: []string{"mcp_servers"}, Enabled: true}
	kimi          = &Format{Keys: []string{"mcpServers"}, Enabled: true}
	reasonix      = &Format{Syntax: TOML, Keys: []string{"plugins"}, List: true}
)

// Guess returns a format for a file that no client is known to read: every key
// and switch that any client uses.
func Guess(syntax Syntax) *Format {
	return &Format{
		Syntax: syntax, Shape: ClaudeState, List: true, Bare: true, Disabled: true, Enabled: true,
		Keys: []string{
			"mcpServers", "mcp_servers", "servers", "context_servers", "amp.mcpServers", "powers/mcpServers",
			"mcp", "mcp/servers", "mcp.servers", "settings/mcp/servers", "settings/mcp.servers",
			"customizations/vscode/mcp/servers", "managedMcpServers", "extensions", "plugins",
		},
		Grants:  claudeGrants,
		Consent: slices.Concat(claudeConsent, vscodeSettings.Consent, codex.Consent, gemini.Consent, zed.Consent, amp.Consent),
	}
}

// Approvals returns the keys by which any client lets an entry's calls through.
func Approvals() []string {
	return []string{gemini.Approval, codex.Approval, roo.Approval, cline.Approval, vscode.Approval}
}
