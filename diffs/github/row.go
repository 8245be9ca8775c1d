package github

import (
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry/manifest"
)

// Limits on what one row shows. The files hold the rest.
const (
	maxTools     = 25
	maxFindings  = 10
	maxDiffLines = 60
	maxDiffBytes = 8000
)

// transition is a change's old and new grade. One that is no known band is text from outside.
func transition(c diffs.Change) string {
	if !slices.Contains([]string{"", "A", "B", "C", "F", "operator", "denied"}, c.Was) || c.Grade.Band != "" && !c.Grade.Band.Known() {
		return quoted(c.Transition())
	}
	return c.Transition()
}

// shortRow is a change's name and grades, with its checkbox if it is an approval.
func shortRow(c diffs.Change) string {
	row := "**" + quoted(c.Name()) + "** " + transition(c)
	if c.Kind != diffs.Deny {
		return "- [x] " + row + " <!-- doorman:row " + c.ID() + endMark
	}
	if c.Grade.HardFail != "" {
		row += ", **hard fail**"
	}
	return "- " + row
}

// row adds all that a reviewer needs to judge the change.
func row(c diffs.Change) string {
	first := shortRow(c)
	if !c.Identity.IsZero() {
		first += " · " + quoted(c.Identity.String())
	}
	if len(c.Versions) > 0 {
		first += " at " + quoted(strings.Join(c.Versions, ", "))
	}
	why := "Why: " + quoted(c.Reason)
	// An approval's reason is doorman's own, apart from an old grade that a person may have mistyped.
	if c.Kind != diffs.Deny && strings.Trim(c.Reason, "abcdefghijklmnopqrstuvwxyzABCF;' ") == "" {
		why = "Why: " + c.Reason
	}
	if len(c.Removes) > 0 {
		why += ". Removes the allow of " + quoted(strings.Join(c.Removes, ", "))
	}
	lines := []string{first, why + ". " + usedBy(c.Users) + "."}
	if c.Grade.Source != "" {
		lines = append(lines, gradedBy(c.Grade))
	}
	if c.Kind == diffs.Allow && c.Tools != nil {
		lines = append(lines, pinned(c.Tools.Added))
	}
	return strings.Join(lines, "<br>")
}

// fullRow adds the findings and the change in tools.
func fullRow(c diffs.Change) string {
	text := row(c)
	notable := diffs.Notable(c.Grade.Findings)
	for _, f := range notable[:min(len(notable), maxFindings)] {
		text += "\n  - " + finding(f, quoted)
	}
	if len(notable) > maxFindings {
		text += "\n  - and " + wording.Count(len(notable)-maxFindings, "more finding")
	}
	if c.Kind == diffs.Update && c.Tools != nil {
		text += toolChanges(*c.Tools)
	}
	return text
}

func usedBy(u diffs.Users) string {
	if places := places(u, quoted); places != "" {
		return "Used by " + places
	}
	return "No known config uses it"
}

func places(u diffs.Users, show func(string) string) string {
	const shown = 3
	var places []string
	for _, config := range u.Configs[:min(len(u.Configs), shown)] {
		places = append(places, show(config))
	}
	if len(u.Configs) > shown {
		places = append(places, wording.Count(len(u.Configs)-shown, "more config"))
	}
	if u.Machines > 0 {
		places = append(places, wording.Count(u.Machines, "machine"))
	}
	return strings.Join(places, ", ")
}

func gradedBy(g poller.Grade) string {
	text := "Graded by " + quoted(g.Source)
	if g.Model != "" {
		text += " with " + quoted(string(g.Model))
	}
	if g.Score != nil {
		text += fmt.Sprintf(", score %g", *g.Score)
	}
	if missing := g.Layers.Unmeasured(); len(missing) > 0 && g.Source != poller.SourceOSV {
		text += "; not measured: " + strings.Join(missing, ", ")
	}
	if evidence := link("evidence", g.EvidenceURL); evidence != "" {
		return text + " · " + evidence
	}
	return text + "."
}

