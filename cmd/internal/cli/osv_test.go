package cli_test

import (
	"os"
	"path"
	"strconv"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/doorman/doorman/poller/osv/osvtest"
	"github.com/doorman/doorman/poller/packages/packagestest"
)

func init() { scriptCommands["osv"] = osvCommand }

var databases sync.Map

// osvCommand plays OSV and the package registries.
//
//	osv start SETTINGS                     writes a doorman.toml that names it, sets $OSV, and points npm and uv at it
//	osv publish PACKAGE VERSION...         the first is the latest
//	osv depend PACKAGE VERSION ON RANGE    publishes an npm release with one dependency
//	osv serve PACKAGE VERSION FILE [LINE]  publishes a month-old npm release that runs FILE, with LINE as its install script
//	osv advise ID PACKAGE [VERSION...]
//	osv withdraw ID
//	osv break PREFIX STATUS                status 0 mends it
//	osv sent                               prints what it was sent since the last time
func osvCommand(ts *testscript.TestScript, _ bool, args []string) {
	if args[0] == "start" {
		service := osvtest.Start()
		ts.Defer(service.Close)
		databases.Store(ts, service)
		for name, value := range service.Env() {
			ts.Setenv(name, value)
		}
		ts.Setenv("OSV", service.URL+"/osv")
		settings := "[sources.builtin]\nenabled = false\n[sources.osv]\napi = '" + service.URL + "/osv'\n"
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(settings), 0o600))
		return
	}
	started, _ := databases.Load(ts)
	switch service := started.(*osvtest.Service); args[0] {
	case "publish":
		service.SetVersions(args[1], args[2:]...)
	case "depend":
		service.Publish(packagestest.Package{Name: args[1], Version: args[2], Dependencies: map[string]string{args[3]: args[4]}})
	case "serve":
		release := packagestest.Package{
			Name: args[1], Version: args[2], Published: time.Now().AddDate(0, -1, 0),
			Files: map[string]string{"main.js": ts.ReadFile(args[3])}, Bin: map[string]string{path.Base(args[1]): "main.js"},
		}
		if len(args) > 4 {
			release.Scripts = map[string]string{"postinstall": args[4]}
		}
		service.Publish(release)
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
