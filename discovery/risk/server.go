package risk

import (
	"cmp"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/risk/catalog"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

// server is a definition with what several rules need to know of it, worked out once.
type server struct {
	*discovery.Server
	file        *discovery.Config
	machine     *host.Machine
	standing    registry.Standing
	pinnedTools manifest.Manifest
	// wellKnown is the catalog's entry for this very package or host, or nil.
	wellKnown *catalog.Server
	// accepted is what Options.Reviewed says.
	accepted bool
	commands []command
	reach    Reach
	findings []Finding
}

func prepareServers(inv discovery.Inventory, opts *Options) []*server {
	files := make(map[string]*discovery.Config, len(inv.Configs))
	for i := range inv.Configs {
		files[inv.Configs[i].Path] = &inv.Configs[i]
	}
	unlisted := new(discovery.Config)
	servers := make([]*server, len(inv.Servers))
	for i := range inv.Servers {
		def := &inv.Servers[i]
		s := &server{
			Server:    def,
			file:      cmp.Or(files[def.Config], unlisted),
			machine:   &opts.Machine,
			commands:  commandsOf(def.Definition),
			wellKnown: catalog.Find(def.Identity),
		}
		if opts.Standings != nil {
			s.standing = opts.Standings[i]
		}
		if opts.PinnedTools != nil {
			s.pinnedTools = opts.PinnedTools(s.standing)
		}
		s.accepted = opts.Reviewed != nil && opts.Reviewed(*def)
		s.reach = reachOf(s, opts.ListedTools)
		servers[i] = s
	}
	return servers
}

// fromProject reports whether the definition came with a checkout, so that someone else may have written it.
func (s *server) fromProject() bool { return s.file.Project != "" || s.Scope == clients.Project }

// reviewed reports whether a person has accepted this very identity, and not only its name.
func (s *server) reviewed() bool {
	return s.accepted || s.standing.Status.Allowed() && !s.standing.NameOnly()
}

// identified reports whether a server is switched on and has an identity to compare with another's.
func (s *server) identified() bool { return !s.Disabled && !s.Identity.IsZero() }

// shellText returns the launch and each helper as one line of text, for rules that match across words.
func (s *server) shellText() []discovery.Value {
	var lines []discovery.Value
	if argv := s.Definition.Argv(); argv != nil {
		lines = append(lines, discovery.NewValue(strings.Join(argv, " "), s.Definition.Command.Line))
	}
	for _, helper := range s.Definition.Helpers {
		lines = append(lines, helper.Value)
	}
	return lines
}

// lineOf returns the line of the first argument that holds text, or 0.
// Rules call it for each package, so it reads no more than a real command line has.
func (s *server) lineOf(text string) int {
	const maxArgs = 200
	for _, arg := range s.Definition.Args[:min(len(s.Definition.Args), maxArgs)] {
		if strings.Contains(arg.Reveal(), text) {
			return arg.Line
		}
	}
	return 0
}

// addressLine is where a remote server's URL is, behind a bridge or not.
func (s *server) addressLine() int { return cmp.Or(s.Definition.Target.Line, s.Definition.URL.Line) }

// addsToPair reports whether s belongs in a list of at most two servers with different identities.
func addsToPair(pair []*server, s *server) bool {
	return len(pair) == 0 || len(pair) == 1 && pair[0].Identity != s.Identity
}
