package eval

import (
	"cmp"
	"math"
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// Report is the result of one eval. A nil figure is not measured.
type Report struct {
	Verdict    Verdict    `json:"verdict"`
	Confidence Confidence `json:"confidence"`
	Reasons    []string   `json:"reasons"`
	// Note says what the confidence rests on.
	Note string `json:"note,omitempty"`
	// Stopped says why not every run took place.
	Stopped string `json:"stopped,omitempty"`

	Server   string            `json:"server"`
	Identity identity.Identity `json:"identity"`
	Version  string            `json:"version,omitempty"`
	Grade    registry.Band     `json:"grade,omitempty"`
	Task     string            `json:"task"`
	Agent    string            `json:"agent"`
	ToolList *ToolList         `json:"tool_list"`

	Baseline  Summary `json:"baseline"`
	Candidate Summary `json:"candidate"`
	// Runs are all that finished, in order. The summaries leave out a last one that has no partner.
	Runs []Run `json:"runs"`
	// Spent is what was counted against the ceiling.
	Spent *float64 `json:"counted_against_ceiling_usd"`

	// alarm is a sign that the server is unsafe, or "".
	alarm string
}

// ToolList is what the server's tools add to every request.
type ToolList struct {
	Tools int `json:"tools"`
	Bytes int `json:"bytes"`
	// Tokens is how much larger the candidate's first requests were than the baseline's.
	Tokens *float64 `json:"tokens"`
}

// Arm says whether a run had the server.
type Arm string

// The arms.
const (
	Baseline  Arm = "baseline"
	Candidate Arm = "candidate"
)

// Run is one attempt at the task.
type Run struct {
	Arm     Arm      `json:"arm"`
	Success bool     `json:"success"`
	Unmet   []string `json:"unmet"`
	Usage
	Seconds float64 `json:"seconds"`
	// Calls reached the server, and FailedCalls are those of them that it answered with an error, or not at all.
	Calls        int    `json:"calls"`
	FailedCalls  int    `json:"failed_calls"`
	FirstFailure string `json:"first_failure,omitempty"`
	// Ending says how the agent exited, unless that was cleanly.
	Ending string `json:"ending,omitempty"`

	alarm string
}

func (u Usage) tokens() *float64 {
	if u.Input == nil || u.Output == nil {
		return nil
	}
	return new(*u.Input + *u.Output)
}

// Summary is one arm. The means are over its successful runs, so that giving up early does not look cheap.
type Summary struct {
	Runs        int      `json:"runs"`
	Successes   int      `json:"successes"`
	Calls       int      `json:"calls"`
	FailedCalls int      `json:"failed_calls"`
	Turns       *float64 `json:"turns"`
	Tokens      *float64 `json:"tokens"`
	Cost        *float64 `json:"cost_usd"`
	Seconds     *float64 `json:"seconds"`

	successful []Run
}

func (e Eval) newReport(server discovery.Server) Report {
	name := cmp.Or(server.Name, server.Identity.String())
	return Report{Server: name, Identity: server.Identity, Version: server.Version, Task: e.Task.ID, Agent: e.Agent}
}

// summarise returns the report with its summaries, and the tool list's tokens.
func (r Report) summarise() Report {
	var baseline, candidate []Run
	for pair := range slices.Chunk(r.Runs, 2) {
		if len(pair) == 2 {
			baseline = append(baseline, pair[0])
			candidate = append(candidate, pair[1])
		}
	}
	r.Baseline = summaryOf(baseline)
	r.Candidate = summaryOf(candidate)
	firstInput := func(run Run) *float64 { return run.firstInput }
	without, with := mean(baseline, firstInput), mean(candidate, firstInput)
	if r.ToolList != nil && without != nil && with != nil {
		r.ToolList.Tokens = new(math.Round(*with - *without))
	}
	return r
}

func summaryOf(runs []Run) Summary {
	s := Summary{Runs: len(runs)}
	for _, run := range runs {
		s.Calls += run.Calls
		s.FailedCalls += run.FailedCalls
		if run.Success {
			s.successful = append(s.successful, run)
		}
	}
	s.Successes = len(s.successful)
	s.Turns = mean(s.successful, turnsOf)
	s.Tokens = mean(s.successful, Run.tokens)
	s.Cost = mean(s.successful, costOf)
	s.Seconds = mean(s.successful, func(run Run) *float64 { return &run.Seconds })
	return s
}

func turnsOf(run Run) *float64 { return run.Turns }
func costOf(run Run) *float64  { return run.Cost }

// mean is nil unless there are runs, and each has the figure.
func mean(runs []Run, figure func(Run) *float64) *float64 {
	var sum float64
	for _, run := range runs {
		if figure(run) == nil {
			return nil
		}
		sum += *figure(run)
	}
	if len(runs) == 0 {
		return nil
	}
	return new(sum / float64(len(runs)))
}
