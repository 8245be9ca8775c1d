package agent

import (
	"fmt"
	"slices"
	"strings"
)

// Gate names one of the four checks.
type Gate string

// The gates.
const (
	PromptGate  Gate = "prompt_review"
	ToolsGate   Gate = "tool_manifest_diff"
	ServersGate Gate = "mcp_server_vetting"
	EvalsGate   Gate = "eval_regression"
)

// Gates returns the gates that names pick, in the order that they run. A name is
// a gate's own, or prompt, tools, mcp or evals. No name picks them all.
func Gates(names ...string) ([]Gate, error) {
	all, short := []Gate{PromptGate, ToolsGate, ServersGate, EvalsGate}, []string{"prompt", "tools", "mcp", "evals"}
	var picked []Gate
	for _, name := range names {
		i := max(slices.Index(short, name), slices.Index(all, Gate(name)))
		if i < 0 {
			return nil, fmt.Errorf("there is no gate %q; use %s", name, strings.Join(short, ", "))
		}
		picked = append(picked, all[i])
	}
	return slices.DeleteFunc(all, func(g Gate) bool { return picked != nil && !slices.Contains(picked, g) }), nil
}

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
	// or an empty struct when the gate found nothing to judge.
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

func newResult(gate Gate) Result { return Result{Gate: gate, Status: Pass, Details: struct{}{}} }

func (r *Result) fail(format string, args ...any) {
	r.Status, r.Violations = Fail, append(r.Violations, fmt.Sprintf(format, args...))
}

func (r *Result) warn(format string, args ...any) {
	if r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...)); r.Status == Pass {
		r.Status = Warn
	}
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// nothingToJudge is a fault that fails a gate before any rule is applied.
type nothingToJudge struct{ error }

func cannotJudge(format string, args ...any) error {
	return nothingToJudge{fmt.Errorf(format, args...)}
}
