// Package live puts eval queries to an agent by running a command that the user named.
package live

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/shell"

	"github.com/doorman/doorman/cmd/internal/agent"
)

const maxTranscript = 32 << 20

// Command returns a runner for a command line, which is split into words as a
// shell would but run without one. The query is its last argument, and is also
// on its standard input. What it writes to standard error goes to stderr.
func Command(line string, timeout time.Duration, stderr io.Writer) (agent.Runner, error) {
	words, err := shell.Fields(line, nil)
	if err != nil || len(words) == 0 {
		return nil, errors.New("the live command must be one program and its arguments; put pipes and the like in a script")
	}
	return func(ctx context.Context, query string) ([]byte, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		var printed cappedBuffer
		cmd := exec.CommandContext(ctx, words[0], slices.Concat(words[1:], []string{query})...)
		cmd.Stdin = strings.NewReader(query)
		cmd.Stdout = &printed
		cmd.Stderr = stderr
		// A child that it leaves behind must not hold the pipes open.
		cmd.WaitDelay = time.Second
		err := cmd.Run()
		switch {
		case printed.over:
			return nil, errors.New("the command printed more than the limit of 32 MiB")
		case ctx.Err() != nil:
			return nil, fmt.Errorf("the command did not finish within %s", timeout)
		case err != nil && !errors.Is(err, exec.ErrWaitDelay):
			return nil, fmt.Errorf("the command failed: %w", err)
		}
		return printed.data.Bytes(), nil
	}, nil
}

// cappedBuffer refuses to grow past maxTranscript.
type cappedBuffer struct {
	data bytes.Buffer
	over bool
}

func (c *cappedBuffer) Write(p []byte) (int, error) {
	if c.data.Len()+len(p) > maxTranscript {
		c.over = true
		return 0, io.ErrShortWrite
	}
	return c.data.Write(p)
}
