package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/internal/text/escape"
)

// noteFlaws says what an answer lacks.
func (c *logViewer) noteFlaws(h decisionlog.History) {
	if h.Damaged > 0 {
		c.note("skipped lines of the log that are not decisions: %d", h.Damaged)
	}
	if gap := h.Dropped.Gap(); gap != "" {
		c.note("this answer is incomplete: %s", gap)
	}
}

func (c *logViewer) sayNone(what string, h decisionlog.History) {
	if h.Dropped.Gap() != "" {
		what += " in what the log still holds"
	}
	c.say("No %s.", what)
}

func showDecisions(w io.Writer, records []decisionlog.Record, explain bool) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if explain {
		explainDecisions(table, records)
	} else {
		listDecisions(table, records)
	}
	return unfinished(table.Flush())
}

func listDecisions(table io.Writer, records []decisionlog.Record) {
	logRow(table, "ID", "TIME", "VERDICT", "CLIENT", "SERVER", "TOOL", "REASONS")
	for _, r := range records {
		logRow(table, r.ID, decisionlog.LocalTime(r.Time), r.Outcome(), r.Client, r.ServerLabel(), r.Tool, r.CodeList())
	}
}

func explainDecisions(table io.Writer, records []decisionlog.Record) {
	for i, r := range records {
		if i > 0 {
			fmt.Fprintln(table)
		}
		logRow(table, r.ID, r.Headline())
		for _, fact := range slices.Concat(r.CallFacts(), r.ReasonFacts()) {
			logRow(table, cmp.Or(fact.Name, " "), fact.Value)
		}
	}
}

func logRow(table io.Writer, cells ...string) {
	for i := range cells {
		cells[i] = escape.Line(cmp.Or(cells[i], "-"))
	}
	fmt.Fprintln(table, strings.Join(cells, "\t"))
}
