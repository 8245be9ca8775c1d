//go:build unix

package cli_test

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

func TestSchedulerOutlivesAFailedRunAndStopsOnSIGTERM(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	home := t.TempDir()
	doorman := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "doorman", args...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
		return cmd
	}
	scheduler := doorman("schedule", "run", "--cron", "@every 1s", "--", "poll", "--grades", "missing.json")
	stderr, err := scheduler.StderrPipe()
	if err == nil {
		err = scheduler.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	var events []string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		var line struct {
			Message string `json:"msg"`
		}
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil {
			t.Errorf("%s is not a structured line", lines.Bytes())
		}
		if line.Message == "run failed" && slices.Contains(events, "run failed") {
			_ = scheduler.Process.Signal(syscall.SIGTERM)
		}
		events = append(events, line.Message)
	}
	if err := scheduler.Wait(); err != nil || events[0] != "scheduler started" || events[len(events)-1] != "scheduler stopped" {
		t.Errorf("ended with %v after %q", err, events)
	}
	if status, err := doorman("schedule", "status").Output(); err != nil || !strings.HasPrefix(string(status), "user: @every 1s") {
		t.Errorf("status: %s, %v", status, err)
	}
}
