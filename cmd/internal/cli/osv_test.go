package cli_test

import (
	"os"
	"strconv"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/doorman/doorman/poller/osv/osvtest"
)

func init() { scriptCommands["osv"] = osvCommand }

var databases sync.Map

// osvCommand plays OSV and the package registries.
//
//	osv start SETTINGS                     writes a doorman.toml that names it, and points npm and uv at it
//	osv publish PACKAGE VERSION...         the first is the latest
//	osv advise ID PACKAGE [VERSION...]
//	osv withdraw ID
//	osv break PREFIX STATUS                status 0 mends it
//	osv sent                               prints what it was sent since the last time
func osvCommand(ts *testscript.TestScript, _ bool, args []string) {
	if args[0] == "start" {
		service := osvtest.Start()
		ts.Defer(service.Close)
		databases.Store(ts, service)
		ts.Setenv("npm_config_registry", service.URL+"/npm")
		ts.Setenv("UV_DEFAULT_INDEX", service.URL+"/pypi/simple")
		// The machine's own files in /etc must not count.
		ts.Setenv("UV_NO_CONFIG", "1")
		ts.Setenv("PIP_CONFIG_FILE", os.DevNull)
		settings := "[sources.builtin]\nenabled = false\n[sources.osv]\napi = '" + service.URL + "/osv'\n"
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(settings), 0o600))
		return
	}
	started, _ := databases.Load(ts)
	switch service := started.(*osvtest.Service); args[0] {
	case "publish":
		service.Publish(args[1], args[2:]...)
	case "advise":
		service.Advise(osvtest.Advisory{ID: args[1], Package: args[2], Versions: args[3:]})
	case "withdraw":
		service.Advise(osvtest.Advisory{ID: args[1]})
	case "break":
		status, err := strconv.Atoi(args[2])
		ts.Check(err)
		service.Break(args[1], status)
	case "sent":
		_, err := ts.Stdout().Write([]byte(service.Sent()))
		ts.Check(err)
	default:
		ts.Fatalf("unknown osv command %q", args[0])
	}
}
