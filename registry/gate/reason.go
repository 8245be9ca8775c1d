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
	ToolPoisoned       Code = "tool_poisoned"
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
		{Code: ServerDenied, Verdict: Block, Firm: true, Summary: "A registry denies the server, or a package that runs with it."},
		{Code: ServerUnknown, Verdict: Block, Summary: "No registry in force allows the server."},
		{Code: AllowExpired, Verdict: Block, Summary: "The server's allow has run out."},
		{Code: IdentityChanged, Verdict: Block, Summary: "The name is allowed, but it now stands for another server."},
		{Code: VersionUnapproved, Verdict: Block, Summary: "Only other versions of the package are allowed."},
		{Code: ProjectUntrusted, Verdict: Block, Summary: "Only the name is allowed, and an untrusted project defines it."},
		{Code: NameAmbiguous, Verdict: Block, Summary: "The call does not show which server it is for."},
		{Code: RegistryMissing, Verdict: Block, Summary: "There is no registry."},
		{Code: RegistryDamaged, Verdict: Block, Firm: true, Summary: "A list or a pinned tool list cannot be read, so a denial could be missed."},
		{Code: SettingsInvalid, Verdict: Block, Firm: true, Summary: "A doorman.toml in force cannot be read."},
		{Code: ConfigUnreadable, Verdict: Block, Summary: "A client config that could define the server cannot be read."},
		{Code: PayloadUnreadable, Verdict: Block, Firm: true, Summary: "The call is not valid JSON, is too large or came too slowly."},
		{Code: GateFailed, Verdict: Block, Firm: true, Summary: "The gate could not finish."},
		{Code: DestructiveCommand, Verdict: Block, Summary: "A shell tool was given a plainly destructive command."},
		{Code: ToolChanged, Verdict: Block, Summary: "The server describes the tool differently than the pinned list (proxy only)."},
		{Code: ToolPoisoned, Verdict: Block, Summary: "A tool that a partial pinned list lacks holds injection-shaped text (proxy only)."},
		{Code: RuleBlock, Verdict: Block, Summary: "A BLOCK rule in doorman.toml matches."},
		{Code: CredentialOutbound, Verdict: Auth, Summary: "Arguments bound for a remote server hold a credential."},
		{Code: ProtectedPath, Verdict: Auth, Summary: "An argument names a key, an .env file or a credential store."},
		{Code: ToolUnpinned, Verdict: Auth, Summary: "The server's pinned list is complete, and lacks the tool."},
		{Code: ToolCritical, Verdict: Auth, Summary: "The server's pinned list rates the tool critical."},
		{Code: RuleAuth, Verdict: Auth, Summary: "An AUTH rule in doorman.toml matches."},
		{Code: OpaqueCommand, Verdict: Auth, Summary: "A shell command is too long or too deeply nested to read."},
		{Code: OwnControls, Verdict: Auth, Firm: true, Summary: "The call would change a registry, doorman's settings or a client's hooks."},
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
	// forAPerson is set for one of doorman's own commands. Whoever could consent to it unseen can as well run it.
	forAPerson bool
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
