package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
)

type logViewer struct {
	*app
	filter                      decisionlog.Filter
	verdict, since              string
	format                      *string
	limit                       int
	explain, following, summary bool
}

// logWindow is what the JSON of log says about its own reach.
type logWindow struct {
	Matched  int                 `json:"matched"`
	Complete bool                `json:"complete"`
	Dropped  decisionlog.Dropped `json:"dropped,omitzero"`
}

func windowOf(h decisionlog.History, matched int) logWindow {
	return logWindow{Matched: matched, Complete: h.Dropped.Gap() == "", Dropped: h.Dropped}
}

func logCommand(a *app) *cobra.Command {
	c := &logViewer{app: a}
	cmd := &cobra.Command{
		Use:   "log [ID]",
		Short: "List, follow, sum up and explain the gate's decisions",
		Long: `Log lists the latest decisions of the gate and the proxy, oldest first. Given a
decision's id, or "last", it explains that one: each reason, what its code means
and what a person can do.

--follow shows decisions as they come. On a terminal it is a full-screen view with
keys to consent, allow, deny and request; piped, it prints JSON lines. --summary
shows what causes the most prompts and blocks, and the narrowest command for each.

The log is ~/.doorman/decisions.jsonl, and holds no argument values. It is bounded,
but passes never push out the rest, and an answer says when it is incomplete.`,
		Example: `  doorman log --verdict block --since 24h
  doorman log last
  doorman log --follow
  doorman log --summary --since 7d`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	c.format = formatFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.verdict, "verdict", "", "only this `VERDICT`, or what monitor mode held back: pass, auth, block")
	flags.StringVar(&c.filter.Server, "server", "", "only the server of this `NAME` or identity")
	flags.StringVar(&c.filter.Tool, "tool", "", "only the tool of this `NAME`")
	flags.StringVar(&c.filter.Client, "client", "", "only this `CLIENT`, or proxy")
	flags.StringVar((*string)(&c.filter.Code), "reason", "", "only decisions with this reason `CODE`")
	flags.StringVar(&c.since, "since", "", "only since a `TIME`: 90m, 24h, 7d or a date")
	flags.IntVarP(&c.limit, "limit", "n", 50, "show the latest `N`; 0 shows all")
	flags.BoolVar(&c.explain, "explain", false, "explain each decision")
	flags.BoolVarP(&c.following, "follow", "f", false, "keep showing decisions as they come")
	flags.BoolVar(&c.summary, "summary", false, "show what causes the most prompts and blocks")
	cmd.MarkFlagsMutuallyExclusive("explain", "follow", "summary")
	return cmd
}

func (c *logViewer) run(ctx context.Context, ids []string) error {
	if err := c.parse(); err != nil {
		return err
	}
	if len(ids) > 0 && (c.following || c.summary) {
		return errors.New("--follow and --summary go through all decisions; leave out the id")
	}
	if c.following {
		return c.follow(ctx)
	}
	history, err := decisionlog.Of(c.machine).Read()
	if err != nil {
		return unfinished(err)
	}
	history = history.Only(c.filter)
	if c.summary {
		return c.summarise(ctx, history)
	}
	if len(ids) > 0 {
		found, err := history.Find(ids[0])
		if err != nil {
			return err
		}
		history = decisionlog.History{Records: []decisionlog.Record{found}, Damaged: history.Damaged}
		c.explain = true
	}
	return c.list(history)
}

func (c *logViewer) list(history decisionlog.History) error {
	c.noteFlaws(history)
	matched := len(history.Records)
	records := latest(history.Records, c.limit)
	if *c.format == "json" {
		return writeJSON(c.stdout, struct {
			Window    logWindow            `json:",embed"`
			Decisions []decisionlog.Record `json:"decisions"`
		}{windowOf(history, matched), records})
	}
	if len(records) < matched {
		c.note("showing the latest %d of %d; --limit 0 shows all", len(records), matched)
	}
	if len(records) == 0 {
		c.sayNone("decisions", history)
		return nil
	}
	return showDecisions(c.stdout, records, c.explain)
}

// latest returns all records for a limit of 0.
func latest(records []decisionlog.Record, limit int) []decisionlog.Record {
	if limit == 0 {
		return records
	}
	return records[max(len(records)-limit, 0):]
}

// parse fills the filter from the flags that are not plain text.
func (c *logViewer) parse() error {
	if code := c.filter.Code; code != "" && code.Meaning().Summary == "" {
		return fmt.Errorf("unknown reason code %q; docs/gate.md lists them", code)
	}
	if c.limit < 0 {
		return errors.New("--limit cannot be negative; 0 shows all")
	}
	if c.verdict != "" {
		c.filter.Verdict = new(gate.Verdict)
		if err := c.filter.Verdict.UnmarshalText([]byte(c.verdict)); err != nil {
			return err
		}
	}
	if c.since == "" {
		return nil
	}
	if earlier, isSpan := shifted(c.now(), c.since, -1); isSpan {
		c.filter.Since = earlier
		return nil
	}
	date, err := registry.ParseExpiry(c.since)
	if err != nil {
		return fmt.Errorf("--since %q is neither a span such as 24h or 7d nor a date such as 2030-01-31", c.since)
	}
	c.filter.Since = date
	return nil
}
