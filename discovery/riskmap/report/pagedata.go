package report

import (
	"cmp"
	"slices"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/text/escape"
)

// pageData is what the page's script groups, filters and counts.
// Nothing in it is pooled, so that what is shown of one client or machine is true of that one.
type pageData struct {
	// Identities has the text of each server's identity.
	Identities  []string         `json:"identities"`
	Definitions []pageDefinition `json:"definitions"`
	Machines    []pageMachine    `json:"machines"`
}

// A pageDefinition is a row of the map. A finding that is about no server has one to itself, with no Server.
type pageDefinition struct {
	// Server is an index into Identities, and Machines are indexes into Machines.
	Server   *int  `json:"server"`
	Machines []int `json:"machines"`

	Name          string `json:"name"`
	Version       string `json:"version"`
	Client        string `json:"client"`
	Place         string `json:"place"`
	Circumstances string `json:"circumstances"`
	Off           bool   `json:"off"`

	severity  risk.Severity
	Risk      string `json:"risk"`
	Trust     string `json:"trust"`
	TrustText string `json:"trustText"`

	// Reach is what is certain, with unknownReach if nothing else says that there may be more.
	Reach       []string      `json:"reach"`
	Inferred    []string      `json:"inferred"`
	ReachText   string        `json:"reachText"`
	Roots       []string      `json:"roots"`
	Credentials []string      `json:"credentials"`
	Findings    []pageFinding `json:"findings"`
}

type pageFinding struct {
	Label   string `json:"label"`
	Rule    string `json:"rule"`
	Server  string `json:"-"`
	Message string `json:"message"`
	Where   string `json:"where"`
	Advice  string `json:"advice"`
}

type pageMachine struct {
	Name  string `json:"name"`
	ID    string `json:"id"`
	Date  string `json:"date"`
	Gate  string `json:"gate"`
	Lapse string `json:"lapse"`
}

func (o Options) pageData(m riskmap.Map) pageData {
	var data pageData
	for i, g := range m.Groups() {
		data.Identities = append(data.Identities, visible(identityText(g.Identity)))
		for _, s := range g.Servers {
			definition := o.pageDefinition(s)
			definition.Server = new(i)
			data.Definitions = append(data.Definitions, definition)
		}
	}
	for _, f := range m.Others {
		definition := pageDefinition{Name: visible(f.Server), Findings: []pageFinding{o.pageFinding(f)}}
		if m.Fleet != nil {
			definition.Machines = o.machineIndexes(m.Fleet.Affected(f.Fingerprint))
		}
		data.Definitions = append(data.Definitions, definition)
	}
	if m.Fleet != nil {
		for _, machine := range m.Fleet.Machines {
			name := visible(machineName(machine))
			data.Machines = append(data.Machines, pageMachine{Name: name, ID: machine.ID, Date: machine.Date, Gate: gateText(machine), Lapse: machine.Lapse})
		}
	}
	return data
}

func (o Options) pageDefinition(s *riskmap.Server) pageDefinition {
	d := pageDefinition{
		Machines: o.machineIndexes(s.MachineIDs),
		Name:     visible(s.Name), Version: visible(versionText(s)), Client: visible(clients.Title(s.Client)),
		Circumstances: visible(circumstances(s)), Off: s.Disabled,
		severity: s.Risk, Risk: riskLabel(s.Risk), Trust: trustWord(s.Trust), TrustText: visible(trustText(s)),
		Reach: visibleAll(certainReach(s.Reach)), Inferred: visibleAll(capabilityWords(s.Reach.Inferred)),
		ReachText: visible(reachText(s.Reach)), Credentials: visibleAll(s.Reach.Credentials),
	}
	if o.fleet == nil {
		d.Place = visible(o.place(s.Config, s.Line))
	}
	for _, root := range s.Reach.Roots {
		d.Roots = append(d.Roots, escape.Line(rootText(root, len(root.Sensitive))))
	}
	for _, f := range s.Findings {
		d.Findings = append(d.Findings, o.pageFinding(f))
	}
	return d
}

func (o Options) pageFinding(f risk.Finding) pageFinding {
	return pageFinding{
		Label: findingLabel(f), Rule: f.Rule, Server: visible(escape.Clip(f.Server, maxName)), Message: visible(f.Message),
		Where: visible(o.where(repeated{Finding: f})), Advice: visible(advice(f)),
	}
}

// versionText is "" for a server that is not downloaded.
func versionText(s *riskmap.Server) string {
	at := slices.IndexFunc(s.Downloads, func(d riskmap.Download) bool { return s.Identity != nil && d.Package == s.Identity.Base() })
	if at < 0 {
		return ""
	}
	own := s.Downloads[at]
	if own.Pinned {
		return own.Requested
	}
	return cmp.Or(own.Requested, "latest") + " (unpinned)"
}

func visibleAll(texts []string) []string {
	shown := make([]string, len(texts))
	for i, text := range texts {
		shown[i] = visible(text)
	}
	return shown
}
