package cli_test

import (
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/doorman/doorman/poller/scorecard/scorecardtest"
)

func init() { scriptCommands["scorecard"] = scorecardCommand }

var scorecards sync.Map

// scorecardCommand plays a scorecard service, whose address is $API. A - stands for null.
//
//	scorecard start
//	scorecard allow URL GRADE              audit it, and put it on the allow list
//	scorecard audit URL GRADE [HARD_FAIL]  sets $AUDIT
//	scorecard list allow|deny URL GRADE AUDIT
//	scorecard unlist URL
//	scorecard break STATUS BODY            status 0 mends it
//	scorecard requests                     prints them
func scorecardCommand(ts *testscript.TestScript, _ bool, args []string) {
	args = append(args, "", "", "")
	for i := range args {
		if args[i] == "-" {
			args[i] = ""
		}
	}
	if args[0] == "start" {
		service := scorecardtest.Start()
		ts.Defer(service.Close)
		scorecards.Store(ts, service)
		ts.Setenv("API", service.URL)
		return
	}
	started, _ := scorecards.Load(ts)
	switch service := started.(*scorecardtest.Service); args[0] {
	case "allow":
		service.Allow(args[1], args[2])
	case "audit":
		ts.Setenv("AUDIT", service.Audit(args[1], args[2], args[3]))
	case "list":
		service.List(args[1], args[2], args[3], args[4])
	case "unlist":
		service.Unlist(args[1])
	case "break":
		status, err := strconv.Atoi(args[1])
		ts.Check(err)
		service.Break(status, args[2])
	case "requests":
		_, err := ts.Stdout().Write([]byte(strings.Join(service.Requests(), "\n") + "\n"))
		ts.Check(err)
	default:
		ts.Fatalf("unknown scorecard command %q", args[0])
	}
}
