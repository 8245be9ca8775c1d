package builtin

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
)

// atOnce is how many servers a poll contacts at a time.
const atOnce = 16

// Name is poller.SourceBuiltin.
func (Grader) Name() string { return poller.SourceBuiltin }

// Grades grades the remote targets, in their order, and starts nothing. A server
// that is down or wants a login is ungraded; the only error is an ended ctx.
func (g Grader) Grades(ctx context.Context, targets []poller.Target) ([]poller.Grade, error) {
	return g.Stream(ctx, targets, func(...poller.Grade) {})
}

// Stream implements poller.Streamer.
func (g Grader) Stream(ctx context.Context, targets []poller.Target, seen func(...poller.Grade)) ([]poller.Grade, error) {
	targets = slices.DeleteFunc(slices.Clone(targets), func(t poller.Target) bool { return t.Identity.Kind() != identity.Remote })
	grades := make([]poller.Grade, len(targets))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, t := range targets {
		group.Go(func() error {
			grades[i] = g.Target(ctx, t).Grade
			seen(grades[i])
			return context.Cause(ctx)
		})
	}
	return grades, group.Wait()
}
