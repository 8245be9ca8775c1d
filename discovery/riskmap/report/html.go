package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/riskmap"
)

var (
	//go:embed page/page.html
	pageTemplate string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/views.js
	viewsScript string
	//go:embed page/filters.js
	filtersScript string
	//go:embed page/diagram.js
	diagramScript string
)

// page is the template's view of a map. Invisible characters are already made
// visible in it; the template does the escaping for HTML.
type page struct {
	Style        template.CSS
	Script, Data template.JS
	Policy       string

	Version, Headline, Origin, Incomplete string
	// Clean is set when there were servers to rate and all could be read, so that no findings is good news.
	Clean, IsFleet bool
	// Listed is set when there is something for the table.
	Listed bool
	// Gates counts a fleet's machines by gateText.
	Gates            map[string]int
	Tallies          []tally
	FixFirst, Others []pageRepeated
	Diagram          diagram
	Sections         []section
	Configs          []note
}

// A pageRepeated is a finding with the others that it stands for, each with its own fix.
type pageRepeated struct {
	pageFinding
	More []pageFinding
}

// HTML writes one page that needs no network: a drawn map, and a table that its script fills from pageData.
func HTML(out io.Writer, m riskmap.Map, opts Options) error {
	layout, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	opts.fleet = m.Fleet
	data := opts.pageData(m)
	p := opts.page(m)
	p.Diagram = draw(data.Definitions)
	p.Gates = map[string]int{}
	for _, machine := range data.Machines {
		p.Gates[machine.Gate]++
	}
	p.Listed = len(data.Definitions) > 0 || len(data.Machines) > 0
	encoded, err := json.Marshal(data, jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	p.Data = template.JS(encoded)
	w := bufio.NewWriter(out)
	if err := layout.Execute(w, p); err != nil {
		return err
	}
	return w.Flush()
}

func (o Options) page(m riskmap.Map) page {
	script := `"use strict";` + viewsScript + filtersScript + diagramScript
	p := page{
		Style: template.CSS(pageStyle), Script: template.JS(script),
		Policy:  "default-src 'none'; style-src " + sourceHash(pageStyle) + "; script-src " + sourceHash(script),
		Version: o.Version, Headline: headline(m), Origin: visible(o.origin(m)),
		Clean: m.Summary.Complete && m.Summary.Servers > 0, IsFleet: m.Fleet != nil,
		Tallies:  tallies(m.Summary),
		FixFirst: o.pageRepeated(fixFirst(m)), Others: o.pageRepeated(distinctFindings(m.Others)),
		Sections: o.closingSections(m),
	}
	if !m.Summary.Complete {
		p.Incomplete = incomplete(m)
	}
	for _, s := range p.Sections {
		for i, item := range s.Notes {
			s.Notes[i] = item.visible()
		}
	}
	for _, c := range m.Configs {
		if !c.Stray {
			p.Configs = append(p.Configs, note{Place: o.place(c.Path, 0), Text: clients.Title(c.Client)}.visible())
		}
	}
	return p
}

// sourceHash lets the content security policy admit this text and no other.
func sourceHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (n note) visible() note {
	return note{Place: visible(n.Place), Text: visible(n.Text), Verdict: n.Verdict}
}

func (o Options) pageRepeated(findings []repeated) []pageRepeated {
	list := make([]pageRepeated, len(findings))
	for i, f := range findings {
		list[i].pageFinding = o.pageFinding(f.Finding)
		if o.fleet != nil {
			list[i].Where = visible(o.where(f))
		}
		for _, other := range f.More {
			list[i].More = append(list[i].More, o.pageFinding(other))
		}
	}
	return list
}
