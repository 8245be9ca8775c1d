package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/doorman/doorman/cmd/internal/cli"
	"github.com/doorman/doorman/internal/test/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"doorman": func() { os.Exit(cli.Main(time.Now)) }})
}

// scriptCommands are the commands that scripts have beyond testscript's own.
var scriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"exits":  exits,
	"expand": expand,
}

// TestScripts runs the transcripts in testdata/script, each with $WORK/home as its home.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  testenv.Repo("testdata", "script"),
		Cmds: scriptCommands,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Setenv("HOME", home)
			env.Setenv("USERPROFILE", home)
			env.Setenv("TODAY", time.Now().UTC().Format(time.DateOnly))
			env.Setenv("TESTDATA", testenv.Repo("testdata"))
			env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			// The race detector otherwise sleeps for a second at every exit.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return os.MkdirAll(home, 0o755)
		},
	})
}

// exits runs a program and demands an exit code: exits 2 doorman allow wiki
func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

// expand puts the script's variables into a file: expand fleet/laptop.json
func expand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o644))
}
