package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/registry"
)

// How much the terminal report shows without Verbose.
const (
	maxInFull  = 25  // identities; the rest get a line and their places
	maxInBrief = 100 // further identities of a fleet
	maxItems   = 5   // places, roots or findings of one identity
	maxNotes   = 10  // items of a closing section
)

type textReport struct {
	terminal
	Options
	// advised are the fixes that were given at the top.
	advised  map[string]bool
	abridged bool
}

// Text writes the report for a terminal: the summary, what to fix first, and then each identity once.
func Text(w io.Writer, m riskmap.Map, opts Options) error {
	opts.fleet = m.Fleet
	r := textReport{terminal: terminal{new(strings.Builder), opts.Colour}, Options: opts, advised: map[string]bool{}}
	groups := m.Groups()
	r.summary(m, groups)
	r.fixFirst(m)
	r.others(m.Others)
	r.servers(groups)
	for _, s := range opts.closingSections(m) {
		r.section(s)
	}
	if r.abridged {
		// By now the top has scrolled away.
		r.WriteByte('\n')
		r.summary(m, groups)
		r.wrap(0, 0, span{faint, "Shortened. For every detail, add --verbose or --output FILE.html"})
	}
	if opts.Hint != "" {
		r.WriteByte('\n')
		r.wrap(0, 0, span{bold, opts.Hint})
	}
	_, err := io.WriteString(w, r.String())
	return err
}

// shown returns how many of n items to write, and remembers if that is not all.
func (r *textReport) shown(n, limit int) int {
	if r.Verbose || n <= limit {
		return n
	}
	r.abridged = true
	return limit
}

func (r *textReport) summary(m riskmap.Map, groups []riskmap.Group) {
	r.wrap(0, 0, span{bold, headline(m)})
	if counts := tallies(m.Summary); len(counts) > 0 {
		spans := []span{{plain, "Findings: "}}
		for _, t := range counts {
			spans = append(spans, span{severityStyle(t.Severity), t.String()}, span{plain, ", "})
		}
		r.wrap(0, 0, spans[:len(spans)-1]...)
	} else if len(groups) > 0 {
		r.wrap(0, 0, span{green, "No findings"})
	} else if len(m.Searched) > 0 {
		r.wrap(0, 0, span{faint, r.searched(m)})
	}
	trust := map[registry.Trust]int{}
	for _, g := range groups {
		trust[g.LeastTrusted().Trust]++
	}
	allowed := trust[registry.TrustGraded] + trust[registry.TrustOperator]
	denied := trust[registry.TrustDenied]
	unreviewed := trust[registry.TrustUnknown]
	if unreviewed < len(groups) {
		r.wrap(0, 0, span{plain, fmt.Sprintf("Registry: %d allowed, %d denied, %d unreviewed", allowed, denied, unreviewed)})
	}
	if !m.Summary.Complete {
		r.wrap(0, 0, span{yellow, incomplete(m)})
	}
}

func label(f risk.Finding) span { return span{severityStyle(f.Weight()), findingLabel(f)} }

func (r *textReport) fixFirst(m riskmap.Map) {
	for i, f := range fixFirst(m) {
		if i == 0 {
			r.heading("Fix first")
		} else {
			r.WriteByte('\n')
		}
		r.finding(f)
	}
}

func (r *textReport) finding(f repeated) {
	r.row(label(f.Finding), span{plain, named(f.Finding)})
	r.row(span{}, span{faint, r.where(f) + "  " + f.Rule})
	if f.Waiver != nil {
		r.row(span{}, span{plain, advice(f.Finding)})
	} else if !r.advised[f.Fix] {
		r.row(span{}, span{bold, "Fix: "}, span{plain, r.fixOf(f)})
	}
	r.advised[f.Fix] = true
}

func (r *textReport) others(findings []risk.Finding) {
	if len(findings) == 0 {
		return
	}
	r.heading("In configs and client settings")
	distinct := r.distinct(findings)
	n := r.shown(len(distinct), maxNotes)
	for _, f := range distinct[:n] {
		r.finding(f)
	}
	r.rest(len(distinct) - n)
}

func (r *textReport) distinct(findings []risk.Finding) []repeated {
	if r.Verbose {
		return collapse(findings, func(f risk.Finding) string { return fmt.Sprint(f.Fingerprint, f.Line) })
	}
	return distinctFindings(findings)
}

func (r *textReport) rest(n int) {
	if n > 0 {
		r.row(span{}, span{faint, fmt.Sprintf("and %d more", n)})
	}
}

