package eval

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/internal/text/wording"
)

const notMeasured = "not measured"

// Page returns the report as plain text, verdict first.
func (r Report) Page() string {
	var page strings.Builder
	line := func(format string, args ...any) { fmt.Fprintln(&page, escape.Line(fmt.Sprintf(format, args...))) }
	title := r.Identity.WithVersion(r.Version)
	if r.Server != r.Identity.String() {
		title = r.Server + " (" + title + ")"
	}
	line("%s  %s confidence  %s", r.Verdict, r.Confidence, title)
	for _, reason := range r.Reasons {
		line("  %s", reason)
	}
	if r.Stopped != "" {
		line("  stopped %s", r.Stopped)
	}
	if r.Candidate.Runs > 0 {
		line("")
		r.writeTable(&page)
	}
	if len(r.Runs) > 0 {
		line("")
		line("Task %s, with %s:", r.Task, r.Agent)
	}
	for i, run := range r.Runs {
		line("  %-9s %d  %s", run.Arm, i/2+1, run.outcome())
	}
	if r.Note != "" {
		line("")
		line("%s", r.Note)
	}
	return page.String()
}

func (r Report) writeTable(page *strings.Builder) {
	table := tabwriter.NewWriter(page, 0, 0, 3, ' ', 0)
	row := func(name string, cell func(Summary) string) {
		fmt.Fprintf(table, "%s\t%s\t%s\n", name, cell(r.Baseline), cell(r.Candidate))
	}
	meanRow := func(name string, figure func(Summary) *float64, show func(float64) string) {
		row(name, func(s Summary) string {
			if s.Successes == 0 {
				return "no success"
			}
			return measured(figure(s), show)
		})
	}
	fmt.Fprintf(table, "\t%s\t%s\n", Baseline, Candidate)
	row("success", func(s Summary) string { return fmt.Sprintf("%d of %d", s.Successes, s.Runs) })
	row("calls to it", func(s Summary) string { return fmt.Sprint(s.Calls) })
	meanRow("turns", func(s Summary) *float64 { return s.Turns }, formatted("%.1f"))
	meanRow("tokens", func(s Summary) *float64 { return s.Tokens }, formatted("%.0f"))
	meanRow("cost", func(s Summary) *float64 { return s.Cost }, dollars)
	meanRow("time", func(s Summary) *float64 { return s.Seconds }, formatted("%.1f s"))
	_ = table.Flush()
	fmt.Fprintln(page, "Turns, tokens, cost and time are the means of successful runs.")
	fmt.Fprintf(page, "Tokens that its tool list adds to every request: %s (%s, %d bytes).\n",
		measured(r.ToolList.Tokens, formatted("%.0f")), wording.Count(r.ToolList.Tools, "tool"), r.ToolList.Bytes)
}

// outcome words a run in one line.
func (r Run) outcome() string {
	parts := []string{"success"}
	if !r.Success {
		parts[0] = "failed (" + strings.Join(r.Unmet, "; ") + ")"
	}
	if r.Arm == Candidate {
		parts = append(parts, wording.Count(r.Calls, "call"))
	}
	if r.FailedCalls > 0 {
		parts = append(parts, fmt.Sprintf("%d failed (%s)", r.FailedCalls, r.FirstFailure))
	}
	if r.tokens() != nil {
		parts = append(parts, fmt.Sprintf("%.0f tokens", *r.tokens()))
	}
	if r.Cost != nil {
		parts = append(parts, dollars(*r.Cost))
	}
	parts = append(parts, fmt.Sprintf("%.1f s", r.Seconds))
	if r.Ending != "" {
		parts = append(parts, r.Ending)
	}
	return strings.Join(parts, ", ")
}

// shown makes an agent's or a server's words fit for a report: no credential, and a bounded length.
func shown(words string) string { return escape.Clip(secrets.Redact(words), 300) }

func measured(figure *float64, show func(float64) string) string {
	if figure == nil {
		return notMeasured
	}
	return show(*figure)
}

func formatted(format string) func(float64) string {
	return func(figure float64) string { return fmt.Sprintf(format, figure) }
}

// dollars shows cents, or hundredths of one for a sum below ten.
func dollars(sum float64) string {
	if sum < 0.1 {
		return fmt.Sprintf("$%.4f", sum)
	}
	return fmt.Sprintf("$%.2f", sum)
}

// Page returns the estimate as plain text.
func (e Estimate) Page() string {
	return fmt.Sprintf("%d runs: typically %s, and at worst %s. The ceiling stops them at %s.\nThis assumes %s. Nothing was run.\n",
		e.Runs, dollars(e.Typical), dollars(e.Worst), dollars(e.Ceiling), e.Assumes)
}
