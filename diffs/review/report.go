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

// Verdict is a result in a line.
func (r Result) Verdict() string {
	text := "Check passed"
	if !r.Passed {
		text = "Check failed: " + wording.Count(len(r.Failures), "problem")
	}
	if len(r.Changes) > 0 {
		loosening := len(slices.DeleteFunc(slices.Clone(r.Changes), func(c Change) bool { return c.Direction != Loosening }))
		text += fmt.Sprintf(". %d loosening, %d tightening", loosening, len(r.Changes)-loosening)
	}
	return text + "."
}

type section struct {
	title    string
	findings []risk.Finding
}

func (r Result) sections() []section {
	all := []section{{"Problems", r.Failures}, {"Already in the base", r.Existing}, {"Advice", r.Advisories}}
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
	lines := []string{r.Verdict()}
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

// summaryRows keeps a step summary far below GitHub's 1 MiB.
const summaryRows = 200

// Markdown is the report for a step summary.
func (r Result) Markdown(root string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s\n", r.Verdict())
	table := func(title, header string, count int, row func(i int) []string) {
		fmt.Fprintf(&b, "\n### %s\n\n| %s |\n|%s\n", title, header, strings.Repeat("---|", strings.Count(header, "|")+1))
		for i := range min(count, summaryRows) {
			fmt.Fprintf(&b, "| %s |\n", strings.Join(row(i), " | "))
		}
		if count > summaryRows {
			fmt.Fprintf(&b, "\nand %d more, which the job's log lists.\n", count-summaryRows)
		}
	}
	code := func(text string) string { return escape.Code(escape.Clip(text, 300)) }
	for _, s := range r.sections() {
		table(s.title, "Rule | Where | What | Fix", len(s.findings), func(i int) []string {
			f := s.findings[i]
			return []string{f.Rule, code(place(root, f)), code(sentence(f)), report.Prose(escape.Clip(f.Fix, 300))}
		})
	}
	if len(r.Changes) > 0 {
		table("Changes", "Direction | Entry | Change", len(r.Changes), func(i int) []string {
			return []string{string(r.Changes[i].Direction), code(r.Changes[i].Subject), code(r.Changes[i].What)}
		})
	}
	return b.String()
}

// Annotations are the workflow commands that mark the failures in a pull request. root is the repository's.
func (r Result) Annotations(root string) string {
	data := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var b strings.Builder
	for _, f := range r.Failures {
		fmt.Fprintf(&b, "::error file=%s,line=%d,title=%s::%s\n", property.Replace(escape.Line(relative(root, f))), max(f.Line, 1),
			f.Rule, data.Replace(escape.Line(sentence(f)+". Fix: "+f.Fix)))
	}
	return b.String()
}
