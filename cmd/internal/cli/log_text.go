package cli

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/registry/gate"
)

func (a *app) showDecisions(records []decisionlog.Record, explain bool) error {
	if len(records) == 0 {
		a.say("No decisions.")
		return nil
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i := range cells {
			cells[i] = escape.Line(cmp.Or(cells[i], "-"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if !explain {
		row("ID", "TIME", "VERDICT", "CLIENT", "SERVER", "TOOL", "REASONS")
	}
	for i, r := range records {
		verdict, when := r.Verdict.String(), r.Time.Local().Format(time.DateTime)
		if r.Would != gate.Pass {
			verdict += " (would " + r.Would.String() + ")"
		}
		if !explain {
			var codes []string
			for _, reason := range r.Reasons {
				codes = append(codes, string(reason.Code))
			}
			row(r.ID, when, verdict, r.Client, cmp.Or(r.Server, r.Identity), r.Tool, strings.Join(codes, ","))
			continue
		}
		if i > 0 {
			fmt.Fprintln(table)
		}
		row(r.ID, verdict+" at "+when)
		for _, fact := range [][2]string{{"client", r.Client}, {"folder", r.Folder}, {"server", r.Server}, {"identity", r.Identity}, {"version", r.Version}, {"tool", r.Tool}} {
			if fact[1] != "" {
				row(fact[:]...)
			}
		}
		for _, reason := range r.Reasons {
			row("reason", string(reason.Code)+": "+reason.Code.Meaning().Summary)
			row(" ", reason.Message)
			if reason.Fix != "" {
				row(" ", reason.Fix)
			}
		}
	}
	return unfinished(table.Flush())
}
