package mcpserver

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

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
	addTool(server, tool{
		name: "scan", title: "Map MCP risks",
		description: "Finds the MCP servers configured on this machine, or under one path, and rates each: its findings with their fixes, " +
			"what it can reach, and where it stands in the registry. Secrets are redacted. The summary always counts everything that was scanned.",
		notice: quotedFiles,
		more: "The riskiest servers come first. Narrow with path, server or min_risk, or add the number of servers shown to offset. " +
			"`doorman scan` in a terminal shows everything.",
	}, s.scan)
}

func (s service) scan(ctx context.Context, in scanInput) (riskmap.Map, error) {
	settings, err := s.settings()
	if err != nil {
		return riskmap.Map{}, err
	}
	req := riskmap.Request{Options: riskmap.Options{Session: s.Session, Settings: settings}, Escapes: s.folders.escapes}
	if in.Path != "" {
		at, err := s.folders.locate(in.Path)
		if err != nil {
			return riskmap.Map{}, err
		}
		req.Paths = []string{at.path}
	}
	m, _, err := riskmap.Scan(ctx, req)
	if err != nil {
		return riskmap.Map{}, err
	}
	return in.narrowed(m), nil
}

// wants reports whether a server passes the caller's filters.
func (in scanInput) wants(s riskmap.Server) bool {
	mentions := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(in.Server)) }
	named := mentions(s.Name) || s.Identity != nil && mentions(s.Identity.String())
	return named && s.Risk >= in.MinRisk
}

// narrowed applies the caller's filters and offset, and puts the worst first so that a cut spares it.
// A map that is asked for whole, and that fits, stays just as the command prints it.
func (in scanInput) narrowed(m riskmap.Map) riskmap.Map {
	filtered := in.Server != "" || in.MinRisk > risk.None
	if !filtered && in.Offset == 0 && fits(m) {
		return m
	}
	m.Servers = slices.DeleteFunc(m.Servers, func(s riskmap.Server) bool { return !in.wants(s) })
	slices.SortStableFunc(m.Servers, func(a, b riskmap.Server) int { return cmp.Compare(b.Risk, a.Risk) })
	m.Servers = skip(m.Servers, in.Offset)
	m.Others = slices.DeleteFunc(m.Others, func(f risk.Finding) bool { return f.Weight() < in.MinRisk })
	slices.SortStableFunc(m.Others, risk.ByUrgency)
	slices.SortStableFunc(m.Dossiers, riskmap.ByVerdict)
	if filtered {
		used := map[string]bool{}
		for _, s := range m.Servers {
			used[s.Config] = true
		}
		m.Configs = slices.DeleteFunc(m.Configs, func(c riskmap.Config) bool { return !used[c.Path] })
	}
	return m
}
