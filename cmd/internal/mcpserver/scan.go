package mcpserver

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
)

type scanInput struct {
	Path    string        `json:"path,omitempty" jsonschema:"a folder or config file to scan, inside the server's folders; leave it out to map the whole machine"`
	Server  string        `json:"server,omitempty" jsonschema:"list only the servers whose name or identity contains this text"`
	MinRisk risk.Severity `json:"min_risk,omitempty" jsonschema:"list only the servers of this risk or above"`
	Offset  uint          `json:"offset,omitempty" jsonschema:"skip this many servers, riskiest first, to continue a result that was cut"`
}

func (s service) addScan(server *mcp.Server) {
	add(server, tool{
		name: "scan", title: "Map MCP risks",
		description: "Finds the MCP servers configured on this machine, or under one path, and rates each: its findings with their fixes, " +
			"what it can reach, and where it stands in the registry. Secrets are redacted. The summary always counts everything that was scanned.",
		notice: quotedFiles,
		narrow: "The riskiest servers come first. Narrow with path, server or min_risk, or add the number of servers shown to offset. `doorman scan` in a terminal shows everything.",
	}, s.scan)
}

func (s service) scan(ctx context.Context, in scanInput) (riskmap.Map, error) {
	settings, err := s.settings()
	if err != nil {
		return riskmap.Map{}, err
	}
	opts := discovery.Options{Scan: settings.Scan, Escapes: s.folders.escapes}
	var inv discovery.Inventory
	var paths []string
	if in.Path == "" {
		inv, err = discovery.Machine(ctx, s.Machine, opts)
	} else if at, refusal := s.folders.locate(in.Path); refusal != nil {
		err = refusal
	} else {
		paths = []string{at.path}
		inv, err = discovery.Paths(ctx, s.Machine, paths, opts)
	}
	if err != nil {
		return riskmap.Map{}, err
	}
	m, err := riskmap.Build(inv, riskmap.Options{Session: s.Session, Settings: settings, Root: riskmap.Root(s.Machine, paths)})
	if err != nil {
		return m, err
	}
	for _, server := range m.Servers {
		for i := range server.Reach.Roots {
			if root := &server.Reach.Roots[i]; s.folders.escapes(root.Dir) {
				root.Sensitive, root.Partial = nil, true
			}
		}
	}
	return in.narrowed(m), nil
}

// narrowed leaves a map that is asked for whole, and that fits, just as the command prints it.
func (in scanInput) narrowed(m riskmap.Map) riskmap.Map {
	if in == (scanInput{Path: in.Path}) && fits(m) {
		return m
	}
	mentions := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(in.Server)) }
	m.Servers = slices.DeleteFunc(m.Servers, func(s riskmap.Server) bool {
		return s.Risk < in.MinRisk || !mentions(s.Name) && (s.Identity == nil || !mentions(s.Identity.String()))
	})
	slices.SortStableFunc(m.Servers, func(a, b riskmap.Server) int { return cmp.Compare(b.Risk, a.Risk) })
	m.Servers = from(m.Servers, in.Offset)
	m.Others = slices.DeleteFunc(m.Others, func(f risk.Finding) bool { return f.Weight() < in.MinRisk })
	slices.SortStableFunc(m.Others, risk.ByUrgency)
	slices.SortStableFunc(m.Dossiers, func(a, b riskmap.Dossier) int { return urgency(b.Verdict) - urgency(a.Verdict) })
	if in.Server != "" || in.MinRisk > risk.None {
		used := map[string]bool{}
		for _, s := range m.Servers {
			used[s.Config] = true
		}
		m.Configs = slices.DeleteFunc(m.Configs, func(c riskmap.Config) bool { return !used[c.Path] })
	}
	return m
}
