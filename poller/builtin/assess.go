package builtin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

// hardFailCap is the highest score of a server that hard-fails.
const hardFailCap = 49

const timeLayout = "2006-01-02T15:04:05.000Z"

// assess turns a listing into a grade. A partial listing can hard-fail but never pass.
func (g Grader) assess(s subject) Result {
	r := Result{
		Grade:     poller.Grade{Identity: s.identity, URL: s.url, Source: poller.SourceBuiltin},
		Transport: s.listing.Transport,
		Protocol:  s.listing.Protocol,
		Prompts:   len(s.listing.Prompts),
		Resources: len(s.listing.Resources) + len(s.listing.Templates),
	}
	r.Sandboxed, r.Acts, r.Unsandboxed = s.sandboxed, s.acts, s.unsandboxed
	tools, err := manifest.New(s.listing.Tools)
	s.failure = cmp.Or(s.failure, repeatedKey(tools), err)
	if s.complete() && len(s.listing.Tools)+r.Prompts+r.Resources == 0 {
		s.failure = errors.New("it lists no tool, prompt or resource, so there is nothing to grade")
	}
	text := scanText(s.listing, g.Settings.FalseMatches)
	actFindings, theft := conductOf(s).judge(g.Settings.FalseMatches)
	switch {
	case s.plaintext:
		r.HardFail = registry.Plaintext
	case theft != "":
		r.HardFail = registry.Reason(theft)
	case text.hardCount > 0:
		r.HardFail = registry.Reason(text.hardFailReason())
	case !s.complete():
		r.Ungraded = s.failureText()
		return r
	}

	static, failedChecks := runChecks(evidence{subject: s, tools: toolFactsOf(tools), text: text})
	r.Findings = slices.Concat(actFindings, text.findings, failedChecks)
	if s.failure != nil {
		message := "not everything was read: " + s.failureText()
		r.Findings = append(r.Findings, poller.Finding{Rule: "incomplete", Severity: poller.Info, Message: message})
	}
	slices.SortStableFunc(r.Findings, poller.WorstFirst)

	// With the other layers unmeasured, the static one is rescaled to the whole score.
	score := static
	if r.HardFail != "" {
		score = min(score, hardFailCap)
	}
	r.Layers.Static = &static
	r.Score = &score
	r.Band = band(score)
	r.GradedAt = g.now().UTC().Format(timeLayout)
	if s.complete() {
		r.Tools = &tools
		r.ToolsPartial = s.partial
	}
	r.Ratings = rateTools(tools)
	r.Notes = usageNotes(r)
	if theft != "" {
		r.Notes = theftNotes()
	}
	return r
}

// repeatedKey returns an error for the first tool that has the same JSON key twice.
func repeatedKey(tools manifest.Manifest) error {
	for _, t := range tools.Tools {
		if !t.JSON.IsValid() {
			return fmt.Errorf("the tool %s repeats a JSON key, which clients read in different ways", t.Name)
		}
	}
	return nil
}

// rateTools returns the tier of each tool, riskiest first.
func rateTools(tools manifest.Manifest) []Rating {
	var ratings []Rating
	for _, t := range tools.Tools {
		ratings = append(ratings, Rating{Name: shownName(t.Name, 128), Tier: t.Tier(), Capabilities: t.Capabilities()})
	}
	slices.SortStableFunc(ratings, func(a, b Rating) int { return cmp.Compare(b.Tier, a.Tier) })
	return ratings
}

func (g Grader) now() time.Time {
	if g.Now == nil {
		return time.Now()
	}
	return g.Now()
}

func band(score float64) registry.Band {
	switch {
	case score >= 85:
		return registry.A
	case score >= 70:
		return registry.B
	case score >= 50:
		return registry.C
	}
	return registry.F
}
