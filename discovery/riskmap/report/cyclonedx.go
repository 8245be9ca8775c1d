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
	components, services := map[string]cdx.Component{}, []cdx.Service{}
	add := func(c cdx.Component, servers []*riskmap.Server) {
		if _, seen := components[c.BOMRef]; !seen || servers != nil {
			c.Properties = properties(servers, opts)
			components[c.BOMRef] = c
		}
	}
	for _, g := range m.Groups() {
		byVersion := map[string][]*riskmap.Server{}
		for _, s := range g.Servers {
			version := ""
			for _, d := range s.Downloads {
				if d.Package != g.Identity.Base() {
					add(packageComponent(d.Package, pinnedVersion(d)), nil) // a bridge or an extra package
				} else {
					version = pinnedVersion(d)
				}
			}
			byVersion[version] = append(byVersion[version], s)
		}
		name := escape.Line(g.Names[0])
		switch g.Identity.Kind() {
		case identity.Package:
			for version, servers := range byVersion {
				add(packageComponent(g.Identity, version), servers)
			}
		case identity.Remote:
			service := cdx.Service{BOMRef: g.Identity.String(), Name: name, Properties: properties(g.Servers, opts)}
			if !g.Identity.HasToken() {
				service.Endpoints = &[]string{g.Identity.String()}
			}
			services = append(services, service)
		case identity.Command:
			add(cdx.Component{BOMRef: g.Identity.String(), Type: cdx.ComponentTypeApplication, Name: name}, g.Servers)
		default:
			add(cdx.Component{BOMRef: "name:" + name, Type: cdx.ComponentTypeApplication, Name: name}, g.Servers)
		}
	}
	sorted := make([]cdx.Component, 0, len(components))
	for _, ref := range slices.Sorted(maps.Keys(components)) {
		sorted = append(sorted, components[ref])
	}
	bom := cdx.NewBOM()
	bom.Components, bom.Services = &sorted, &services
	bom.Metadata = &cdx.Metadata{Tools: &cdx.ToolsChoice{Components: &[]cdx.Component{{Type: cdx.ComponentTypeApplication, Name: "doorman", Version: opts.Version}}}}
	if m.Fleet != nil {
		bom.Metadata.Properties = &[]cdx.Property{
			{Name: "doorman:machines", Value: strconv.Itoa(m.Summary.Machines)}, {Name: "doorman:stale_machines", Value: strconv.Itoa(m.Summary.StaleMachines)},
		}
	}
	if !m.Summary.Complete {
		bom.Compositions = &[]cdx.Composition{{Aggregate: cdx.CompositionAggregateIncomplete}}
	}
	return cdx.NewBOMEncoder(w, cdx.BOMFileFormatJSON).SetPretty(true).EncodeVersion(bom, cdx.SpecVersion1_6)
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
		c.BOMRef, c.PackageURL = purl.ToString(), purl.ToString()
	}
	if ecosystem == packageurl.TypeDocker {
		c.Type = cdx.ComponentTypeContainer
	}
	return c
}

// properties carries what CycloneDX has no field for.
func properties(servers []*riskmap.Server, opts Options) *[]cdx.Property {
	if len(servers) == 0 {
		return nil
	}
	var list []cdx.Property
	seen := map[cdx.Property]bool{}
	add := func(name, value string) {
		if p := (cdx.Property{Name: "doorman:" + name, Value: escape.Line(value)}); !seen[p] {
			list, seen[p] = append(list, p), true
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
