package job

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/delivery"
	"github.com/doorman/doorman/diffs/forge"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/diffs/pullrequest"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/riskmap/fleet"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// DeliveryFailed reports whether a poll's error is a repository that could not be
// reached or written, as opposed to a request that was refused.
func DeliveryFailed(err error) bool {
	_, transfer := errors.AsType[git.TransferError](err)
	_, commit := errors.AsType[delivery.CommitError](err)
	return transfer || commit || errors.Is(err, git.ErrMoved)
}

// RegistryOnRemote finds the registry for a poll that works on the origin. dir is the value of
// --registry. A repository's own registry counts even if this checkout does not have it.
func RegistryOnRemote(m host.Machine, dir string) (registry.Location, error) {
	at := registry.Locate(m, dir)
	named := dir != "" || m.Getenv(registry.DirVariable) != ""
	if _, err := git.OriginOf(m, m.Project()); err == nil && !named && m.Project() != m.Home {
		at = registry.OfProject(m, m.Project())
	}
	_, err := writableOrigin(m, at)
	return at, err
}

func writableOrigin(m host.Machine, at registry.Location) (git.Origin, error) {
	if err := registry.Writable(m, at); err != nil {
		return git.Origin{}, err
	}
	origin, err := git.OriginOf(m, at.Dir)
	if err != nil {
		return git.Origin{}, fmt.Errorf("%w; run this in a clone of the repository that holds the registry", err)
	}
	return origin, nil
}

// onLocalBranches plans against the current branch, and puts each half on a branch of its own.
func (p *polling) onLocalBranches(ctx context.Context) error {
	saved, others, err := p.load()
	if err != nil {
		return err
	}
	repo, err := git.Open(p.Registry)
	if err != nil {
		return fmt.Errorf("%w; use --write, and commit the files yourself", err)
	}
	repo.CommitAs(p.Session.Machine)
	if err := repo.CheckAuthor(); err != nil {
		return err
	}
	local, err := delivery.NewLocal(repo, saved, others, func() registry.Stamp { return p.stamp("--commit") })
	if err != nil {
		return err
	}
	servers, machines, err := p.servers(ctx)
	if err != nil {
		return err
	}
	if _, err := p.deliver(ctx, local, func() ([]discovery.Server, fleet.Merged, error) { return servers, machines, nil }); err != nil {
		return err
	}
	if local.Uncommitted() && !p.result.Empty() {
		p.Note("the registry is not committed yet, so each branch brings all of it; commit it and poll again to get plain diffs")
	}
	return nil
}

// onRemoteBranches plans against the origin's base branch, and pushes each half there. The checkout gives only the address, and objects that need no fetch.
func (p *polling) onRemoteBranches(ctx context.Context) error {
	origin, err := writableOrigin(p.Session.Machine, p.Registry)
	if err != nil {
		return err
	}
	p.noteReviews()
	if p.Mode == PullRequests {
		return p.keepPullRequests(ctx, origin)
	}
	if origin.Address == "" {
		return errors.New("the repository has no origin remote to push to; `git remote add origin URL` adds one")
	}
	remote, err := forge.Remote(p.Session.Machine, origin.Address)
	if err != nil {
		return err
	}
	branches, err := p.clone(ctx, origin, remote, p.stamp("--commit --push"))
	if err != nil {
		return err
	}
	defer branches.Clone.Close()
	_, err = p.deliver(ctx, branches, p.serversIn(ctx, branches.Clone))
	return err
}

func (p *polling) keepPullRequests(ctx context.Context, origin git.Origin) error {
	connected, err := forge.Connect(ctx, p.Session.Machine, origin)
	if err != nil {
		return err
	}
	branches, err := p.clone(ctx, origin, connected.Remote(), p.stamp("--pr"))
	if err != nil {
		return err
	}
	defer branches.Clone.Close()
	pulls := &pullrequest.Destination{Forge: connected, Branches: branches, Settings: p.Settings.Poll, RetryRejected: p.RetryRejected}
	report, err := p.deliver(ctx, pulls, p.serversIn(ctx, branches.Clone))
	p.result.PullRequests = pulls.Results
	p.result.LeftOut = pulls.LeftOut
	if err != nil {
		return err
	}
	p.result.Dashboard, err = pulls.UpdateDashboard(ctx, report)
	if errors.Is(err, pullrequest.ErrNoIssues) {
		p.Note("there is no dashboard: %v; `dashboard = false` under [poll] ends this note", err)
		return nil
	}
	p.fail(err)
	return nil
}

func (p *polling) clone(ctx context.Context, origin git.Origin, remote *git.Remote, by registry.Stamp) (delivery.Remote, error) {
	dir, _ := host.Within(origin.Root, p.Registry.Dir)
	clone, err := remote.Clone(ctx, p.Base, p.Registry, filepath.ToSlash(dir))
	if err != nil {
		return delivery.Remote{}, err
	}
	if err := clone.CheckAuthor(); err != nil {
		clone.Close()
		return delivery.Remote{}, err
	}
	return delivery.Remote{Clone: clone, By: by}, nil
}

type readServers = func() ([]discovery.Server, fleet.Merged, error)

// serversIn returns a reader of a project's configs as the clone has them by then. The user's are in no repository.
func (p *polling) serversIn(ctx context.Context, clone *git.Clone) readServers {
	return func() ([]discovery.Server, fleet.Merged, error) {
		if p.Registry.Project == "" {
			return p.servers(ctx)
		}
		used, err := inventoryIn(ctx, p.Session, clone)
		p.noteUnreadable(used.Problems)
		return used.Servers, used.Fleet, err
	}
}

func (p *polling) deliver(ctx context.Context, to delivery.Destination, servers readServers) (delivery.Report, error) {
	ask := func(base *registry.Draft, servers []discovery.Server, pending []poller.Grade) (diffs.Input, error) {
		return p.ask(ctx, base, servers, pending)
	}
	report, err := delivery.Job{To: to, Servers: servers, Ask: ask, Seen: p.seen}.Run(ctx)
	if err != nil {
		return report, err
	}
	p.result.Plan = report.Plan
	p.result.Stranded = report.Stranded
	for _, proposal := range report.Proposals {
		if proposal.Outcome != delivery.Absent {
			p.result.Branches = append(p.result.Branches, proposal)
		}
	}
	for _, failure := range report.Failures {
		p.fail(failure)
	}
	return report, nil
}
