package cli

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/cmd/internal/enforce/remedy"
	"github.com/doorman/doorman/cmd/internal/enforce/view"
)

func (c *logViewer) follow(ctx context.Context) error {
	if *c.format == "json" || !isTerminal(c.stdout) || !isTerminal(c.stdin) || c.machine.Getenv("TERM") == "dumb" {
		ctx, stop := interruptible(ctx)
		defer stop()
		return unfinished(c.ship(ctx))
	}
	v := view.View{Session: c.session(), Filter: c.filter, Execute: c.execute}
	return unfinished(v.Run(ctx, c.stdin, c.stdout))
}

// ship prints the latest decisions, and then each new one, as JSON lines.
func (c *logViewer) ship(ctx context.Context) error {
	tail := decisionlog.Tail{Log: decisionlog.Of(c.machine)}
	for limit := c.limit; ; limit = 0 {
		news, err := tail.Next()
		if err != nil {
			return err
		}
		news = news.Only(c.filter)
		c.noteFlaws(news)
		for _, r := range latest(news.Records, limit) {
			line, err := json.Marshal(r)
			if err != nil {
				return err
			}
			if _, err := fmt.Fprintf(c.stdout, "%s\n", line); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(decisionlog.TailInterval):
		}
	}
}

// execute runs a command as if it were typed here, and returns what it printed as its result, its notes and its error.
func (a *app) execute(ctx context.Context, command remedy.Command) string {
	var result, notes bytes.Buffer
	inner := &app{machine: a.machine, now: a.now, stdin: strings.NewReader(""), stdout: &result, stderr: &notes}
	root := newRoot(inner, groups())
	inner.configFile = a.configFile
	root.SetArgs(command)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(&notes, "doorman:", err)
	}
	return result.String() + notes.String()
}
