package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/file/archive"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/poller/images"
	"github.com/doorman/doorman/poller/packages"
	"github.com/doorman/doorman/poller/sandbox"
)

// procedure is the version of how a trial is run and judged. Raise it to have every version tried again.
const procedure = 1

// retryAfter is how long a version that did not list is left alone. The cause may have been this machine's.
const retryAfter = 7 * 24 * time.Hour

// Runner runs the trials of one run of doorman. It is safe for concurrent use.
type Runner struct {
	Machine  host.Machine
	Packages *packages.Store
	// Timeout bounds the wait for each reply; zero means probe.DefaultTimeout.
	Timeout time.Duration
	Now     func() time.Time

	opening sync.Once
	sandbox *sandbox.Sandbox
	openErr error
}

// Trial is one version, and how to start it.
type Trial struct {
	Version
	Invocation launch.Invocation
	// Credentials are the NAME=value pairs that a person has named for it. Such a trial is never cached.
	// Secrets are the parts of those to mask in what it sends back.
	Credentials, Secrets []string
}

// Key is the same for two trials that would see the same.
func (t Trial) Key() string {
	return fmt.Sprintf("%d %q %q %q", procedure, t.Identity, t.content, t.Invocation)
}

// Sandbox returns the machine's sandbox, which is proved on first use, or a line on why there is none.
func (r *Runner) Sandbox(ctx context.Context) (*sandbox.Sandbox, error) {
	r.opening.Do(func() { r.sandbox, r.openErr = sandbox.Open(ctx, r.Machine) })
	return r.sandbox, r.openErr
}

func (r *Runner) cache() packages.Cache[Record] {
	return packages.Cache[Record]{Machine: r.Machine, Folder: "trials"}
}

// Recall returns the record of an earlier trial, if it still holds.
func (r *Runner) Recall(t Trial) (Record, bool) {
	record, found := r.cache().Load(t.Key())
	dueAgain := record.Failure != "" && r.Now().Sub(record.TriedAt) > retryAfter
	return record, found && !dueAgain && t.Credentials == nil
}

// HasOtherDependencies reports whether a version would now get other dependencies than it ran with.
func (v Version) HasOtherDependencies(ctx context.Context, record Record) bool {
	if v.tree == nil {
		return false
	}
	tree, err := v.tree(ctx)
	return err == nil && tree != record.Tree
}

// Try runs a trial and caches its record. An error is this machine's or the
// registry's trouble, or an ended ctx. The record then holds what was seen until that moment.
func (r *Runner) Try(ctx context.Context, t Trial) (Record, error) {
	record, err := r.try(ctx, t)
	err = cmp.Or(context.Cause(ctx), err)
	if err != nil {
		record.Failure = err.Error()
		return record, err
	}
	if t.Credentials == nil {
		r.cache().Save(t.Key(), record)
	}
	return record, nil
}

func (r *Runner) try(ctx context.Context, t Trial) (Record, error) {
	record := Record{TriedAt: r.Now()}
	c, err := r.Download(ctx, t)
	if isLasting(err) {
		record.Failure = err.Error()
		return record, nil
	}
	if err != nil {
		return record, err
	}
	defer c.Remove()
	box, err := c.boxes.New(ctx, c.box)
	if err != nil {
		return record, err
	}
	defer box.Close()
	record.Started = true
	if err := c.installIn(ctx, box); err != nil {
		record.Acts = box.Acts()
		return record, err
	}
	r.list(ctx, t, starter{box: box, program: c.program}, &record)
	if t.tree != nil {
		record.Tree, _ = t.tree(ctx)
	}
	record.Acts = box.Acts()
	return record, nil
}

// isLasting reports whether a download would fail in the same way tomorrow, after as much work.
func isLasting(err error) bool {
	return errors.Is(err, packages.ErrNoExecutable) || errors.Is(err, archive.ErrTooLarge) || errors.Is(err, images.ErrTooLarge)
}

// list starts the server twice, and fills in what it showed.
func (r *Runner) list(ctx context.Context, t Trial, s starter, record *Record) {
	_, s.dummies.Server = t.Identity.Package()
	s.credentials = t.Credentials
	s.options = probe.Options{Timeout: r.Timeout, Secrets: t.Secrets, Private: t.Secrets}

	first := s.startSomehow(ctx, t.Invocation)
	record.Listing = first.listing
	record.Unread = first.unread
	record.Guessed = t.guessed(first.invocation)
	if first.err != nil {
		record.Failure = first.err.Error()
	}
	if first.err != nil || !first.answered() {
		return
	}
	s.dummies.Other = true
	// A server may refuse a second start, for a lock that the first left behind. Its first list still stands.
	if second := s.start(ctx, first.invocation); second.err == nil {
		record.compare(second.listing)
	}
}

// guessed reports whether a server that was started in some way may have been told less than its configs tell it.
func (t Trial) guessed(started launch.Invocation) bool {
	isDummy := func(name string) bool {
		return !slices.ContainsFunc(t.Credentials, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
	}
	isGuess := func(argument string) bool {
		_, placeholder := launch.SplitPlaceholder(argument)
		return placeholder != "" && placeholder != launch.SomeFolder
	}
	otherArguments := !slices.Equal(started.Arguments, t.Invocation.Arguments)
	return otherArguments || slices.ContainsFunc(started.Variables, isDummy) || slices.ContainsFunc(started.Arguments, isGuess)
}
