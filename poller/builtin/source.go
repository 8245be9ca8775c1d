package builtin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin/trial"
)

// Name is poller.SourceBuiltin.
func (Grader) Name() string { return poller.SourceBuiltin }

// Grades grades the remote targets and then each version of the packages, in their order. It starts nothing
// outside the sandbox. A server that is down, wants a login or does not list is ungraded.
// The error is an ended ctx, or a package registry that broke down during a download.
func (g Grader) Grades(ctx context.Context, targets []poller.Target) ([]poller.Grade, error) {
	return g.Stream(ctx, targets, func(...poller.Grade) {})
}

// Stream implements poller.Streamer.
func (g Grader) Stream(ctx context.Context, targets []poller.Target, seen func(...poller.Grade)) ([]poller.Grade, error) {
	var remote, packaged []poller.Target
	for _, t := range targets {
		switch {
		case t.Identity.Kind() == identity.Remote:
			remote = append(remote, t)
		case trial.Handles(t.Identity) && len(t.Invocations) > 0:
			packaged = append(packaged, t)
		}
	}
	var ofRemote, ofPackages []poller.Grade
	var outage error
	var both sync.WaitGroup
	both.Go(func() { ofRemote = g.remoteGrades(ctx, remote, seen) })
	both.Go(func() { ofPackages, outage = g.packageGrades(ctx, packaged, seen) })
	both.Wait()
	grades := slices.Concat(ofRemote, ofPackages)
	g.keepReach(grades...)
	return grades, cmp.Or(context.Cause(ctx), outage)
}

var errPackagesOff = errors.New("packages are not run, since doorman.toml sets [sources.builtin] packages = false")

func (g Grader) packageGrades(ctx context.Context, targets []poller.Target, seen func(...poller.Grade)) ([]poller.Grade, error) {
	var grades []poller.Grade
	// No other source can clear this one's failures.
	if !g.Settings.Sources.Builtin.Packages && !g.Lifting {
		for _, t := range targets {
			grades = append(grades, poller.Grade{Identity: t.Identity, Source: poller.SourceBuiltin, Ungraded: errPackagesOff.Error()})
		}
		return grades, nil
	}
	runner := g.newRunner()
	known := func(c candidate) (Result, bool) { return g.knownToAPoll(runner, c) }
	results, outage := g.gradeCandidates(ctx, runner, candidatesOf(ctx, runner, targets), known, seen)
	for _, result := range results {
		grades = append(grades, result.Grade)
	}
	return grades, outage
}
