package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/cmd/internal/enforce/remedy"
	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/registry/gate"
)

func (c *logViewer) summarise(ctx context.Context, history decisionlog.History) error {
	// A plain pass has no cause.
	history.Dropped.Passes = time.Time{}
	c.noteFlaws(history)
	causes := remedy.Causes(history.Records)
	matched := len(causes)
	if c.limit > 0 && matched > c.limit {
		causes = causes[:c.limit]
	}
	if len(causes) > 0 {
		adviser, err := remedy.NewAdviser(ctx, c.session())
		if err != nil {
			return unfinished(err)
		}
		for i := range causes {
			adviser.Advise(&causes[i])
		}
	}
	if *c.format == "json" {
		return writeJSON(c.stdout, struct {
			Window logWindow      `json:",embed"`
			Causes []remedy.Cause `json:"causes"`
		}{windowOf(history, matched), causes})
	}
	if len(causes) < matched {
		c.note("showing the first %d of %d; --limit 0 shows all", len(causes), matched)
	}
	if len(causes) == 0 {
		c.sayNone("prompts or blocks", history)
	}
	for i, cause := range causes {
		if i > 0 {
			c.say("")
		}
		c.showCause(cause)
	}
	return nil
}

func (c *logViewer) showCause(cause remedy.Cause) {
	count := wording.Count(cause.Count, "block")
	if cause.Verdict == gate.Auth {
		count = wording.Count(cause.Count, "prompt")
	}
	if cause.HeldBack > 0 {
		count += fmt.Sprintf(" (%d only logged)", cause.HeldBack)
	}
	about := []string{string(cause.Code)}
	if server := cmp.Or(cause.Server, cause.Identity); server != "" {
		about = append(about, "server "+strings.TrimSpace(server+" "+cause.Version))
	}
	if cause.Tool != "" {
		about = append(about, "tool "+cause.Tool)
	}
	c.say("%s: %s", count, strings.Join(about, ", "))
	c.say("  last at %s, as %s", decisionlog.LocalTime(cause.Last), cause.LastID)
	switch {
	case cause.Settled != "":
		c.say("  settled: it has since been %s", cause.Settled)
	case cause.Command != "":
		c.say("  to settle it: %s", cause.Command)
	default:
		c.say("  %s", cmp.Or(cause.Fix, cause.Code.Meaning().Summary))
	}
}
