package report

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/text/escape"
)

// A note is one item of the sections that close a report.
type note struct{ Label, Place, Text string }

type section struct {
	Title string
	Notes []note
}

// closingSections holds all that is not a server or a finding. Empty sections are left out.
func (o Options) closingSections(m riskmap.Map) []section {
	var dossiers, problems, ignored, unseen []note
	for _, d := range m.Dossiers {
		dossiers = append(dossiers, note{string(d.Verdict), o.place(d.Path, 0), strings.ReplaceAll(d.Message, d.Path, filepath.Base(d.Path))})
	}
	slices.SortStableFunc(dossiers, func(a, b note) int {
		order := []string{"BLOCK", "WARN", "ALLOW"}
		return slices.Index(order, a.Label) - slices.Index(order, b.Label)
	})
	for _, p := range m.Problems {
		problems = append(problems, note{"", o.place(p.Path, p.Line), p.Cause})
	}
	for _, c := range m.Configs {
		for _, entry := range c.Ignored {
			ignored = append(ignored, note{"", o.place(c.Path, entry.Line), escape.Clip(entry.Name, maxName) + ": " + entry.Reason})
		}
	}
	for _, u := range m.Unseen {
		unseen = append(unseen, note{Text: clients.Title(u.Client) + ": " + u.What})
	}
	return slices.DeleteFunc([]section{
		{"Stale machines, not counted", o.staleMachines()}, {"Dossiers", dossiers}, {"Could not be read", problems}, {"Ignored by their client", ignored}, {"Cannot be seen from disk", unseen},
	}, func(s section) bool { return len(s.Notes) == 0 })
}
