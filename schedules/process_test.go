//go:build unix

package schedules

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/internal/test/testenv"
)

func writeProgram(t *testing.T, path, script string) string {
	t.Helper()
	testenv.WriteFile(t, path, "#!/bin/sh\n"+script+"\n")
	if err := os.Chmod(path, 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func scriptJob(t *testing.T, script string) Job {
	job := testJob(t, "@daily", "")
	job.Dir = t.TempDir()
	job.Binary = writeProgram(t, filepath.Join(job.Dir, "doorman"), script)
	return job
}

func execute(ctx context.Context, t *testing.T, job Job, stdout io.Writer) (*Failure, string) {
	log := filepath.Join(t.TempDir(), "log")
	return Processes{Stdout: stdout, Log: slog.New(slog.DiscardHandler)}.Execute(ctx, job, log), readFile(t, log)
}

func TestAFailedCommandDoesNotHoldUpTheNext(t *testing.T) {
	job := scriptJob(t, `[ $1 = pull ] && { echo "doorman: no route to host" >&2; exit 3; }; echo "$GITHUB_TOKEN $DOORMAN_HOME $(ls)"`)
	job.Commands, job.Home, job.EnvFile = []Command{{"pull"}, {"poll"}}, "/elsewhere", filepath.Join(t.TempDir(), "env")
	testenv.WriteFile(t, job.EnvFile, "\ufeff# the bot\r\nexport GITHUB_TOKEN = \"a$b=c\"\r\n")
	var stdout strings.Builder
	failure, log := execute(t.Context(), t, job, &stdout)
	if failure == nil || *failure != (Failure{3, "pull: no route to host"}) {
		t.Errorf("failure: %+v", failure)
	}
	if want := "a$b=c /elsewhere doorman\n"; stdout.String() != want || log != "$ doorman pull\ndoorman: no route to host\n$ doorman poll\n"+want {
		t.Errorf("stdout %q, log %q", stdout.String(), log)
	}
}

func TestAHungRunTimesOut(t *testing.T) {
	job := scriptJob(t, "exec sleep 60")
	job.Timeout = 50 * time.Millisecond
	if failure, _ := execute(t.Context(), t, job, io.Discard); failure == nil || failure.ExitCode != 3 || !strings.Contains(failure.Message, "stopped after 50ms") {
		t.Errorf("failure: %+v", failure)
	}
}

type onWrite func()

func (f onWrite) Write(data []byte) (int, error) { f(); return len(data), nil }

func TestAStoppedCommandMayCleanUp(t *testing.T) {
	job := scriptJob(t, "trap 'echo cleaned up; exit 3' TERM; echo ready; while :; do sleep 0.02; done")
	ctx, stop := context.WithCancel(t.Context())
	if failure, log := execute(ctx, t, job, onWrite(stop)); failure == nil || !strings.HasSuffix(log, "cleaned up\n") {
		t.Errorf("failure %+v, log %q", failure, log)
	}
}
