package review

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap/report"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/internal/text/wording"
)

// headline is a result in a line.
func (r Result) headline() string {
	text := "Check passed"
	if !r.Passed {
		text = "Check failed: " + wording.Count(len(r.Failures), "problem")
	}
	loosening := 0
	for _, c := range r.Changes {
		if c.Direction == Loosening {
			loosening++
		}
	}
	if len(r.Changes) > 0 {
		text += fmt.Sprintf(". %d loosening, %d tightening", loosening, len(r.Changes)-loosening)
	}
	return text + "."
}

type section struct {
	title    string
	findings []risk.Finding
}

func (r Result) sections() []section {
	all := []section{
		{title: "Problems", findings: r.Failures},
		{title: "Already in the base", findings: r.Existing},
		{title: "Advice", findings: r.Advisories},
	}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.findings) == 0 })
}

func relative(root string, f risk.Finding) string {
	if rel, ok := host.Within(root, f.Path); ok {
		return filepath.ToSlash(rel)
	}
	return f.Path
}

func place(root string, f risk.Finding) string {
	if f.Line == 0 {
		return relative(root, f)
	}
	return fmt.Sprintf("%s:%d", relative(root, f), f.Line)
}

func sentence(f risk.Finding) string {
	text := f.Message
	if f.Server != "" {
		text = f.Server + ": " + text
	}
	if f.Waiver != nil {
		text += " (waived)"
	}
	return text
}

// Text is the report for a terminal. Each line starts with doorman's own word,
// since a CI runner takes a line that starts with :: for a command.
func (r Result) Text(root string) string {
	lines := []string{r.headline()}
	for _, s := range r.sections() {
		lines = append(lines, "", s.title)
		for _, f := range s.findings {
			lines = append(lines, fmt.Sprintf("  %s %s  %s", f.Severity, f.Rule, place(root, f)), "    - "+sentence(f), "      fix: "+f.Fix)
		}
	}
	if len(r.Changes) > 0 {
		lines = append(lines, "", "Changes")
	}
	for _, c := range r.Changes {
		lines = append(lines, fmt.Sprintf("  %-10s  %s: %s", c.Direction, c.Subject, c.What))
	}
	for i, line := range lines {
		lines[i] = escape.Line(line)
	}
	return strings.Join(lines, "\n") + "\n"
}

// These limits keep a step summary far below GitHub's 1 MiB.
const (
	summaryRows = 200
	summaryCell = 300
)

// Markdown is the report for a step summary.
func (r Result) Markdown(root string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s\n", r.headline())
	for _, s := range r.sections() {
		writeTable(&b, s.title, []string{"Rule", "Where", "What", "Fix"}, s.findings, func(f risk.Finding) []string {
			return []string{f.Rule, codeCell(place(root, f)), codeCell(sentence(f)), report.Prose(escape.Clip(f.Fix, summaryCell))}
		})
	}
	if len(r.Changes) > 0 {
		writeTable(&b, "Changes", []string{"Direction", "Entry", "Change"}, r.Changes, func(c Change) []string {
			return []string{string(c.Direction), codeCell(c.Subject), codeCell(c.What)}
		})
	}
	return b.String()
}

func writeTable[Row any](b *strings.Builder, title string, header []string, rows []Row, cells func(Row) []string) {
	fmt.Fprintf(b, "\n### %s\n\n", title)
	fmt.Fprintf(b, "| %s |\n", strings.Join(header, " | "))
	fmt.Fprintf(b, "|%s\n", strings.Repeat("---|", len(header)))
	for _, row := range rows[:min(len(rows), summaryRows)] {
		fmt.Fprintf(b, "| %s |\n", strings.Join(cells(row), " | "))
	}
	if len(rows) > summaryRows {
		fmt.Fprintf(b, "\nand %d more, which the job's log lists.\n", len(rows)-summaryRows)
	}
}

func codeCell(text string) string { return escape.Code(escape.Clip(text, summaryCell)) }

// Annotations are the workflow commands that mark the failures in a pull request. root is the repository's.
func (r Result) Annotations(root string) string {
	inMessage := strings.NewReplacer("%", "%25")
	inProperty := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var b strings.Builder
	for _, f := range r.Failures {
		file := inProperty.Replace(escape.Line(relative(root, f)))
		message := inMessage.Replace(escape.Line(sentence(f) + ". Fix: " + f.Fix))
		fmt.Fprintf(&b, "::error file=%s,line=%d,title=%s::%s\n", file, max(f.Line, 1), f.Rule, message)
	}
	return b.String()
}
