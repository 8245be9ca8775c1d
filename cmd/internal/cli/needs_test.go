package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	// claude-history FILE makes FILE a transcript of the current folder.
	scriptCommands["claude-history"] = func(ts *testscript.TestScript, _ bool, args []string) {
		folder := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(ts.MkAbs("."), "-")
		dir := filepath.Join(ts.Getenv("HOME"), ".claude", "projects", folder)
		ts.Check(os.MkdirAll(dir, 0o755))
		ts.Check(os.WriteFile(filepath.Join(dir, "a.jsonl"), []byte(ts.ReadFile(args[0])), 0o644))
	}
	// needs-feed FILE serves FILE at $FEED/feed, and adds each request to $WORK/requests.
	scriptCommands["needs-feed"] = func(ts *testscript.TestScript, _ bool, args []string) {
		feed := ts.ReadFile(args[0])
		log, err := os.Create(filepath.Join(ts.Getenv("WORK"), "requests"))
		ts.Check(err)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintln(log, r.Method, r.URL, r.ContentLength)
			if r.URL.Path != "/feed" {
				http.NotFound(w, r)
				return
			}
			fmt.Fprint(w, feed)
		}))
		ts.Defer(func() { server.Close(); log.Close() })
		ts.Setenv("FEED", server.URL)
	}
}
