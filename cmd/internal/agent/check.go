package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/doorman/doorman/cmd/internal/agent/python"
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
	all := []Gate{PromptGate, ToolsGate, ServersGate, EvalsGate}
	if len(names) == 0 {
		return all, nil
	}
	var picked []Gate
	for _, name := range names {
		gate, err := gateNamed(name)
		if err != nil {
			return nil, err
		}
		picked = append(picked, gate)
	}
	return slices.DeleteFunc(all, func(gate Gate) bool { return !slices.Contains(picked, gate) }), nil
}

func gateNamed(name string) (Gate, error) {
	switch Gate(name) {
	case "prompt", PromptGate:
		return PromptGate, nil
	case "tools", ToolsGate:
		return ToolsGate, nil
	case "mcp", ServersGate:
		return ServersGate, nil
	case "evals", EvalsGate:
		return EvalsGate, nil
	}
	return "", unknownGate(name)
}

func unknownGate(name string) error {
	return fmt.Errorf("there is no gate %q; use prompt, tools, mcp, evals", name)
}

// Check runs gates in the order given. With the zero Live it only reads.
func (w *Workspace) Check(ctx context.Context, gates []Gate, live Live) ([]Result, error) {
	var results []Result
	for _, gate := range gates {
		r := Result{Gate: gate, Status: Pass, Details: struct{}{}}
		err := w.runGate(ctx, &r, live)
		if isViolation(err) {
			r.fail("%v", err)
		} else if err != nil {
			return nil, err
		}
		results = append(results, r)
	}
	return results, nil
}

func (w *Workspace) runGate(ctx context.Context, r *Result, live Live) error {
	switch r.Gate {
	case PromptGate:
		return w.checkPrompt(r)
	case ToolsGate:
		return w.checkTools(r)
	case ServersGate:
		return w.checkServers(r)
	case EvalsGate:
		return w.checkEvals(ctx, r, live)
	}
	return unknownGate(string(r.Gate))
}

// violationError ends one gate as failed, where any other error ends the whole check.
// A prompt's file that does not exist is an example.
type violationError struct{ error }

func violationf(format string, args ...any) error {
	return violationError{fmt.Errorf(format, args...)}
}

func isViolation(err error) bool {
	_, violation := errors.AsType[violationError](err)
	_, badSyntax := errors.AsType[*python.SyntaxError](err)
	return violation || badSyntax
}
