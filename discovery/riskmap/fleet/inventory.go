// Package fleet gathers the servers of many machines without a server to run.
// Each machine writes an [Inventory] that says what runs there and nothing of
// whose it is; [Read] merges a folder of them. The files come from other
// people's machines, so nothing in them is believed without a check.
package fleet

import (
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry/manifest"
)

// Dir is the folder of a project that holds its fleet's inventories.
const Dir = "inventory"

const (
	kind   = "doorman-inventory"
	schema = 1
)

// Inventory is the file that one machine contributes.
type Inventory struct {
	Header
	Servers []Server `json:"servers"`
}

// Header is what an inventory says of the machine as a whole.
type Header struct {
	Kind    string `json:"kind"`
	Schema  int    `json:"schema"`
	Machine string `json:"machine"`
	// Date is the day of the scan, in UTC.
	Date string `json:"date"`
	// Configs counts the files that were read, and Unread the files and folders that could not be.
	Configs int `json:"configs"`
	Unread  int `json:"unread"`
	// Findings are those about a client instead of one server.
	Findings []Finding `json:"findings"`
}

// Server is one way in which a server is configured, in however many files.
type Server struct {
	Name      string              `json:"name"`
	Client    string              `json:"client"`
	Scope     clients.Scope       `json:"scope"`
	Transport discovery.Transport `json:"transport"`
	Disabled  bool                `json:"disabled,omitzero"`
	identity.Use
	// Hidden is set when Identity only stands in for one that is private. It holds the
	// digests of the real one, whole and without qualifiers, for a registry to recognise.
	Hidden []string `json:"hidden,omitempty"`
	// Also is the other code that runs with it.
	Also []identity.Use `json:"also,omitempty"`
	// URL and Command are kept only when they are the same on any machine.
	URL       string     `json:"url,omitzero"`
	Command   []string   `json:"command,omitempty"`
	Downloads []Download `json:"downloads,omitempty"`
	Reach     Reach      `json:"reach"`
	Findings  []Finding  `json:"findings,omitempty"`
}

// Download is a package, image or git source.
type Download struct {
	Package   identity.Identity `json:"package"`
	Role      launch.Role       `json:"role"`
	Requested string            `json:"requested,omitzero"`
	Pinned    bool              `json:"pinned,omitzero"`
	// Main marks the one that a risk map calls the server's package.
	Main bool `json:"main,omitzero"`
}

// Reach is what an agent could touch through a server, less the folders.
type Reach struct {
	Known        bool                  `json:"known"`
	Capabilities []manifest.Capability `json:"capabilities,omitempty"`
	Credentials  []string              `json:"credentials,omitempty"`
}

// Finding is a rule that was broken. Its message stays on the machine, since it may name anything there.
type Finding struct {
	Rule     string        `json:"rule"`
	Severity risk.Severity `json:"severity"`
}

// subject is the server as a registry judges it. A name from another machine proves nothing.
func (s Server) subject() identity.Subject {
	return identity.Subject{Name: s.Name, Use: s.Use, Also: s.Also, Untrusted: true}
}
