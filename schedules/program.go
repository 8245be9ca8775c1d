package schedules

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// ProgramError is a scheduler's own program failing.
type ProgramError struct {
	Line   string
	Stderr string
	Err    error
}

func (e *ProgramError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("`%s` failed (%v): %s", e.Line, e.Err, e.Stderr), ": ")
}

// needProgram is asked before anything is written for a scheduler that the machine may lack.
func needProgram(program string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%s is not on PATH; use another form of `doorman schedule`, or keep `doorman schedule run` running", program)
	}
	return nil
}

// runProgram runs a scheduler's own program and returns its output.
func runProgram(ctx context.Context, stdin, program string, args ...string) (string, error) {
	var stderr strings.Builder
	child := exec.CommandContext(ctx, program, args...)
	// Messages are matched in English.
	child.Env = append(os.Environ(), "LC_ALL=C")
	child.Stdin = strings.NewReader(stdin)
	child.Stderr = &stderr
	out, err := child.Output()
	if err != nil {
		line := program + " " + strings.Join(args, " ")
		return "", &ProgramError{Line: line, Stderr: strings.TrimSpace(stderr.String()), Err: err}
	}
	return string(out), nil
}
