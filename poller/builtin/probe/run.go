package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"

	"github.com/doorman/doorman/poller/sandbox"
)

// Ran is what a program left behind.
type Ran struct {
	Output []byte
	// LastWords is the line of its log that says most about a failure, or "".
	LastWords string
}

// Run gives a program its whole input, waits until it exits or ctx ends, and then ends all that it
// started. With an error, Ran holds what it had written by then. The private texts are masked in its log.
func Run(ctx context.Context, c Command, input []byte, private []string) (Ran, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	output := &boundedOutput{overflow: cancel}
	var log tail
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = c.Env
	cmd.WaitDelay = grace
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stdout = output
	cmd.Stderr = &log
	group, err := startGroup(cmd, c.Home)
	if err != nil {
		return Ran{}, fmt.Errorf("cannot be started: %w", err)
	}
	err = cmd.Wait()
	group.kill()
	ran := Ran{Output: output.text, LastWords: Masked(log.lastWords(), private)}
	switch {
	case ctx.Err() != nil:
		return ran, fmt.Errorf("was stopped: %w", context.Cause(ctx))
	// ErrWaitDelay says only that a child of its own still held its output open.
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return ran, fmt.Errorf("failed: %w", err)
	}
	return ran, nil
}

// RunInBox is [Run] for a program in a sandbox.
func RunInBox(ctx context.Context, box *sandbox.Box, c sandbox.Command, input []byte, private []string) (Ran, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	output := &boundedOutput{overflow: cancel}
	var log tail
	outcome, err := box.Pipe(ctx, c, input, output, &log)
	ran := Ran{Output: output.text, LastWords: Masked(log.lastWords(), private)}
	switch {
	case ctx.Err() != nil:
		return ran, fmt.Errorf("was stopped: %w", context.Cause(ctx))
	case err != nil:
		return ran, fmt.Errorf("cannot be started: %w", err)
	case outcome.Failure != "":
		return ran, fmt.Errorf("failed: %s", outcome.Failure)
	}
	return ran, nil
}

// boundedOutput keeps up to MaxMessage bytes, and calls overflow past that.
type boundedOutput struct {
	text     []byte
	overflow func(error)
}

func (b *boundedOutput) Write(p []byte) (int, error) {
	if len(b.text)+len(p) > MaxMessage {
		err := fmt.Errorf("it wrote more than the limit of %d MiB", MaxMessage>>20)
		b.overflow(err)
		return 0, err
	}
	b.text = append(b.text, p...)
	return len(p), nil
}
