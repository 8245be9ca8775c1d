package report

import (
	"io"
	"maps"
	"slices"
	"strconv"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/package-url/packageurl-go"

	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/text/escape"
)

// CycloneDX writes a bill of materials: a component for each version of a
// package and each local command, and a service for each remote server.
// It has no serial number or time, so that the same machine gives the same file.
func CycloneDX(w io.Writer, m riskmap.Map, opts Options) error {
	list := materials{opts: opts, components: map[string]cdx.Component{}, services: []cdx.Service{}}
	for _, g := range m.Groups() {
		list.addGroup(g)
	}
	components := make([]cdx.Component, 0, len(list.components))
	for _, ref := range slices.Sorted(maps.Keys(list.components)) {
		components = append(components, list.components[ref])
	}
	bom := cdx.NewBOM()
	bom.Components = &components
	bom.Services = &list.services
	doorman := cdx.Component{Type: cdx.ComponentTypeApplication, Name: "doorman", Version: opts.Version}
	bom.Metadata = &cdx.Metadata{Tools: &cdx.ToolsChoice{Components: &[]cdx.Component{doorman}}}
	if m.Fleet != nil {
		bom.Metadata.Properties = &[]cdx.Property{
			{Name: "doorman:machines", Value: strconv.Itoa(m.Summary.Machines)},
			{Name: "doorman:stale_machines", Value: strconv.Itoa(m.Summary.StaleMachines)},
		}
	}
	if !m.Summary.Complete {
		bom.Compositions = &[]cdx.Composition{{Aggregate: cdx.CompositionAggregateIncomplete}}
	}
	return cdx.NewBOMEncoder(w, cdx.BOMFileFormatJSON).SetPretty(true).EncodeVersion(bom, cdx.SpecVersion1_6)
}

// materials collects what a bill lists. The components are keyed by their BOMRef.
type materials struct {
	opts       Options
	components map[string]cdx.Component
	services   []cdx.Service
}

func (list *materials) addGroup(g riskmap.Group) {
	byVersion := map[string][]*riskmap.Server{}
	for _, s := range g.Servers {
		version := ""
		for _, d := range s.Downloads {
			if d.Package == g.Identity.Base() {
				version = pinnedVersion(d)
			} else {
				list.addSupporting(packageComponent(d.Package, pinnedVersion(d)))
			}
		}
		byVersion[version] = append(byVersion[version], s)
	}
	name := escape.Line(g.Names[0])
	switch g.Identity.Kind() {
	case identity.Package:
		for version, servers := range byVersion {
			list.addServer(packageComponent(g.Identity, version), servers)
		}
	case identity.Remote:
		service := cdx.Service{BOMRef: g.Identity.String(), Name: name, Properties: properties(g.Servers, list.opts)}
		if !g.Identity.HasToken() {
			service.Endpoints = &[]string{g.Identity.String()}
		}
		list.services = append(list.services, service)
	case identity.Command:
		list.addServer(cdx.Component{BOMRef: g.Identity.String(), Type: cdx.ComponentTypeApplication, Name: name}, g.Servers)
	default:
		list.addServer(cdx.Component{BOMRef: "name:" + name, Type: cdx.ComponentTypeApplication, Name: name}, g.Servers)
	}
}

func (list *materials) addServer(c cdx.Component, servers []*riskmap.Server) {
	c.Properties = properties(servers, list.opts)
	list.components[c.BOMRef] = c
}

// addSupporting adds a bridge or an extra package, unless it is listed already, perhaps as a server itself.
func (list *materials) addSupporting(c cdx.Component) {
	if _, listed := list.components[c.BOMRef]; !listed {
		list.components[c.BOMRef] = c
	}
}

func pinnedVersion(d riskmap.Download) string {
	if !d.Pinned {
		return ""
	}
	return d.Requested
}

func packageComponent(id identity.Identity, version string) cdx.Component {
	ecosystem, name := id.Package()
	c := cdx.Component{BOMRef: id.String(), Type: cdx.ComponentTypeApplication, Name: escape.Line(name), Version: escape.Line(version)}
	if purl, err := packageurl.FromString(id.String()); err == nil {
		purl.Version = version
		c.PackageURL = purl.ToString()
		c.BOMRef = c.PackageURL
	}
	if ecosystem == packageurl.TypeDocker {
		c.Type = cdx.ComponentTypeContainer
	}
	return c
}

// properties carries what CycloneDX has no field for.
func properties(servers []*riskmap.Server, opts Options) *[]cdx.Property {
	var list []cdx.Property
	seen := map[cdx.Property]bool{}
	add := func(name, value string) {
		p := cdx.Property{Name: "doorman:" + name, Value: escape.Line(value)}
		if !seen[p] {
			seen[p] = true
			list = append(list, p)
		}
	}
	add("risk", servers[0].Risk.String())
	ids := riskmap.MachinesOf(servers)
	if len(ids) > 0 {
		add("machines", strconv.Itoa(len(ids)))
	}
	for _, s := range servers {
		add("name", s.Name)
		add("client", s.Client)
		if len(ids) == 0 {
			add("config", opts.Machine.Tilde(s.Config)+":"+strconv.Itoa(s.Line))
		}
		add("trust", string(s.Trust))
		for _, word := range reachWords(s.Reach) {
			add("reach", word)
		}
		for _, f := range s.Findings {
			add("finding", findingLabel(f)+" "+f.Rule)
		}
	}
	return &list
}
