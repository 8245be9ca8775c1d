package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
)

type logOptions struct {
	filter         decisionlog.Filter
	verdict, since string
	limit          int
	explain        bool
}

func logCommand(a *app) *cobra.Command {
	var o logOptions
	cmd := &cobra.Command{
		Use:   "log [ID]",
		Short: "List, filter and explain the gate's decisions",
		Long: `Log lists the latest decisions of the gate and the proxy, oldest first. Given a
decision's id, or "last", it explains that one: each reason, what its code means
and what a person can do.

The log is ~/.doorman/decisions.jsonl. It is bounded and holds no argument values.`,
		Example: `  doorman log --verdict block --since 24h
  doorman log --server wiki --explain
  doorman log last`,
		Args: cobra.MaximumNArgs(1),
	}
	format := formatFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.verdict, "verdict", "", "only this `VERDICT`, or what monitor mode held back: pass, auth, block")
	flags.StringVar(&o.filter.Server, "server", "", "only the server of this `NAME` or identity")
	flags.StringVar(&o.filter.Tool, "tool", "", "only the tool of this `NAME`")
	flags.StringVar(&o.filter.Client, "client", "", "only this `CLIENT`, or proxy")
	flags.StringVar((*string)(&o.filter.Code), "reason", "", "only decisions with this reason `CODE`")
	flags.StringVar(&o.since, "since", "", "only since a `TIME`: 90m, 24h, 7d or a date")
	flags.IntVarP(&o.limit, "limit", "n", 50, "show the latest `N`; 0 shows all")
	flags.BoolVar(&o.explain, "explain", false, "explain each decision")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := o.parse(a.now()); err != nil {
			return err
		}
		records, damaged, err := decisionlog.Of(a.machine).Read()
		if err != nil {
			return unfinished(err)
		}
		if damaged > 0 {
			a.note("skipped lines of the log that are not decisions: %d", damaged)
		}
		records = slices.DeleteFunc(records, func(r decisionlog.Record) bool { return !o.filter.Matches(r) })
		if len(args) > 0 {
			id := args[0]
			records = slices.DeleteFunc(records, func(r decisionlog.Record) bool { return id != "last" && id != r.ID })
			if len(records) == 0 {
				return fmt.Errorf("the log holds no decision %q; `doorman log` lists them", id)
			}
			o.explain = true
			o.limit = 1
		}
		matched := len(records)
		if o.limit > 0 {
			records = records[max(matched-o.limit, 0):]
		}
		if *format == "json" {
			return writeJSON(a.stdout, struct {
				Matched   int                  `json:"matched"`
				Decisions []decisionlog.Record `json:"decisions"`
			}{matched, records})
		}
		if len(args) == 0 && len(records) < matched {
			a.note("showing the latest %d of %d; --limit 0 shows all", len(records), matched)
		}
		return a.showDecisions(records, o.explain)
	}
	return cmd
}

// parse fills the filter from the flags that are not plain text.
func (o *logOptions) parse(now time.Time) error {
	if code := o.filter.Code; code != "" && code.Meaning().Summary == "" {
		return fmt.Errorf("unknown reason code %q; docs/gate.md lists them", code)
	}
	if o.limit < 0 {
		return errors.New("--limit cannot be negative; 0 shows all")
	}
	if o.verdict != "" {
		o.filter.Verdict = new(gate.Verdict)
		if err := o.filter.Verdict.UnmarshalText([]byte(o.verdict)); err != nil {
			return err
		}
	}
	if o.since == "" {
		return nil
	}
	if earlier, isSpan := shifted(now, o.since, -1); isSpan {
		o.filter.Since = earlier
		return nil
	}
	date, err := registry.ParseExpiry(o.since)
	if err != nil {
		return fmt.Errorf("--since %q is neither a span such as 24h or 7d nor a date such as 2030-01-31", o.since)
	}
	o.filter.Since = date
	return nil
}
