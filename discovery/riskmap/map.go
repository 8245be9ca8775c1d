package riskmap

import (
	"cmp"
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/dossier"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// Schema is the version of a map's JSON.
const Schema = 1

// Map is a rated inventory. Its text holds no secret, but may hold any
// character: escape it for display.
type Map struct {
	Schema  int     `json:"schema"`
	Summary Summary `json:"summary"`
	// Searched is where the configs, or the inventories, were looked for.
	Searched []string `json:"searched,omitempty"`
	Configs  []Config `json:"configs"`
	Servers  []Server `json:"servers"`
	// Others are the findings about a config or a client instead of one server.
	Others   []risk.Finding `json:"findings"`
	Dossiers []Dossier      `json:"dossiers"`
	// UnusedWaivers matched no finding. One may still be needed for a config that was not scanned.
	UnusedWaivers []risk.UnusedWaiver `json:"unused_waivers,omitempty"`
	// Problems are why the map may be incomplete: unreadable configs, folders and registries.
	Problems []discovery.Problem `json:"problems"`
	Unseen   []discovery.Unseen  `json:"unseen"`
	// Fleet is set when the map was merged from inventories. It then has no Configs.
	Fleet *Fleet `json:"fleet,omitzero"`
}

// Config is one file that was read.
type Config struct {
	Path             string              `json:"path"`
	Client           string              `json:"client"`
	Scope            clients.Scope       `json:"scope"`
	Error            *string             `json:"error"`
	Tracked          bool                `json:"tracked"`
	ReadableByOthers bool                `json:"readable_by_others"`
	Stray            bool                `json:"stray,omitzero"`
	Ignored          []discovery.Ignored `json:"ignored,omitempty"`
}

// Server is one definition in one file.
type Server struct {
	Name      string              `json:"name"`
	Config    string              `json:"config"`
	Line      int                 `json:"line"`
	Client    string              `json:"client"`
	Scope     clients.Scope       `json:"scope"`
	Project   string              `json:"project,omitzero"`
	Plugin    string              `json:"plugin,omitzero"`
	Transport discovery.Transport `json:"transport"`
	Disabled  bool                `json:"disabled"`

	Identity *identity.Identity `json:"identity"`
	// Package keeps the ecosystem's own spelling, which Identity may have normalised.
	Package *string `json:"package"`
	// Version is set only when Package is pinned.
	Version *string  `json:"version"`
	Pinned  *bool    `json:"pinned"`
	URL     string   `json:"url,omitzero"`
	Command []string `json:"command,omitempty"`
	// Downloads is all the code that is fetched to start the server.
	Downloads []Download `json:"downloads,omitempty"`

	Trust registry.Trust `json:"trust"`
	// TrustNote qualifies Trust.
	TrustNote string `json:"trust_note,omitzero"`
	Grade     string `json:"grade,omitzero"`
	// admitted is set when the gate lets the server be called.
	admitted bool

	Risk     risk.Severity  `json:"risk"`
	Reach    risk.Reach     `json:"reach"`
	Findings []risk.Finding `json:"findings"`

	// In a fleet's map, a row is all the definitions that are alike, and Config the inventory of one machine that has it.
	Machines   int      `json:"machines,omitzero"`
	MachineIDs []string `json:"machine_ids,omitempty"`
}

// Download is a package, image or git source.
type Download struct {
	Package identity.Identity `json:"package"`
	Role    launch.Role       `json:"role"`
	// Requested is the version, tag, range or ref that the config asks for.
	Requested string `json:"requested,omitzero"`
	Pinned    bool   `json:"pinned"`
}

// Dossier is a file of agent instructions, with its verdict.
type Dossier struct {
	Path    string          `json:"path"`
	Verdict dossier.Verdict `json:"recommendation"`
	Message string          `json:"message"`
}

// ByVerdict orders dossiers with the blocked first and the allowed last.
func ByVerdict(a, b Dossier) int {
	order := []dossier.Verdict{dossier.Block, dossier.Warn, dossier.Allow}
	return cmp.Compare(slices.Index(order, a.Verdict), slices.Index(order, b.Verdict))
}

// Findings returns every finding, the waived included, most urgent first.
func (m Map) Findings() []risk.Finding {
	all := slices.Clone(m.Others)
	for i := range m.Servers {
		all = append(all, m.Servers[i].Findings...)
	}
	slices.SortStableFunc(all, risk.ByUrgency)
	return all
}

// Sources returns the paths of the configs, or the inventories, that the map was made from.
func (m Map) Sources() []string {
	var paths []string
	for _, c := range m.Configs {
		paths = append(paths, c.Path)
	}
	if m.Fleet != nil {
		for _, machine := range slices.Concat(m.Fleet.Machines, m.Fleet.Stale) {
			paths = append(paths, machine.File)
		}
	}
	return paths
}
