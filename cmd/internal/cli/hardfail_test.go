package cli_test

import (
	"net"
	"os"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	// hang VARIABLE sets it to the URL of a server that never answers.
	scriptCommands["hang"] = func(ts *testscript.TestScript, _ bool, args []string) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		ts.Check(err)
		ts.Defer(func() { _ = listener.Close() })
		ts.Setenv(args[0], "http://"+listener.Addr().String()+"/mcp")
	}
	// await FILE waits until a command in the background has written it.
	scriptCommands["await"] = func(ts *testscript.TestScript, _ bool, args []string) {
		for deadline := time.Now().Add(25 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
				return
			}
		}
		ts.Fatalf("%s never appeared", args[0])
	}
}