func finding(f poller.Finding, show func(string) string) string {
	severity, rule := f.Severity, show(f.Rule)
	if !slices.Contains([]string{"critical", "high", "medium", "low", "info"}, severity) {
		severity = show(severity)
	}
	if advisory := link(rule, f.URL); advisory != "" {
		rule = "advisory " + advisory
	}
	text := strings.TrimSpace(severity + " " + rule)
	if f.Location != "" {
		text += " in " + show(f.Location)
	}
	if f.Message != "" {
		text += ": " + show(f.Message)
	}
	if f.Quote != "" {
		text += ", quoting " + show(f.Quote)
	}
	return text
}

// pinned counts a first pin's tools by tier, and names those that can do real harm.
func pinned(tools []manifest.Change) string {
	var tiers []string
	for tier := manifest.Critical; tier >= manifest.Low; tier-- {
		of := slices.DeleteFunc(slices.Clone(tools), func(t manifest.Change) bool { return t.Tier != tier })
		if len(of) > 0 && tier >= manifest.High {
			tiers = append(tiers, fmt.Sprintf("**%d %s** (%s)", len(of), tier, toolNames(of, false)))
		} else if len(of) > 0 {
			tiers = append(tiers, fmt.Sprintf("%d %s", len(of), tier))
		}
	}
	return "Pins " + wording.Count(len(tools), "tool") + ": " + strings.Join(tiers, ", ") + "."
}

// toolNames lists the most harmful tools first.
func toolNames(tools []manifest.Change, withTiers bool) string {
	var names []string
	for _, t := range byHarm(tools)[:min(len(tools), maxTools)] {
		name := quoted(escape.Clip(t.Name, 60))
		if withTiers && t.Was != 0 && t.Was != t.Tier {
			name += fmt.Sprintf(" (%s → %s)", t.Was, t.Tier)
		} else if withTiers {
			name += fmt.Sprintf(" (%s)", t.Tier)
		}
		names = append(names, name)
	}
	if len(tools) > maxTools {
		names = append(names, fmt.Sprintf("and %d more", len(tools)-maxTools))
	}
	return strings.Join(names, ", ")
}

func byHarm(tools []manifest.Change) []manifest.Change {
	return slices.SortedStableFunc(slices.Values(tools), func(a, b manifest.Change) int { return int(b.Tier - a.Tier) })
}

func toolChanges(changes manifest.Changes) string {
	var text strings.Builder
	for i, tools := range [][]manifest.Change{changes.Added, changes.Changed, changes.Removed} {
		if len(tools) > 0 {
			fmt.Fprintf(&text, "\n  - Tools %s: %s", [...]string{"added", "changed", "removed"}[i], toolNames(tools, true))
		}
	}
	var diff strings.Builder
	cut := false
	for _, tool := range slices.Concat(byHarm(changes.Changed), byHarm(changes.Added), changes.Removed) {
		if diff.Len() > maxDiffBytes {
			cut = true
			break
		}
		lines := strings.Split(strings.TrimSuffix(tool.Text, "\n"), "\n")
		for i, line := range append([]string{"@@ " + tool.Name + " @@"}, lines...) {
			if i > maxDiffLines || diff.Len() > maxDiffBytes {
				cut = true
				break
			}
			if i == 1 && strings.HasPrefix(line, "@@") {
				continue
			}
			clipped := escape.Clip(line, 600)
			cut = cut || clipped != line
			diff.WriteString("  " + defuse(escape.Line(clipped)) + "\n")
		}
	}
	// What changed in a known tool is what a reviewer came to read, so that starts unfolded.
	details, summary := "<details>", "Tool diff"
	if len(changes.Changed) > 0 {
		details = "<details open>"
	}
	if cut {
		summary += ", cut short: all of it is in the manifests folder under Files changed"
	}
	marks := fence(diff.String(), 3)
	fmt.Fprintf(&text, "\n\n  %s<summary>%s</summary>\n\n  %sdiff\n%s  %s\n\n  </details>\n", details, summary, marks, diff.String(), marks)
	return text.String()
}
