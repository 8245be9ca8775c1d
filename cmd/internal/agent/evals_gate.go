package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
)

const evalsPolicyFile = "policies/eval_thresholds.yaml"

type evalsPolicy struct {
	MinPassRate   float64    `yaml:"min_pass_rate"`
	ZeroTolerance []Severity `yaml:"zero_tolerance_severity"`
}

// Severity is how much a case matters, as its suite spells it. A policy may name severities of its own.
type Severity string

const (
	severityWarning  Severity = "warning"
	severityBlocking Severity = "blocking"
)

func (s Severity) is(other Severity) bool { return strings.EqualFold(string(s), string(other)) }

// Runner puts a query to the agent, and returns the transcript that it printed.
type Runner func(ctx context.Context, query string) ([]byte, error)

// Live makes the evals ask the agent. The zero value replays the recorded transcripts.
type Live struct {
	Run Runner
	// Record saves each transcript as its case's fixture, whether the case passed or not.
	Record bool
}

// EvalsDetails are the details of the evals gate.
type EvalsDetails struct {
	// Mode is static or live.
	Mode      string       `json:"mode"`
	SuiteFile string       `json:"suite_file"`
	PassRate  float64      `json:"pass_rate"`
	Cases     []CaseResult `json:"cases"`
}

// CaseResult is the outcome of one case. A skipped one has the reason as its violation.
type CaseResult struct {
	ID         string   `json:"id"`
	Severity   Severity `json:"severity"`
	Status     Status   `json:"status"`
	Violations []string `json:"violations"`
}

func (w *Workspace) readEvalsPolicy() (evalsPolicy, error) {
	policy := evalsPolicy{MinPassRate: 0.9}
	if err := w.root.readPolicy(evalsPolicyFile, &policy); err != nil {
		return policy, err
	}
	// Written this way round, it refuses .nan too.
	inRange := policy.MinPassRate >= 0 && policy.MinPassRate <= 1
	if !inRange {
		return policy, fmt.Errorf("%s: min_pass_rate is %v; use a number from 0 to 1", w.root.path(evalsPolicyFile), policy.MinPassRate)
	}
	if len(policy.ZeroTolerance) == 0 {
		policy.ZeroTolerance = []Severity{severityBlocking}
	}
	return policy, nil
}

func (w *Workspace) checkEvals(ctx context.Context, r *Result, live Live) error {
	policy, err := w.readEvalsPolicy()
	if err != nil {
		return err
	}
	cases, err := w.readSuite()
	if err != nil {
		return err
	}
	details := EvalsDetails{Mode: "static", SuiteFile: w.profile.Evals.SuiteFile}
	if live.Run != nil {
		details.Mode = "live"
	}
	for _, c := range cases {
		result, err := w.runCase(ctx, c, live)
		if err != nil {
			return err
		}
		policy.reportCase(r, result)
		details.Cases = append(details.Cases, result)
	}
	details.PassRate = policy.checkPassRate(r, details.Cases)
	r.Details = details
	return nil
}

func (w *Workspace) runCase(ctx context.Context, c evalCase, live Live) (CaseResult, error) {
	switch {
	case c.adapter:
		return c.result(Fail, "policy adapters are unsupported; give the case a transcript_fixture instead"), nil
	case c.Fixture == "":
		return c.result(Fail, "it has no transcript_fixture, and cases of other kinds, such as policy adapters, are unsupported"), nil
	case live.Run == nil:
		return w.replayCase(c)
	}
	t, err := ask(ctx, live.Run, c.Query)
	if err != nil {
		// A command that fails skips its case. Only an interruption ends the run.
		return c.result(Skipped, err.Error()), ctx.Err()
	}
	if live.Record {
		if err := w.record(c, t); err != nil {
			return CaseResult{}, err
		}
	}
	return c.check(t), nil
}

func (w *Workspace) replayCase(c evalCase) (CaseResult, error) {
	text, err := w.root.readText(c.file)
	if isMissing(err) {
		return c.result(Fail, "the fixture "+c.file+" is missing; record it with --live COMMAND --record"), nil
	}
	if err != nil {
		return CaseResult{}, err
	}
	t, err := parseTranscript(w.root.path(c.file), text)
	if err != nil {
		return CaseResult{}, err
	}
	return c.check(t), nil
}

func ask(ctx context.Context, run Runner, query string) (transcript, error) {
	printed, err := run(ctx, query)
	if err != nil {
		return transcript{}, err
	}
	text, err := textfile.Decode(printed)
	if err != nil {
		return transcript{}, err
	}
	t, err := parseTranscript("the command's output", text)
	t.Query = query
	return t, err
}

func (w *Workspace) record(c evalCase, t transcript) error {
	data, err := encodeJSON(t)
	if err != nil {
		return err
	}
	return w.root.write(edit{name: c.file, data: data})
}

func (policy evalsPolicy) reportCase(r *Result, c CaseResult) {
	if c.Status == Pass {
		return
	}
	why := strings.Join(c.Violations, "; ")
	switch {
	case c.Status == Skipped:
		r.warn("[%s] the %s case was skipped: %s", c.ID, c.Severity, why)
	case slices.ContainsFunc(policy.ZeroTolerance, c.Severity.is):
		r.fail("[%s] the %s case failed: %s", c.ID, c.Severity, why)
	case !c.Severity.is(severityWarning) && !c.Severity.is(severityBlocking):
		// It may be a misspelt "blocking".
		r.fail("[%s] the case failed, and its severity %q is neither warning nor blocking: %s", c.ID, c.Severity, why)
	default:
		r.note("[%s] the %s case failed: %s", c.ID, c.Severity, why)
	}
}

// checkPassRate returns the share of the cases that passed, among those that were not skipped. It is 1 without any.
func (policy evalsPolicy) checkPassRate(r *Result, cases []CaseResult) float64 {
	if len(cases) == 0 {
		r.warn("the suite has no cases, so nothing was tested")
		return 1
	}
	count := map[Status]int{}
	for _, c := range cases {
		count[c.Status]++
	}
	scored := count[Pass] + count[Fail]
	if scored == 0 {
		r.fail("every case was skipped, so nothing was tested")
		return 1
	}
	passRate := float64(count[Pass]) / float64(scored)
	if passRate < policy.MinPassRate {
		r.fail("the pass rate is %.4g (%d of %d), below min_pass_rate of %v", passRate, count[Pass], scored, policy.MinPassRate)
	}
	return passRate
}