func (r *textReport) servers(groups []riskmap.Group) {
	n := r.shown(len(groups), maxInFull)
	if n < len(groups) {
		// A long report gives detail only to what is urgent.
		if firstMild := slices.IndexFunc(groups[:n], func(g riskmap.Group) bool { return g.Risk < risk.High }); firstMild >= 0 {
			n = firstMild
		}
	}
	for i, g := range groups[:n] {
		if i == 0 {
			r.heading("Servers")
		} else {
			r.WriteByte('\n')
		}
		r.inFull(g)
	}
	if n < len(groups) {
		r.heading(wording.Count(len(groups)-n, "server") + " in brief")
	}
	brief := len(groups) - n
	if r.fleet != nil {
		brief = r.shown(brief, maxInBrief)
	}
	for _, g := range groups[n : n+brief] {
		r.inBrief(g)
	}
	r.rest(len(groups) - n - brief)
}

func (r *textReport) title(g riskmap.Group) {
	spans := []span{{bold, listed(g.Names, 3)}, {plain, "  " + identityText(g.Identity)}}
	s := g.LeastTrusted()
	if s.Trust != registry.TrustUnknown || s.TrustNote != "" {
		spans = append(spans, span{trustStyle(s.Trust), "  " + groupTrustText(g)})
	}
	r.row(span{severityStyle(g.Risk), riskLabel(g.Risk)}, spans...)
}

func (r *textReport) inFull(g riskmap.Group) {
	r.title(g)
	places := r.places(g)
	r.items("in", len(places), func(i int) []span {
		return []span{{plain, places[i].Place}, {faint, "  " + places[i].Text}}
	})
	r.item(span{faint, "reach"}, span{plain, reachText(g.Reach)})
	r.items("root", len(g.Reach.Roots), func(i int) []span {
		root := g.Reach.Roots[i]
		return []span{{plain, rootText(root, r.shown(len(root.Sensitive), maxItems))}, {faint, rootUsers(g, root)}}
	})
	if names := g.Reach.Credentials; len(names) > 0 {
		r.item(span{faint, "given"}, span{plain, listed(names, r.shown(len(names), maxItems))})
	}
	findings := r.distinct(g.Findings())
	n := r.shown(len(findings), maxItems)
	for _, f := range findings[:n] {
		where := fmt.Sprintf("line %d", f.Line)
		if len(g.Servers) > 1 || r.fleet != nil {
			where = r.where(f)
		}
		r.item(label(f.Finding), span{plain, f.Message})
		r.item(span{}, span{faint, where + "  " + f.Rule})
		if f.Waiver != nil {
			r.item(span{}, span{plain, advice(f.Finding)})
		} else if !r.advised[f.Fix] {
			r.item(span{}, span{bold, "Fix: "}, span{plain, f.Fix})
		}
	}
	r.rest(len(findings) - n)
}

func (r *textReport) items(lead string, count int, spans func(int) []span) {
	n := r.shown(count, maxItems)
	for i := range n {
		r.item(span{faint, lead}, spans(i)...)
		lead = ""
	}
	if n < count {
		r.item(span{}, span{faint, fmt.Sprintf("and %d more", count-n)})
	}
}

func (r *textReport) inBrief(g riskmap.Group) {
	r.title(g)
	var rules []string
	for _, f := range g.Findings() {
		if f.Waiver == nil && !slices.Contains(rules, f.Rule) {
			rules = append(rules, f.Rule)
		}
	}
	places := r.places(g)
	spans := []span{{faint, places[0].Place}}
	if len(places) > 1 {
		spans[0].text += fmt.Sprintf(" and %d more", len(places)-1)
	}
	if len(g.Reach.Capabilities) > 0 {
		spans = append(spans, span{plain, "  reach: " + reachText(g.Reach)})
	}
	r.row(span{}, append(spans, span{severityStyle(g.Risk), "  " + strings.Join(rules, ", ")})...)
}

func (r *textReport) section(s section) {
	r.heading(s.Title)
	n := r.shown(len(s.Notes), maxNotes)
	for _, item := range s.Notes[:n] {
		spans := []span{{plain, item.Text}}
		if item.Place != "" {
			spans = []span{{plain, item.Place}, {faint, "  " + item.Text}}
		}
		if item.Verdict != "" {
			r.row(span{verdictStyle(item.Verdict), string(item.Verdict)}, spans...)
		} else {
			r.WriteString("  ")
			r.wrap(2, 4, spans...)
		}
	}
	r.rest(len(s.Notes) - n)
}
