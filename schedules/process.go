package schedules

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/doorman/doorman/internal/text/escape"
)

// Failure is the first command of a run that did not succeed.
type Failure struct {
	ExitCode int
	Message  string
}

// exitUnfinished is doorman's code for work that could not be finished.
const exitUnfinished = 3

// stopGrace is how long a command has to clean up. It is below the ten seconds that container runtimes allow.
const stopGrace = 8 * time.Second

// Processes runs commands as child processes, so that no crash in one can end
// the scheduler, and each run reads the settings afresh.
type Processes struct {
	Stdout io.Writer    // gets the commands' results
	Log    *slog.Logger // gets each line of their progress and errors
}

// Execute runs every command, also after one has failed: a team's registry that
// is out of reach must not hold up a revocation.
func (p Processes) Execute(ctx context.Context, job Job, logFile string) *Failure {
	ctx, cancel := context.WithTimeoutCause(ctx, job.Timeout, fmt.Errorf("stopped after %s; --timeout allows more", job.Timeout))
	defer cancel()
	env, err := environment(job)
	if err != nil {
		return &Failure{ExitCode: exitUnfinished, Message: err.Error()}
	}
	file, err := os.OpenFile(logFile, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return &Failure{ExitCode: exitUnfinished, Message: err.Error()}
	}
	defer file.Close()
	var first *Failure
	for _, command := range job.Commands {
		fmt.Fprintln(file, "$", command)
		stderr := &lineLog{log: p.Log.With("command", command[0])}
		child := exec.CommandContext(ctx, job.Binary, command...)
		child.Dir = job.Dir
		child.Env = env
		child.Stdout = io.MultiWriter(file, p.Stdout)
		child.Stderr = io.MultiWriter(file, stderr)
		child.WaitDelay = stopGrace
		if runtime.GOOS != "windows" {
			child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) }
		}
		if err := child.Run(); err != nil && first == nil {
			first = failureOf(command, cmp.Or(context.Cause(ctx), err), stderr.last)
		}
	}
	return first
}

func environment(job Job) ([]string, error) {
	variables, err := ReadEnvFile(job.EnvFile)
	if err != nil {
		return nil, err
	}
	if job.Home != "" {
		variables["DOORMAN_HOME"] = job.Home
	}
	env := os.Environ()
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	return env, nil
}

func failureOf(command Command, err error, lastLine string) *Failure {
	code, cause := exitUnfinished, err.Error()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		code, cause = exit.ExitCode(), cmp.Or(lastLine, cause)
	}
	return &Failure{ExitCode: code, Message: command[0] + ": " + escape.Clip(cause, 500)}
}

// lineLog turns each line written to it into a log record.
type lineLog struct {
	log     *slog.Logger
	pending []byte
	last    string
}

func (l *lineLog) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		l.pending = append(l.pending, piece...)
		if !bytes.HasSuffix(piece, []byte("\n")) {
			break
		}
		if line := strings.TrimSpace(string(l.pending)); line != "" {
			l.last = strings.TrimPrefix(line, "doorman: ")
			l.log.Info("output", "line", l.last)
		}
		l.pending = l.pending[:0]
	}
	return len(data), nil
}
