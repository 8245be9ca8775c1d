package hook

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry/gate"
)

// Call is a payload in terms that all clients share.
type Call struct {
	Client *Client
	Kind   gate.Kind
	// Ignored is set for a tool that is none of the gate's business.
	Ignored bool
	// JudgedElsewhere, if set, reports whether the client also sends this call to the gate with more detail.
	JudgedElsewhere func(host.Machine) bool

	// Server is the name as configured, and Source where, if the client says.
	Server, Source string
	// PossibleServer is text that is the server's name only if a config defines a server by it.
	PossibleServer string
	// FullName is the client's lossy name for server and tool together; without it, Tool is exact.
	FullName, Tool string
	Connection     Connection
	Arguments      gate.Arguments
	// Input is what the client sent, where Arguments hold only the part of it that rules read.
	Input gate.Arguments

	// Dirs are the session's project folders, and Cwd where the tool runs.
	Dirs []string
	Cwd  string

	// Resources is set, and no tool of the server is named, when the call reads or lists resources.
	Resources ResourceUse

	Clues

	// dropsAsk is set when the client may run this call although it is told to ask.
	dropsAsk bool
}

// Connection is what the client says that it is connected to, if it says.
type Connection struct {
	URL  string
	Argv []string
	Cwd  string
}

// asBuiltIn makes the call one of the client's own tools. Clients run
// one another's hooks, so the name counts whichever client lists it.
func (c Call) asBuiltIn(tool string) Call {
	c.Tool = tool
	name := strings.ToLower(tool)
	for _, client := range Clients() {
		switch {
		case slices.Contains(client.shellTools, name):
			c.Kind = gate.Shell
			return c
		case slices.Contains(client.editTools, name):
			c.Kind = gate.Edit
			return c
		}
	}
	c.Ignored = true
	return c
}
