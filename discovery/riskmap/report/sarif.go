package report

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/internal/text/wording"
)

// maxResults is as many results as GitHub accepts in a run.
const maxResults = 25_000

// Run is what one SARIF file reports.
type Run struct {
	// Findings need a Rule, a Severity, a Path and a Message.
	Findings []risk.Finding
	// Rules describes those that are not among risk.Rules. One left out is described by its first finding.
	Rules []risk.Rule
	// Problems are why the run may have missed something.
	Problems []discovery.Problem

	warnings []string
}

func mapSARIF(w io.Writer, m riskmap.Map, opts Options) error {
	run := Run{Findings: m.Findings(), Problems: m.Problems}
	opts.fleet = m.Fleet
	if m.Fleet != nil {
		for i, f := range run.Findings {
			run.Findings[i].Message += ", on " + opts.where(repeated{Finding: f})
		}
		for _, stale := range opts.staleMachines() {
			run.warnings = append(run.warnings, "The machine of "+stale.Place+" is stale and not counted: "+stale.Text+".")
		}
	}
	return SARIF(w, run, opts)
}

// SARIF writes findings as GitHub code scanning takes them. It reads opts.Root and opts.Version.
func SARIF(w io.Writer, in Run, opts Options) error {
	// GitHub opens an alert for every result, even one with a suppression.
	findings := slices.DeleteFunc(slices.Clone(in.Findings), func(f risk.Finding) bool { return f.Waiver != nil })
	if waived := len(in.Findings) - len(findings); waived > 0 {
		in.warnings = append(in.warnings, "Waived, and left out: "+wording.Count(waived, "finding")+".")
	}
	slices.SortStableFunc(findings, risk.ByUrgency)
	leftOut := max(len(findings)-maxResults, 0)
	findings = findings[:len(findings)-leftOut]

	run := sarifRun{Invocations: []sarifInvocation{in.invocation(opts.Root, leftOut)}}
	driver := &run.Tool.Driver
	driver.Name = "doorman"
	driver.Version = opts.Version
	described := slices.Concat(in.Rules, risk.Rules())
	ruleIndex := map[string]int{}
	uris := map[string]string{}
	occurrences := map[string]int{}
	for _, f := range findings {
		if _, seen := ruleIndex[f.Rule]; !seen {
			ruleIndex[f.Rule] = len(driver.Rules)
			driver.Rules = append(driver.Rules, describe(f, described))
		}
		if uris[f.Path] == "" {
			uris[f.Path] = artifactURI(opts.Root, f.Path)
		}
		fingerprint := cmp.Or(f.Fingerprint, risk.Fingerprint(f.Rule, uris[f.Path], f.Server, f.Message))
		occurrences[fingerprint]++
		result := sarifResult{
			RuleID: f.Rule, RuleIndex: ruleIndex[f.Rule], Level: level(f.Severity),
			Message:      sarifMessage(strings.TrimSpace(strings.TrimSuffix(named(f), ".") + ". " + f.Fix)),
			Locations:    locate(uris[f.Path], f.Line),
			Fingerprints: map[string]string{"primaryLocationLineHash": fmt.Sprintf("%s:%d", fingerprint, occurrences[fingerprint])},
		}
		run.Results = append(run.Results, result)
	}
	return WriteJSON(w, sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
}

// invocation says what the run may lack.
func (in Run) invocation(root string, leftOut int) sarifInvocation {
	var notices []sarifNotification
	for _, p := range in.Problems {
		notice := sarifNotification{Level: "error", Message: sarifMessage(p.Cause)}
		if p.Path != "" {
			notice.Locations = locate(artifactURI(root, p.Path), p.Line)
		}
		notices = append(notices, notice)
	}
	for _, warning := range in.warnings {
		notices = append(notices, sarifNotification{Level: "warning", Message: sarifMessage(warning)})
	}
	if leftOut > 0 {
		warning := fmt.Sprintf("The %d least urgent findings are left out, to stay within GitHub's limit.", leftOut)
		notices = append(notices, sarifNotification{Level: "warning", Message: sarifText{warning}})
	}
	return sarifInvocation{Successful: len(in.Problems) == 0, Notifications: notices}
}

// describe takes a rule's severity from its worst finding, since GitHub keeps only one for a rule.
func describe(worst risk.Finding, described []risk.Rule) sarifRule {
	rule := risk.Rule{Title: worst.Rule, Why: escape.Line(worst.Message), Fix: escape.Line(worst.Fix)}
	if i := slices.IndexFunc(described, func(r risk.Rule) bool { return r.ID == worst.Rule }); i >= 0 {
		rule = described[i]
	}
	why := cmp.Or(rule.Why, rule.Title)
	out := sarifRule{ID: worst.Rule, Short: sarifText{rule.Title}, Full: sarifText{why}, Help: sarifText{cmp.Or(rule.Fix, why)}}
	out.Default.Level = level(worst.Severity)
	out.Properties.Tags = []string{"security", "mcp"}
	out.Properties.Score = securityScore(worst.Severity)
	return out
}

// securityScore returns a number in the range that GitHub shows as the same severity.
func securityScore(s risk.Severity) string {
	switch s {
	case risk.Critical:
		return "9.5"
	case risk.High:
		return "8.0"
	case risk.Medium:
		return "5.5"
	case risk.Low:
		return "3.0"
	default:
		return "0.1"
	}
}

func level(s risk.Severity) string {
	switch {
	case s >= risk.High:
		return "error"
	case s == risk.Medium:
		return "warning"
	}
	return "note"
}

// sarifMessage escapes brackets, which would make a link.
func sarifMessage(text string) sarifText {
	text = escape.Line(escape.Clip(text, 2*maxText))
	if strings.ContainsAny(text, "[]") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	return sarifText{text}
}

// artifactURI is relative for a file in the repository. GitHub shows nothing
// behind a symlink, so a link into the repository is followed.
func artifactURI(root, path string) string {
	realRoot, _ := filepath.EvalSymlinks(root)
	realPath, _ := filepath.EvalSymlinks(path)
	if rel, ok := host.Within(realRoot, realPath); ok && filepath.IsAbs(path) {
		path = rel
	} else if rel, ok := host.Within(root, path); ok {
		path = rel
	}
	uri := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		uri.Scheme = "file"
		uri.Path = "/" + strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}

func locate(uri string, line int) []sarifLocation {
	var at sarifLocation
	at.Physical.Artifact.URI = uri
	line = max(line, 1)
	at.Physical.Region = sarifRegion{StartLine: line, StartColumn: 1, EndLine: line, EndColumn: 2}
	return []sarifLocation{at}
}
