package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"

	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
)

var (
	//go:embed page/page.html
	pageTemplate string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// page is the template's view of a map. Invisible characters are already made
// visible in it; the template does the escaping for HTML.
type page struct {
	Style                         template.CSS
	Script                        template.JS
	Policy                        string
	Version, Headline, Incomplete string
	Tallies                       []tally
	FixFirst, Others              []pageFinding
	Diagram                       diagram
	Rows                          []pageRow
	Sections                      []section
}

type pageFinding struct{ Label, Rule, Message, Where, Advice string }

type pageRow struct {
	Risk risk.Severity
	// Rank and Spread are what the risk column and the places column sort by.
	Rank, Spread               int
	RiskLabel, Names, Identity string
	Trust, Reach, Credentials  string
	// ClientKeys and ReachKeys are what the filters match, joined by |.
	ClientKeys, ReachKeys string
	Roots                 []string
	Places                []note
	Findings              []pageFinding
}

// HTML writes one page that needs no network: a drawn map, and a table to filter and sort.
func HTML(out io.Writer, m riskmap.Map, opts Options) error {
	layout, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	opts.fleet = m.Fleet
	groups := m.Groups()
	p := page{
		Style: template.CSS(pageStyle), Script: template.JS(pageScript),
		Policy:  "default-src 'none'; style-src " + sourceHash(pageStyle) + "; script-src " + sourceHash(pageScript),
		Version: opts.Version, Headline: headline(m), Tallies: tallies(m.Summary),
		FixFirst: opts.pageFindings(fixFirst(m), named), Others: opts.pageFindings(distinctFindings(m.Others), named),
		Diagram: draw(groups), Sections: opts.closingSections(m),
	}
	if !m.Summary.Complete {
		p.Incomplete = incomplete(m)
	}
	for _, g := range groups {
		p.Rows = append(p.Rows, opts.pageRow(g))
	}
	for _, s := range p.Sections {
		for i, item := range s.Notes {
			s.Notes[i] = item.visible()
		}
	}
	w := bufio.NewWriter(out)
	if err := layout.Execute(w, p); err != nil {
		return err
	}
	return w.Flush()
}

// sourceHash lets the content security policy admit this text and no other.
func sourceHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (n note) visible() note {
	return note{Place: visible(n.Place), Text: visible(n.Text), Verdict: n.Verdict}
}

func (o Options) pageRow(g riskmap.Group) pageRow {
	row := pageRow{
		Risk:        g.Risk,
		RiskLabel:   riskLabel(g.Risk),
		Rank:        int(risk.Critical - g.Risk),
		Spread:      max(len(g.Machines), len(g.Servers)),
		Names:       visible(listed(g.Names, maxNotes)),
		Identity:    visible(identityText(g.Identity)),
		Trust:       visible(trustText(g.LeastTrusted())),
		Reach:       reachText(g.Reach),
		Credentials: visible(listed(g.Reach.Credentials, maxNotes)),
		ClientKeys:  strings.Join(clientTitles(g), "|"),
		ReachKeys:   strings.Join(reachWords(g.Reach), "|"),
		Findings:    o.pageFindings(distinctFindings(g.Findings()), func(f risk.Finding) string { return f.Message }),
	}
	for _, root := range g.Reach.Roots {
		row.Roots = append(row.Roots, visible(rootText(root, maxNotes)))
	}
	for _, p := range o.places(g) {
		row.Places = append(row.Places, p.visible())
	}
	return row
}

func (o Options) pageFindings(findings []repeated, message func(risk.Finding) string) []pageFinding {
	list := make([]pageFinding, len(findings))
	for i, f := range findings {
		list[i] = pageFinding{
			Label:   findingLabel(f.Finding),
			Rule:    f.Rule,
			Message: visible(message(f.Finding)),
			Where:   visible(o.where(f)),
			Advice:  visible(advice(f.Finding)),
		}
	}
	return list
}
