package gate

import (
	"cmp"
	"slices"
	"strings"
	"time"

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
	// Lossy is set when the client has replaced the punctuation in Tool.
	Lossy bool
	// Ambiguous is set when the start of Tool could be the end of another server's name.
	Ambiguous bool
	// Changed is set when the server now describes Tool differently than the pinned list.
	Changed   bool
	Arguments Arguments
	// Dir is where relative paths start.
	Dir string
}

// Server is the live definition behind a call.
type Server struct {
	identity.Subject
	// Alias is the name as the client spells it in tool names, where that differs.
	Alias string
	// Hyphenless is set when Name is only known from a client that writes a hyphen as an underscore.
	Hyphenless bool
	// Origin is the file and line of the definition, or "" if no file has it.
	Origin string
	// Own is set for doorman's own MCP server, run from this very binary.
	Own bool
}

// names returns each name that a person may know the server by, its own first.
func (s Server) names() []string {
	const maxSpellings = 64
	names := []string{s.Name}
	for i := 0; s.Hyphenless && i < len(s.Name) && len(names) < maxSpellings; i++ {
		if s.Name[i] == '_' {
			for _, name := range names {
				names = append(names, name[:i]+"-"+name[i+1:])
			}
		}
	}
	if s.Alias != "" && s.Alias != s.Name {
		names = append(names, s.Alias)
	}
	return names
}

// Subjects returns the server under each name that a registry may know it by.
func (s Server) Subjects() []identity.Subject {
	var subjects []identity.Subject
	for _, name := range s.names() {
		subject := s.Subject
		subject.Name = name
		subjects = append(subjects, subject)
	}
	return subjects
}

// Policy is everything that a decision depends on, besides the action.
type Policy struct {
	Force registry.Force
	// ForceError is why a registry is missing from Force.
	ForceError error
	Rules      []Rule
	Monitor    bool
	Places     Places
	Now        time.Time
}

// Decide judges one action.
func (p Policy) Decide(a Action) Decision {
	reach := p.Places.reachOf(a)
	reasons := slices.Concat(crowding(reach), p.Places.destruction(reach), p.Places.tampering(reach))
	if a.Kind != MCP {
		return Decision{slices.Concat(reasons, opacity(reach)), p.Monitor}
	}
	ruling := p.ruling(a.Server)
	reasons = slices.Concat(p.standing(a.Server, ruling), reasons)
	approved := slices.ContainsFunc(ruling.ApprovedTools, a.calls)
	for _, reason := range slices.Concat(
		toolStanding(a, ruling, approved), outboundCredential(a, reach), p.Places.exposure(reach), opacity(reach), p.userRules(a),
	) {
		if reason.Code.Meaning().Verdict == Auth {
			if approved {
				continue
			}
			if a.Tool != "" {
				reason = reason.withApproval(a)
			}
		}
		reasons = append(reasons, reason)
	}
	return Decision{reasons, p.Monitor}
}

// calls reports whether the action is a call of the tool that the server names so.
func (a Action) calls(tool string) bool { return a.spelt(tool) == a.spelt(a.Tool) }

// spelt reduces a tool name or pattern to what the client's spelling still tells.
func (a Action) spelt(name string) string {
	if !a.Lossy {
		return name
	}
	return strings.Map(func(r rune) rune {
		if r == '*' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' {
			return r
		}
		return '_'
	}, name)
}

// approval is the command that gives a standing answer for the action's tool.
func approval(a Action) string {
	return "doorman allow " + a.Server.handle() + " --tool " + escape.Shell(Shown(a.Tool, maxName))
}

func (r Reason) withApproval(a Action) Reason {
	return r.WithFix("A person can consent for good with `%s`.", approval(a))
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
