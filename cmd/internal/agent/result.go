package agent

import (
	"fmt"
	"slices"
)

// Status is how a gate or a case ended.
type Status string

// The statuses. Only a case is ever skipped.
const (
	Pass    Status = "pass"
	Warn    Status = "warn"
	Fail    Status = "fail"
	Skipped Status = "skipped"
)

// Result is the outcome of one gate. Its text may hold any character: escape it for display.
type Result struct {
	Gate       Gate     `json:"gate"`
	Status     Status   `json:"status"`
	Violations []string `json:"violations"`
	Warnings   []string `json:"warnings"`
	// Details is a PromptDetails, ToolsDetails, ServersDetails or EvalsDetails,
	// or an empty struct when the gate failed before it could apply a rule.
	Details any `json:"details"`
	// Notes put the details that a person should see into words.
	Notes []string `json:"-"`
}

// Overall is Fail if any gate failed, and otherwise Pass.
func Overall(results []Result) Status {
	if slices.ContainsFunc(results, func(r Result) bool { return r.Status == Fail }) {
		return Fail
	}
	return Pass
}

func (r *Result) fail(format string, args ...any) {
	r.Violations = append(r.Violations, fmt.Sprintf(format, args...))
	r.Status = Fail
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
	if r.Status == Pass {
		r.Status = Warn
	}
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
