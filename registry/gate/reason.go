package gate

import (
	"fmt"
	"slices"

	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/internal/text/escape"
)

// Code names the rule behind a reason. Codes are stable.
type Code string

// The reason codes; [Codes] says what each means.
const (
	ServerDenied       Code = "server_denied"
	ServerUnknown      Code = "server_unknown"
	AllowExpired       Code = "allow_expired"
	IdentityChanged    Code = "identity_changed"
	VersionUnapproved  Code = "version_unapproved"
	ProjectUntrusted   Code = "project_untrusted"
	NameAmbiguous      Code = "name_ambiguous"
	RegistryMissing    Code = "registry_missing"
	RegistryDamaged    Code = "registry_damaged"
	SettingsInvalid    Code = "settings_invalid"
	ConfigUnreadable   Code = "config_unreadable"
	PayloadUnreadable  Code = "payload_unreadable"
	GateFailed         Code = "gate_failed"
	DestructiveCommand Code = "destructive_command"
	ToolChanged        Code = "tool_changed"
	RuleBlock          Code = "rule_block"
	CredentialOutbound Code = "credential_outbound"
	ProtectedPath      Code = "protected_path"
	ToolUnpinned       Code = "tool_unpinned"
	ToolCritical       Code = "tool_critical"
	RuleAuth           Code = "rule_auth"
	OpaqueCommand      Code = "opaque_command"
	OwnControls        Code = "own_controls"
)

// Meaning is what a code stands for.
type Meaning struct {
	Code    Code
	Verdict Verdict
	// Firm is set for a code that monitor mode does not soften: a denial, or whatever could hide or undo one.
	Firm    bool
	Summary string
}

// Codes lists every reason code.
func Codes() []Meaning {
	return []Meaning{
		{ServerDenied, Block, true, "A registry denies the server, or a package that runs with it."},
		{ServerUnknown, Block, false, "No registry in force allows the server."},
		{AllowExpired, Block, false, "The server's allow has run out."},
		{IdentityChanged, Block, false, "The name is allowed, but it now stands for another server."},
		{VersionUnapproved, Block, false, "Only other versions of the package are allowed."},
		{ProjectUntrusted, Block, false, "Only the name is allowed, and an untrusted project defines it."},
		{NameAmbiguous, Block, false, "The call does not show which server it is for."},
		{RegistryMissing, Block, false, "There is no registry."},
		{RegistryDamaged, Block, true, "A list or a pinned tool list cannot be read, so a denial could be missed."},
		{SettingsInvalid, Block, true, "A doorman.toml in force cannot be read."},
		{ConfigUnreadable, Block, false, "A client config that could define the server cannot be read."},
		{PayloadUnreadable, Block, true, "The call is not valid JSON, is too large or came too slowly."},
		{GateFailed, Block, true, "The gate could not finish."},
		{DestructiveCommand, Block, false, "A shell tool was given a plainly destructive command."},
		{ToolChanged, Block, false, "The server describes the tool differently than the pinned list (proxy only)."},
		{RuleBlock, Block, false, "A BLOCK rule in doorman.toml matches."},
		{CredentialOutbound, Auth, false, "Arguments bound for a remote server hold a credential."},
		{ProtectedPath, Auth, false, "An argument names a key, an .env file or a credential store."},
		{ToolUnpinned, Auth, false, "The server's pinned list lacks the tool."},
		{ToolCritical, Auth, false, "The server's pinned list rates the tool critical."},
		{RuleAuth, Auth, false, "An AUTH rule in doorman.toml matches."},
		{OpaqueCommand, Auth, false, "A shell command is too long or too deeply nested to read."},
		{OwnControls, Auth, true, "The call would change a registry, doorman's settings or a client's hooks."},
	}
}

// Meaning returns what a code stands for. One that this version does not know blocks.
func (c Code) Meaning() Meaning {
	all := Codes()
	if i := slices.IndexFunc(all, func(m Meaning) bool { return m.Code == c }); i >= 0 {
		return all[i]
	}
	return Meaning{Code: c, Verdict: Block, Firm: true}
}

// Reason is one rule's objection.
type Reason struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Fix is what a person can do about it.
	Fix string `json:"fix,omitempty"`
}

// Because builds a reason whose message is one inert line.
func Because(code Code, format string, args ...any) Reason {
	return Reason{Code: code, Message: Shown(fmt.Sprintf(format, args...), 1000)}
}

// WithFix adds what a person can do.
func (r Reason) WithFix(format string, args ...any) Reason {
	r.Fix = Shown(fmt.Sprintf(format, args...), 1000)
	return r
}

// Shown returns outside text as one line of at most limit characters, without any credential.
func Shown(text string, limit int) string {
	if _, found := secrets.First(text); found {
		text = secrets.Redact(text)
	}
	return escape.Line(escape.Clip(text, limit))
}
