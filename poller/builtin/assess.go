package builtin

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

// subject is what was learnt about a server.
type subject struct {
	identity  identity.Identity
	url       string
	plaintext bool
	listing   probe.Listing
	// failure is why the listing is incomplete, and advice what the user can do about it.
	failure error
	advice  string
	// secrets are the credentials that the server was given.
	secrets []string
}

// shortestSecret keeps a dummy value such as "test" from masking ordinary words.
const shortestSecret = 8

func (s *subject) conceal(values ...string) {
	for _, value := range values {
		// Masking a phrase would keep it from the detector.
		if len(value) >= shortestSecret && !strings.ContainsAny(value, " \t\n") {
			s.secrets = append(s.secrets, value)
		}
	}
}

func (s subject) reason() string {
	text := s.failure.Error()
	for _, secret := range s.secrets {
		text = strings.ReplaceAll(text, secret, secrets.Mask)
	}
	if text = shown(text, 400); s.advice != "" {
		text += "; " + escape.Line(s.advice)
	}
	return text
}

// shown makes a server's text fit to print: no credential, one line, a bounded length.
func shown(text string, limit int) string {
	return escape.Line(escape.Clip(secrets.Redact(escape.Clip(text, 16*limit)), limit))
}

// hardFailCap is the highest score of a server that hard-fails.
const hardFailCap = 49

// assess turns a listing into a grade. A partial listing can hard-fail but never pass.
func (g Grader) assess(s subject) Result {
	l := s.listing
	r := Result{
		Grade:     poller.Grade{Identity: s.identity, URL: s.url, Source: poller.SourceBuiltin},
		Transport: l.Transport, Protocol: l.Protocol, Prompts: len(l.Prompts), Resources: len(l.Resources) + len(l.Templates),
	}
	tools, err := manifest.New(l.Tools)
	if i := slices.IndexFunc(tools.Tools, func(t manifest.Tool) bool { return !t.JSON.IsValid() }); i >= 0 {
		err = fmt.Errorf("the tool %s repeats a JSON key, which clients read in different ways", tools.Tools[i].Name)
	}
	if s.failure = cmp.Or(s.failure, err); s.failure == nil && !s.plaintext && len(l.Tools)+r.Prompts+r.Resources == 0 {
		s.failure = errors.New("it lists no tool, prompt or resource, so there is nothing to grade")
	}
	text := read(l, g.Settings.FalseMatches)
	complete := s.failure == nil && !s.plaintext
	switch {
	case s.plaintext:
		r.HardFail = "transport is not TLS-encrypted"
	case text.hard > 0:
		r.HardFail = registry.Reason(text.reason())
	case !complete:
		r.Ungraded = s.reason()
		return r
	}

	static, failed := runChecks(evidence{subject: s, tools: definitions(tools), text: text, complete: complete})
	if s.failure != nil {
		failed = append(failed, poller.Finding{Rule: "incomplete", Severity: "info", Message: "not everything was read: " + s.reason()})
	}
	r.Findings = slices.Concat(text.findings, failed)
	slices.SortStableFunc(r.Findings, func(a, b poller.Finding) int { return weight(b.Severity) - weight(a.Severity) })
	// With the other layers unmeasured, the static one is rescaled to the whole score.
	score := static
	if r.HardFail != "" {
		score = min(score, hardFailCap)
	}
	r.Layers.Static, r.Score, r.Band = &static, &score, band(score)
	r.GradedAt = g.now().UTC().Format("2006-01-02T15:04:05.000Z")
	if complete {
		r.Tools = &tools
	}
	for _, t := range tools.Tools {
		r.Ratings = append(r.Ratings, Rating{shown(t.Name, 128), t.Tier(), t.Capabilities()})
	}
	slices.SortStableFunc(r.Ratings, func(a, b Rating) int { return cmp.Compare(b.Tier, a.Tier) })
	r.Notes = usageNotes(r)
	return r
}

func (g Grader) now() time.Time {
	if g.Now == nil {
		return time.Now()
	}
	return g.Now()
}

func percent(points, maximum int) float64 {
	return math.Round(10000*float64(points)/float64(maximum)) / 100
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
