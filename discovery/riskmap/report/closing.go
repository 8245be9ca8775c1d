package report

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/dossier"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/text/escape"
)

// A note is a line about a place, such as one item of the sections that close a report.
type note struct {
	Place, Text string
	// Verdict is set for a dossier.
	Verdict dossier.Verdict
}

type section struct {
	Title string
	Notes []note
}

// closingSections holds all that is not a server or a finding. Empty sections are left out.
func (o Options) closingSections(m riskmap.Map) []section {
	var dossiers, problems, ignored, strays, unseen []note
	for _, d := range slices.SortedStableFunc(slices.Values(m.Dossiers), riskmap.ByVerdict) {
		message := strings.ReplaceAll(d.Message, d.Path, filepath.Base(d.Path))
		dossiers = append(dossiers, note{Place: o.place(d.Path, 0), Text: message, Verdict: d.Verdict})
	}
	for _, p := range m.Problems {
		problems = append(problems, note{Place: o.place(p.Path, p.Line), Text: p.Cause})
	}
	for _, c := range m.Configs {
		if c.Stray {
			strays = append(strays, note{Place: o.place(c.Path, 0), Text: ignoredNames(c)})
			continue
		}
		for _, entry := range c.Ignored {
			ignored = append(ignored, note{Place: o.place(c.Path, entry.Line), Text: escape.Clip(entry.Name, maxName) + ": " + entry.Reason})
		}
	}
	for _, u := range m.Unseen {
		unseen = append(unseen, note{Text: clients.Title(u.Client) + ": " + u.What})
	}
	sections := []section{
		{Title: "Stale machines, not counted", Notes: o.staleMachines()},
		{Title: "Dossiers", Notes: dossiers},
		{Title: "Could not be read", Notes: problems},
		{Title: "Ignored by their client", Notes: ignored},
		{Title: "Files that no client loads", Notes: strays},
		{Title: "Waivers that match nothing", Notes: unusedWaivers(m)},
		{Title: "Cannot be seen from disk", Notes: unseen},
	}
	return slices.DeleteFunc(sections, func(s section) bool { return len(s.Notes) == 0 })
}

func ignoredNames(c riskmap.Config) string {
	var names []string
	for _, entry := range c.Ignored {
		names = append(names, entry.Name)
	}
	return listed(names, maxItems)
}

func unusedWaivers(m riskmap.Map) []note {
	var notes []note
	for _, w := range m.UnusedWaivers {
		subject := cmp.Or(w.Config, identityText(w.Identity))
		what := strings.TrimSpace(w.Rule + " " + w.Secret)
		notes = append(notes, note{Text: what + " for " + subject + ": " + w.Cause})
	}
	return notes
}
