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
	if opts.fleet = m.Fleet; m.Fleet != nil {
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
	findings := slices.Clone(in.Findings)
	slices.SortStableFunc(findings, risk.ByUrgency)
	invocation := sarifInvocation{Successful: len(in.Problems) == 0}
	for _, p := range in.Problems {
		notice := sarifNotification{Level: "error", Message: sarifMessage(p.Cause)}
		if p.Path != "" {
			notice.Locations = locate(artifactURI(opts.Root, p.Path), p.Line)
		}
		invocation.Notifications = append(invocation.Notifications, notice)
	}
	for _, warning := range in.warnings {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{Level: "warning", Message: sarifMessage(warning)})
	}
	if extra := len(findings) - maxResults; extra > 0 {
		findings = findings[:maxResults]
		invocation.Notifications = append(invocation.Notifications,
			sarifNotification{Level: "warning", Message: sarifText{fmt.Sprintf("The %d least urgent findings are left out, to stay within GitHub's limit.", extra)}})
	}

	run := sarifRun{Invocations: []sarifInvocation{invocation}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version = "doorman", opts.Version
	described := slices.Concat(in.Rules, risk.Rules())
	ruleIndex, uris, occurrences := map[string]int{}, map[string]string{}, map[string]int{}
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
		if f.Waiver != nil {
			result.Suppressions = []sarifSuppression{{"external", escape.Line(f.Waiver.Reason)}}
		}
		run.Results = append(run.Results, result)
	}
	return WriteJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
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
	out.Properties.Score = [...]string{risk.None: "0.1", risk.Info: "0.1", risk.Low: "3.0", risk.Medium: "5.5", risk.High: "8.0", risk.Critical: "9.5"}[worst.Severity]
	return out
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
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}

func locate(uri string, line int) []sarifLocation {
	var at sarifLocation
	at.Physical.Artifact.URI = uri
	at.Physical.Region = sarifRegion{max(line, 1), 1, max(line, 1), 2}
	return []sarifLocation{at}
}

// The part of SARIF 2.1.0 that is written. The usual library compiles a schema
// validator when the program starts, which the gate would pay for on every call.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version,omitzero"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifRule struct {
		ID      string    `json:"id"`
		Short   sarifText `json:"shortDescription"`
		Full    sarifText `json:"fullDescription"`
		Help    sarifText `json:"help"`
		Default struct {
			Level string `json:"level"`
		} `json:"defaultConfiguration"`
		Properties struct {
			Tags  []string `json:"tags"`
			Score string   `json:"security-severity"`
		} `json:"properties"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifResult struct {
		RuleID       string             `json:"ruleId"`
		RuleIndex    int                `json:"ruleIndex"`
		Level        string             `json:"level"`
		Message      sarifText          `json:"message"`
		Locations    []sarifLocation    `json:"locations"`
		Fingerprints map[string]string  `json:"partialFingerprints"`
		Suppressions []sarifSuppression `json:"suppressions,omitempty"`
	}
	sarifSuppression struct {
		Kind          string `json:"kind"`
		Justification string `json:"justification"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndLine     int `json:"endLine"`
		EndColumn   int `json:"endColumn"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)
