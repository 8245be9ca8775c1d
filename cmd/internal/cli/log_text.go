package cli

import (
	"cmp"
	"fmt"
	"io"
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
		var codes []string
		for _, reason := range r.Reasons {
			codes = append(codes, string(reason.Code))
		}
		logRow(table, r.ID, loggedTime(r), loggedVerdict(r), r.Client, cmp.Or(r.Server, r.Identity), r.Tool, strings.Join(codes, ","))
	}
}

func explainDecisions(table io.Writer, records []decisionlog.Record) {
	fact := func(name, value string) {
		if value != "" {
			logRow(table, name, value)
		}
	}
	for i, r := range records {
		if i > 0 {
			fmt.Fprintln(table)
		}
		logRow(table, r.ID, loggedVerdict(r)+" at "+loggedTime(r))
		fact("client", r.Client)
		fact("folder", r.Folder)
		fact("server", r.Server)
		fact("identity", r.Identity)
		fact("version", r.Version)
		fact("tool", r.Tool)
		for _, reason := range r.Reasons {
			logRow(table, "reason", string(reason.Code)+": "+reason.Code.Meaning().Summary)
			logRow(table, " ", reason.Message)
			fact(" ", reason.Fix)
		}
	}
}

func logRow(table io.Writer, cells ...string) {
	for i := range cells {
		cells[i] = escape.Line(cmp.Or(cells[i], "-"))
	}
	fmt.Fprintln(table, strings.Join(cells, "\t"))
}

func loggedTime(r decisionlog.Record) string { return r.Time.Local().Format(time.DateTime) }

func loggedVerdict(r decisionlog.Record) string {
	if r.Would == gate.Pass {
		return r.Verdict.String()
	}
	return r.Verdict.String() + " (would " + r.Would.String() + ")"
}
