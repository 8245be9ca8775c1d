package cli_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/doorman/doorman/diffs/forge/fake"
	"github.com/doorman/doorman/diffs/github/githubtest"
)

func init() { scriptCommands["github"], scriptCommands["dated"] = githubCommand, dated }

// dated puts today's date in the place of TODAY in files.
func dated(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		text := strings.ReplaceAll(ts.ReadFile(file), "TODAY", time.Now().UTC().Format(time.DateOnly))
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o644))
	}
}

var githubs sync.Map

// githubCommand plays a GitHub and its reviewers. $BARE is the repository's folder, $ORIGIN its address, and $WEB the server's.
//
//	github start                     also sets $GITHUB_API_URL and $GITHUB_TOKEN
//	github pulls                     prints a line for each
//	github show N                    prints its body, comments and statuses
//	github writes                    prints the writing requests since the last call
//	github merge|squash|close N
//	github tick|untick N NAME
//	github issue [NAME]              prints the dashboard, after ticking the row of NAME
//	github commit BRANCH FILE TEXT
//	github fail REQUEST STATUS TEXT  once
func githubCommand(ts *testscript.TestScript, _ bool, args []string) {
	if args[0] == "start" {
		ts.Check(os.Mkdir(ts.MkAbs("github"), 0o755))
		server, err := githubtest.Start(ts.MkAbs("github"))
		ts.Check(err)
		ts.Defer(server.Close)
		githubs.Store(ts, server)
		for name, value := range map[string]string{"BARE": server.Dir, "ORIGIN": server.Origin, "WEB": server.URL, "GITHUB_API_URL": server.URL + "/api/v3", "GITHUB_TOKEN": githubtest.Token} {
			ts.Setenv(name, value)
		}
		return
	}
	number := func(i int) int {
		n, err := strconv.Atoi(args[i])
		ts.Check(err)
		return n
	}
	started, _ := githubs.Load(ts)
	switch server, out := started.(*githubtest.Server), ts.Stdout(); args[0] {
	case "pulls":
		for _, p := range server.Pulls() {
			state := map[[2]bool]string{{}: "open", {true, false}: "closed", {true, true}: "merged"}[[2]bool{p.Closed, p.Merged}]
			fmt.Fprintf(out, "#%d %s %s into %s: %s\n", p.Number, state, p.Branch, p.Base, p.Title)
		}
	case "show":
		p := server.Pull(number(1))
		fmt.Fprintf(out, "%s\ncomments: %q\nstatuses: %v\n", p.Body, p.Comments, server.Statuses(p.Commit))
	case "writes":
		for _, request := range server.Writes() {
			fmt.Fprintln(out, request)
		}
	case "merge", "squash":
		ts.Check(server.Merge(number(1), args[0] == "squash"))
	case "close":
		server.Reject(number(1))
	case "tick", "untick":
		server.Tick(number(1), args[2], args[0] == "tick")
	case "issue":
		if len(args) > 1 {
			server.RewriteIssue(server.Issues()[0].Number, "reviewer", fake.Ticking(args[1], true))
		}
		fmt.Fprintln(out, server.Issues()[0].Body)
	case "commit":
		ts.Check(server.Commit(args[1], args[2], args[3]))
	case "fail":
		server.Fail(args[1], 1, number(2), args[3])
	default:
		ts.Fatalf("unknown github command %q", args[0])
	}
}
