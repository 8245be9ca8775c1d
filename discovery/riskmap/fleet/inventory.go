package fleet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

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

// Inventory is the file that one machine contributes. It and the types below are
// that file's format, which is not the scan's JSON and leaves out all that is private.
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
	Findings    []Finding    `json:"findings"`
	Enforcement *Enforcement `json:"enforcement,omitzero"`
}

// Server is one way in which a server is configured, in however many files.
type Server struct {
	Name      string              `json:"name"`
	Client    string              `json:"client"`
	Scope     clients.Scope       `json:"scope"`
	Transport discovery.Transport `json:"transport"`
	Disabled  bool                `json:"disabled,omitzero"`
	identity.Use
	// Hidden is set when Identity only stands in for one that is private. It holds two digests
	// of the real one for a registry to recognise: first whole, then without qualifiers.
	Hidden []string `json:"hidden,omitempty"`
	// Also is the other code that runs with it.
	Also []identity.Use `json:"also,omitempty"`
	// URL and Command are kept only when they are the same on any machine.
	URL       string     `json:"url,omitzero"`
	Command   []string   `json:"command,omitempty"`
	Downloads []Download `json:"downloads,omitempty"`
	// Invocation lets a poll start a package with dummy values.
	Invocation launch.Invocation `json:"invocation,omitzero"`
	Reach      Reach             `json:"reach"`
	Findings   []Finding         `json:"findings,omitempty"`
}

// Download is a package, image or git source.
type Download struct {
	Package   identity.Identity `json:"package"`
	Role      launch.Role       `json:"role"`
	Requested string            `json:"requested,omitzero"`
	Pinned    bool              `json:"pinned,omitzero"`
	Features  []string          `json:"features,omitempty"`
	Origin    launch.Origin     `json:"registry,omitzero"`
	// Main marks the one that a risk map calls the server's package.
	Main bool `json:"main,omitzero"`
}

// Reach is what an agent could touch through a server, less the folders.
type Reach struct {
	Known        bool                  `json:"known"`
	Capabilities []manifest.Capability `json:"capabilities,omitempty"`
	Inferred     []manifest.Capability `json:"inferred,omitempty"`
	Credentials  []string              `json:"credentials,omitempty"`
}

// Finding is a rule that was broken. Its message stays on the machine, since it may name anything there.
type Finding struct {
	Rule     string        `json:"rule"`
	Severity risk.Severity `json:"severity"`
	// Secret is the id by which a waiver names the secret of a literal-secret finding.
	Secret string `json:"secret,omitzero"`
}

// subject is the server as a registry judges it. A name from another machine proves nothing.
func (s *Server) subject() identity.Subject {
	subject := identity.Subject{Name: s.Name, Use: s.Use, Also: s.Also, Untrusted: true}
	for _, d := range s.Downloads {
		if !d.Pinned && s.Version == "" && d.Package == s.Identity.Base() {
			subject.Range = d.Requested
		}
	}
	return subject
}

// key is the same for two servers that an inventory describes alike, and for no others.
func (s *Server) key() string {
	text, _ := json.Marshal(s, jsontext.AllowInvalidUTF8(true))
	return string(text)
}

// distinctFindings sorts in place.
func distinctFindings(all []Finding) []Finding {
	slices.SortFunc(all, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.Rule, b.Rule), cmp.Compare(a.Severity, b.Severity), strings.Compare(a.Secret, b.Secret))
	})
	return slices.Compact(all)
}
