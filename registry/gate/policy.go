package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/registry"
)

// Kind is what sort of tool an action calls.
type Kind uint8

// The kinds. Shell and Edit are the client's own tools, which need no registry.
const (
	MCP Kind = iota
	Shell
	Edit
)

// Action is one call, whichever client made it.
type Action struct {
	Kind   Kind
	Server Server
	// Tool is "" for a use of the server that is no tool call, such as starting it.
	Tool string
	// ResourceTool is the client's own tool, if the use is to read or list resources. No rule looks at it.
	ResourceTool string
	// Lossy is set when the client has replaced the punctuation in Tool.
	Lossy bool
	// Caseless is set when it has also put Tool in lower case, and Cut when it may have cut off its end.
	Caseless, Cut bool
	// Prefix is the start of Tool that the client may have added.
	Prefix string
	// Ambiguous is set when the start of Tool could be the end of another server's name.
	Ambiguous bool
	// Changed is set when the server now describes Tool differently than the pinned list.
	Changed   bool
	Arguments Arguments
	// Dir is where relative paths start.
	Dir string
}

// Server is the server behind a call, as package standing has judged it.
// The zero Standing allows nothing, so a server that was never judged is blocked.
type Server struct {
	identity.Subject
	// Origin is the file and line of the definition, or "" if no file has it.
	Origin string
	// Own is set for doorman's own MCP server, run from this very binary.
	Own      bool
	Standing registry.Standing
}

// Admitted reports whether the server may be called at all. Decide may still object to one call.
func (s Server) Admitted() bool {
	if s.Standing.Status == registry.Denied {
		return false
	}
	return s.Own || s.Standing.Status.Allowed() && s.Standing.Err == nil
}

// Policy is everything that a decision depends on, besides the action.
type Policy struct {
	Rules   []Rule
	Monitor bool
	Places  Places
}

// Decide judges one action.
func (p Policy) Decide(a Action) Decision {
	e := p.Places.effectsOf(a)
	// No approval of a tool lifts these.
	reasons := slices.Concat(tooManyMentions(e), p.Places.destruction(e), p.Places.tampering(a, e))
	if a.Kind != MCP {
		return p.decision(slices.Concat(reasons, opaqueCommand(e))...)
	}
	reasons = slices.Concat(p.standing(a.Server), reasons)

	aboutTool := slices.Concat(toolStanding(a), outboundCredential(a, e), p.Places.exposure(a, e), opaqueCommand(e), p.userRules(a))
	for _, reason := range aboutTool {
		needsConsent := reason.Code.Meaning().Verdict == Auth
		if needsConsent && a.Approved(reason.Code) {
			continue
		}
		switch {
		case needsConsent && a.Tool != "":
			reason = reason.withApproval(a)
		case needsConsent && reason.Fix == "":
			reason = reason.WithFix("A person can do that outside the agent.")
		}
		reasons = append(reasons, reason)
	}
	return p.decision(reasons...)
}

func (p Policy) decision(reasons ...Reason) Decision {
	return Decision{Reasons: reasons, Monitor: p.Monitor}
}

// calls reports whether the action is a call of the tool that the server names so.
func (a Action) calls(tool string) bool {
	own := a.normalized(tool)
	return slices.ContainsFunc(a.toolNames(), func(name string) bool { return own == name || a.Cut && strings.HasPrefix(own, name) })
}

// toolNames returns Tool with and without its Prefix, normalized.
func (a Action) toolNames() []string {
	switch {
	case a.Tool == "":
		return nil
	case a.Prefix == "":
		return []string{a.normalized(a.Tool)}
	}
	return []string{a.normalized(a.Tool), a.normalized(strings.TrimPrefix(a.Tool, a.Prefix))}
}

// normalized drops from a tool's name or pattern what a Lossy client has lost, so that get-page equals get_page.
func (a Action) normalized(name string) string {
	if !a.Lossy {
		return name
	}
	if a.Caseless {
		name = strings.ToLower(name)
	}
	return strings.Map(func(r rune) rune {
		if r == '*' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// maxName is how much of a server's or a tool's name is shown.
const maxName = 128

// label is what a message calls the server.
func (s Server) label() string {
	if s.Name == "" {
		return s.Identity.String()
	}
	return `"` + Shown(s.Name, maxName) + `"`
}

// handle is the shell word by which doorman's commands know the server.
func (s Server) handle() string {
	switch {
	case s.Identity.IsZero():
		return escape.Shell(Shown(cmp.Or(s.Alias, s.Name), maxName))
	case s.Origin != "" && !strings.HasPrefix(s.Name, "-"):
		return escape.Shell(Shown(s.Name, maxName))
	}
	return escape.Shell(s.Identity.String())
}

func (s Server) request() string { return registry.RequestCommand(s.handle()) }
