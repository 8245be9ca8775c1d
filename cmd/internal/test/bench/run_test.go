// Package bench times the built program, beside its peers where it has any. scripts/bench runs it.
package bench

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// place is a scratch home, and a folder in it to run in.
type place struct {
	home, dir string
	env       []string
}

// run returns how long a command took and what it printed. Exit code 1 is a finding, not a failure.
func (p place) run(b *testing.B, stdin string, argv ...string) (time.Duration, *os.ProcessState, string) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(b.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = p.dir, append([]string{"HOME=" + p.home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}, p.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		b.Fatalf("%v: %v\n%s", argv[1:], err, &stderr)
	}
	return time.Since(start), cmd.ProcessState, stdout.String()
}

func medianMilliseconds(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
