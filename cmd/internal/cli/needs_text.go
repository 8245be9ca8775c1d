package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/cmd/internal/needs"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/internal/text/wording"
)

// candidatesShown is how many candidates of a need the text report lists; JSON has them all.
const candidatesShown = 3

func (a *app) sayNeeds(r *needs.Report, format string) error {
	if format == "json" {
		return writeJSON(a.stdout, r)
	}
	prompts := wording.Count(r.PromptsRead, "typed prompt")
	transcripts := wording.Count(r.Transcripts, "transcript")
	a.say("%s in %s: %s, %d not covered", prompts, transcripts, wording.Count(len(r.Needs), "need"), r.Unmet)
	for _, line := range slices.Concat(r.Problems, r.Notes) {
		a.say("Note: %s", line)
	}
	for _, need := range r.Needs {
		a.sayNeed(need)
	}
	return nil
}

func (a *app) sayNeed(need needs.Need) {
	a.say("")
	a.say("%-8s %s: %s", need.Status, need.ID, need.Label)
	a.say("  %s in %s: %s", wording.Count(need.Hits, "prompt"), wording.Count(need.Sessions, "conversation"), strings.Join(need.Terms, ", "))
	for _, example := range need.Examples {
		a.say("    > %s", example)
	}
	switch need.Status {
	case needs.Covered:
		a.say("  covered by %s", need.CoveredBy)
	case needs.Gap:
		a.say("  no candidate claims this")
	default:
		a.sayCandidates(need.Candidates)
	}
}

// sayCandidates never lets better candidates crowd out the first blocked one.
func (a *app) sayCandidates(candidates []needs.Candidate) {
	firstBlocked := slices.IndexFunc(candidates, func(c needs.Candidate) bool { return c.Verdict == needs.Blocked })
	left := 0
	for i, c := range candidates {
		if i >= candidatesShown && i != firstBlocked {
			left++
			continue
		}
		facts := []string{escape.Clip(c.Name, 60)}
		if id := c.Identity.String(); id != c.Name && id != "" {
			facts = append(facts, escape.Clip(id, 200))
		}
		switch {
		case c.Why != "":
			facts = append(facts, escape.Clip(c.Why, 120))
		case c.Band.Known() && c.Score != nil:
			facts = append(facts, fmt.Sprintf("%s %g", c.Band, *c.Score))
		case c.Band.Known():
			facts = append(facts, string(c.Band))
		}
		a.say("  %-17s %s  (matched %q)", c.Verdict, strings.Join(facts, "  "), c.Matched)
	}
	if left > 0 {
		a.say("  and %d more in --format json", left)
	}
}
