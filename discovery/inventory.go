package discovery

import (
	"slices"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry/manifest"
)

// Inventory is everything that a scan found, sorted by path and then line.
// Its text holds no secret, but may hold any character: escape it for display.
type Inventory struct {
	// Searched are the folders that were walked and the files that were named.
	Searched []string
	Configs  []Config
	Servers  []Server
	// Unseen is what the clients that were found keep somewhere other than a config.
	Unseen []Unseen
	// Dossiers are the paths of the .ds.md files that the walk met.
	Dossiers []string
	// Unreadable are the folders that the walk could not list.
	Unreadable []Problem
}

// Problems returns every reason why the inventory may lack a server.
func (inv Inventory) Problems() []Problem {
	var problems []Problem
	for _, c := range inv.Configs {
		if c.Error != nil {
			problems = append(problems, *c.Error)
		}
	}
	return slices.Concat(problems, inv.Unreadable)
}

// Unseen is a source of servers that cannot be listed from disk.
type Unseen struct {
	Client string `json:"client"`
	What   string `json:"what"`
}

// Config is one file that a client takes servers, or consent to them, from.
type Config struct {
	Path string
	// Client is the id of the client that the file belongs to; see package clients.
	Client string
	Scope  clients.Scope
	// Project is the folder whose checkout holds the file, or "".
	Project string
	// Stray is set when no client is known to load the file. All its entries are then Ignored.
	Stray bool
	// Error is set when the file, or one of its entries, could not be read.
	// The servers that could be read are listed all the same.
	Error *Problem
	// Tracked is set when the file is in a git repository's index.
	Tracked bool
	// ReadableByOthers is set when its mode lets other users read it, and no folder of a home keeps them out.
	ReadableByOthers bool
	// SkipsConsent are the client settings in the file that switch off a prompt.
	SkipsConsent []Setting
	// Ignored are entries that look like servers but that the client will not start.
	Ignored []Ignored
	// Dormant has the definition of each ignored entry, which may hold a secret all the same.
	Dormant []Dormant `json:"-"`

	source source
}

// Setting is a client setting that skips consent.
type Setting struct {
	Key  string // such as permissions.defaultMode
	Line int
	// Effect completes "this setting …", such as "runs every tool without asking".
	Effect string
	// Server is the one server that the setting is about, as the setting spells it, or "".
	Server string
}

// Ignored is an entry under a key that the client does not read, or with no command or URL.
type Ignored struct {
	Name   string `json:"name"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Dormant is an entry that is in a file but that nothing starts.
type Dormant struct {
	Name       string
	Definition Definition
}

// Transport is how a client talks to a server. A bridge is Stdio.
type Transport string

// The transports.
const (
	Stdio     Transport = "stdio"
	HTTP      Transport = "http"
	SSE       Transport = "sse"
	WebSocket Transport = "ws"
)

// Server is one definition in one file.
type Server struct {
	// Subject is its name and identity, and all else that a registry judges it by.
	identity.Subject
	Config string // the file's path
	Line   int
	// Machines are set in place of Config for a server that a fleet's inventories name.
	Machines []string
	// Hidden is set when such a server's identity only stands in for a private one. It holds digests of that.
	Hidden []string
	Client string
	Scope  clients.Scope
	// Project is the folder that the definition applies to, or "" for all.
	Project string
	// UserNamed is set when the file is the user's own, and did not come with a checkout.
	UserNamed bool
	// Plugin is the plugin, extension or agent that brings it, or "".
	Plugin    string
	Transport Transport
	Disabled  bool

	// Package is what the launcher downloads from a package registry, or nil.
	// For a bridge it is the bridge.
	Package *launch.Package
	// Packages is all the code that is downloaded: the server, bridges and extras, git sources included.
	Packages []launch.Package
	// URL is the address as written, less userinfo, query and fragment. It is
	// "" for a local server and for an address that holds a token.
	URL string
	// CommandLine is the command and its arguments, with launch.Redacted for
	// whatever is not known to be harmless.
	CommandLine []string
	// Invocation is how its package is started, if it is one.
	Invocation  launch.Invocation
	EnvNames    []string
	HeaderNames []string
	// AutoApproval is nil when the entry leaves every prompt in place.
	AutoApproval *AutoApproval
	// Recorded is what the inventories say of a fleet's server, which has no Definition to rate.
	Recorded Recorded `json:"-"`

	Definition Definition `json:"-"`
}

// Recorded is how other machines rated a server.
type Recorded struct {
	Reach []manifest.Capability
	// Findings has the machines on which each was found.
	Findings map[RecordedFinding][]string
}

// RecordedFinding is the id of a rule that was broken, and the name of its severity.
type RecordedFinding struct{ Rule, Severity string }

// AppliesIn reports whether a session in a folder has the server.
func (s Server) AppliesIn(dir string) bool {
	_, inside := host.Within(s.Project, dir)
	return s.Project == "" || inside
}

// InFleet reports whether the server comes from other machines' inventories.
func (s Server) InFleet() bool { return len(s.Machines) > 0 }

// AutoApproval is the part of an entry that lets calls through without a prompt.
type AutoApproval struct {
	Key   string // such as alwaysAllow
	Line  int
	All   bool
	Tools []string
}
