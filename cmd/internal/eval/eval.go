package eval

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/poller/builtin"
)

// Eval is what a person asks `doorman eval` for.
type Eval struct {
	// Request names the server, which Grader grades and starts.
	builtin.Request
	Grader builtin.Grader
	Task   Task
	// Agent is one of [Agents]. Command is the shell line of [Exec], and Model is "" for the agent's default.
	Agent, Command, Model string
	// Variables are the user's that the agent gets besides its key.
	Variables []string
	// Runs is how many each arm gets, and Timeout bounds each.
	Runs    int
	Timeout time.Duration
	Ceiling Ceiling
	// NoSandbox runs the agent and a local server as the user.
	NoSandbox bool
}

// MissingError is something that this machine or the server lacks, so that nothing was measured.
type MissingError struct{ error }

func (e MissingError) Unwrap() error { return e.error }

// Run measures. Once the agent has started there is always a report, which says if it stopped early.
func (e Eval) Run(ctx context.Context) (Report, error) {
	server, err := e.Meant(ctx)
	if err != nil {
		return Report{}, err
	}
	report := e.newReport(server)
	if why, err := e.barred(server); why != "" || err != nil {
		return report.declined(why), err
	}
	a, err := e.findAgent(ctx)
	if err != nil {
		return Report{}, err
	}
	if err := e.keepFromServer(a.keys); err != nil {
		return Report{}, err
	}
	c, why, err := e.admit(ctx, server, &report)
	if c == nil {
		return report.declined(why), err
	}
	defer c.Close()
	e.alternate(ctx, a, c, &report)
	return report.judged(), nil
}

// keepFromServer leaves the grader a machine without the agent's keys, so that no credential can pass one on.
func (e *Eval) keepFromServer(keys []string) error {
	m := &e.Grader.Machine
	isKey := func(_, value string) bool { return slices.Contains(keys, strings.TrimSpace(value)) }
	for _, flag := range e.Credentials {
		name := flag[strings.LastIndex(flag, "=")+1:]
		if isKey(name, m.Getenv(name)) {
			return fmt.Errorf("--credential %s is the model's key, which the server never gets; give it a key of its own", name)
		}
	}
	m.Env = maps.Clone(m.Env)
	maps.DeleteFunc(m.Env, isKey)
	return nil
}

// alternate runs the arms in turn, until both have had their runs or something stops them.
func (e Eval) alternate(ctx context.Context, a *agent, c *candidate, report *Report) {
	spending := spending{Ceiling: e.Ceiling}
	for i := range 2 * e.Runs {
		arm := []Arm{Baseline, Candidate}[i%2]
		label := fmt.Sprintf("%s %d of %d", arm, i/2+1, e.Runs)
		if err := spending.allowsAnother(); err != nil {
			report.Stopped = fmt.Sprintf("before %s: %v", label, err)
			return
		}
		run, err := e.runOnce(ctx, a, c, arm, spending.left())
		spending.add(run.Usage)
		report.Spent = spending.total
		report.alarm = run.alarm
		if err != nil {
			report.Stopped = fmt.Sprintf("in %s: %v", label, err)
			return
		}
		report.Runs = append(report.Runs, run)
		e.Note("%s: %s", label, run.outcome())
		if run.alarm != "" {
			return
		}
		if i == 0 && spending.total == nil {
			e.Note("the agent reports neither cost nor tokens, so only --runs and --timeout bound what it spends")
		}
	}
}

// runOnce has the agent do the task in a fresh folder, and checks what is there afterwards.
func (e Eval) runOnce(ctx context.Context, a *agent, c *candidate, arm Arm, budget float64) (Run, error) {
	folder, remove, err := newFolder()
	if err != nil {
		return Run{}, err
	}
	defer remove()
	var run Run
	if arm == Baseline {
		run, err = a.work(ctx, folder, nil, budget)
	} else {
		run, err = c.serve(ctx, folder, func(ctx context.Context, r *relay) (Run, error) { return a.work(ctx, folder, r, budget) })
	}
	if err != nil {
		return run, err
	}
	run.Arm = arm
	run.Unmet, err = e.Task.Success.unmet(folder)
	run.Success = len(run.Unmet) == 0
	return run, err
}

// newFolder makes one outside the home, above which an agent would find the user's instructions and settings.
func newFolder() (folder string, remove func(), err error) {
	folder, err = os.MkdirTemp("", "doorman-eval-")
	return textfile.Resolved(folder), func() { _ = os.RemoveAll(folder) }, err
}
