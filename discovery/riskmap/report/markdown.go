package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/text/escape"
)

// Markdown writes the report for a pull request, an issue or a job summary.
func Markdown(out io.Writer, m riskmap.Map, opts Options) error {
	opts.fleet = m.Fleet
	w := new(strings.Builder)
	counts := []string{}
	for _, t := range tallies(m.Summary) {
		counts = append(counts, t.String())
	}
	if len(counts) == 0 {
		counts = append(counts, "none")
	}
	fmt.Fprintf(w, "# MCP risk map\n\n%s. Findings: %s.\n", headline(m), strings.Join(counts, ", "))
	if !m.Summary.Complete {
		fmt.Fprintf(w, "\n**%s.**\n", incomplete(m))
	}
	for i, f := range fixFirst(m) {
		if i == 0 {
			w.WriteString("\n## Fix first\n\n")
		}
		fmt.Fprintf(w, "%d. **%s** %s (%s). %s\n", i+1, f.Severity, Prose(named(f.Finding)), Prose(opts.where(f)), Prose(opts.fixOf(f)))
	}
	markdownServers(w, m.Groups(), opts)
	for i, f := range m.Findings() {
		if i == 0 {
			w.WriteString("\n## Findings\n\n| Severity | Rule | Server | Where | Finding | Fix |\n|---|---|---|---|---|---|\n")
		}
		server := escape.Code(escape.Clip(f.Server, maxName))
		where := escape.Code(opts.where(repeated{Finding: f}))
		tableRow(w, findingLabel(f), f.Rule, server, where, Prose(f.Message), Prose(advice(f)))
	}
	for _, s := range opts.closingSections(m) {
		fmt.Fprintf(w, "\n## %s\n\n", s.Title)
		for _, item := range s.Notes {
			fmt.Fprintln(w, "-", strings.TrimSpace(string(item.Verdict)+" "+escape.Code(item.Place)+" "+Prose(item.Text)))
		}
	}
	_, err := io.WriteString(out, w.String())
	return err
}

func markdownServers(w *strings.Builder, groups []riskmap.Group, opts Options) {
	for i, g := range groups {
		if i == 0 {
			w.WriteString("\n## Servers\n\n| Risk | Name | Identity | Registry | Reach | Configured in |\n|---|---|---|---|---|---|\n")
		}
		reach := []string{reachText(g.Reach)}
		for _, root := range g.Reach.Roots {
			reach = append(reach, "root "+Prose(rootText(root, maxItems)+rootUsers(g, root)))
		}
		if len(g.Reach.Credentials) > 0 {
			reach = append(reach, "given "+Prose(listed(g.Reach.Credentials, maxItems)))
		}
		var places []string
		for _, p := range opts.places(g) {
			places = append(places, escape.Code(p.Place)+" "+Prose(p.Text))
		}
		tableRow(w, riskLabel(g.Risk), escape.Code(listed(g.Names, maxItems)), escape.Code(escape.Clip(identityText(g.Identity), maxText)),
			Prose(groupTrustText(g)), strings.Join(reach, "; "), strings.Join(places, "; "))
	}
}

func tableRow(w *strings.Builder, cells ...string) {
	fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
}

// Prose returns a sentence as Markdown that stays text, in a table cell too.
// Every word that is more than letters and digits becomes a code span, where
// forges link no mention, issue or address.
func Prose(sentence string) string {
	var words []string
	parts := strings.Split(escape.Clip(sentence, maxText), "`")
	for i, part := range parts {
		betweenBackticks := i%2 == 1 && i < len(parts)-1
		if betweenBackticks {
			words = append(words, escape.Code(part))
			continue
		}
		for word := range strings.SplitSeq(part, " ") {
			core := strings.TrimRight(strings.TrimPrefix(word, "("), ").,:;")
			if strings.ContainsFunc(core, mayBeMarkup) || strings.HasPrefix(core, "-") {
				word = strings.Replace(word, core, escape.Code(core), 1)
			}
			if word != "" {
				words = append(words, word)
			}
		}
	}
	return strings.Join(words, " ")
}

func mayBeMarkup(r rune) bool {
	alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !alphanumeric && r != '-' && r != '\''
}
