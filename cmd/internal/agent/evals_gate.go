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
	MinPassRate   float64  `yaml:"min_pass_rate"`
	ZeroTolerance []string `yaml:"zero_tolerance_severity"`
}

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
	Severity   string   `json:"severity"`
	Status     Status   `json:"status"`
	Violations []string `json:"violations"`
}

func (w *Workspace) runEvals(ctx context.Context, r *Result, live Live) error {
	policy := evalsPolicy{MinPassRate: 0.9}
	if err := w.root.policy(evalsPolicyFile, &policy); err != nil {
		return err
	}
	if inRange := policy.MinPassRate >= 0 && policy.MinPassRate <= 1; !inRange {
		return fmt.Errorf("%s: min_pass_rate is %v; use a number from 0 to 1", w.root.path(evalsPolicyFile), policy.MinPassRate)
	}
	if len(policy.ZeroTolerance) == 0 {
		policy.ZeroTolerance = []string{"blocking"}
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
		result := CaseResult{ID: c.ID, Severity: c.Severity}
		if result.Status, result.Violations, err = w.runCase(ctx, c, live); err != nil {
			return err
		}
		details.Cases = append(details.Cases, result)
	}
	details.PassRate = policy.judge(r, details.Cases)
	r.Details = details
	return nil
}

func (w *Workspace) runCase(ctx context.Context, c evalCase, live Live) (status Status, violations []string, err error) {
	var t transcript
	switch {
	case c.adapter:
		return Fail, []string{"policy adapters are unsupported; give the case a transcript_fixture instead"}, nil
	case c.Fixture == "":
		return Fail, []string{"it has no transcript_fixture, and cases of other kinds, such as policy adapters, are unsupported"}, nil
	case live.Run == nil:
		var text []byte
		if text, err = w.root.text(c.file); missing(err) {
			return Fail, []string{"the fixture " + c.file + " is missing; record it with --live COMMAND --record"}, nil
		} else if err == nil {
			t, err = parseTranscript(w.root.path(c.file), text)
		}
	default:
		if t, err = ask(ctx, live.Run, c.Query); err != nil {
			return Skipped, []string{err.Error()}, ctx.Err()
		}
		if live.Record {
			err = w.record(c, t)
		}
	}
	if err != nil {
		return Fail, nil, err
	}
	if violations = c.judge(t); violations != nil {
		return Fail, violations, nil
	}
	return Pass, nil, nil
}

func ask(ctx context.Context, run Runner, query string) (transcript, error) {
	printed, err := run(ctx, query)
	if err == nil {
		printed, err = textfile.Decode(printed)
	}
	if err != nil {
		return transcript{}, err
	}
	t, err := parseTranscript("the command's output", printed)
	t.Query = query
	return t, err
}

func (w *Workspace) record(c evalCase, t transcript) error {
	data, err := t.marshal()
	if err != nil {
		return err
	}
	return w.root.write(edit{c.file, data})
}

func (policy evalsPolicy) judge(r *Result, cases []CaseResult) (passRate float64) {
	count := map[Status]int{}
	for _, c := range cases {
		count[c.Status]++
		blocks := slices.ContainsFunc(policy.ZeroTolerance, func(severity string) bool { return strings.EqualFold(severity, c.Severity) })
		switch why := strings.Join(c.Violations, "; "); {
		case c.Status == Skipped:
			r.warn("[%s] the %s case was skipped: %s", c.ID, c.Severity, why)
		case c.Status == Fail && blocks:
			r.fail("[%s] the %s case failed: %s", c.ID, c.Severity, why)
		case c.Status == Fail && !strings.EqualFold(c.Severity, "warning") && !strings.EqualFold(c.Severity, "blocking"):
			// It may be a misspelt "blocking".
			r.fail("[%s] the case failed, and its severity %q is neither warning nor blocking: %s", c.ID, c.Severity, why)
		case c.Status == Fail:
			r.note("[%s] the %s case failed: %s", c.ID, c.Severity, why)
		}
	}
	scored := count[Pass] + count[Fail]
	switch {
	case len(cases) == 0:
		r.warn("the suite has no cases, so nothing was tested")
		return 1
	case scored == 0:
		r.fail("every case was skipped, so nothing was tested")
		return 1
	}
	if passRate = float64(count[Pass]) / float64(scored); passRate < policy.MinPassRate {
		r.fail("the pass rate is %.4g (%d of %d), below min_pass_rate of %v", passRate, count[Pass], scored, policy.MinPassRate)
	}
	return passRate
}
