package cli

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/diffs/github"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/riskmap/fleet"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// onRemote plans against the origin's base branch, and pushes each half there.
// The checkout gives only the address and the settings.
func (p *poll) onRemote(ctx context.Context) error {
	origin, err := p.locateInRepository()
	if err != nil {
		return err
	}
	if p.settings, err = p.registrySettings(p.at); err != nil {
		return err
	}
	p.noteReviews()
	job := git.Job{
		Forge: git.Branches{}, By: p.stamp("--commit --push"),
		Servers: func(c *git.Clone) ([]discovery.Server, error) { return p.serversIn(ctx, c) },
		Ask: func(base *registry.Draft, servers []discovery.Server, pending []poller.Grade) (diffs.Input, error) {
			return p.ask(ctx, base, servers, pending)
		},
	}
	var remote *git.Remote
	var forge *github.Forge
	switch {
	case p.pr:
		if forge, err = github.Connect(ctx, p.machine, origin); err == nil {
			forge.RetryRejected, remote, job.Forge, job.By = p.retryRejected, forge.Remote, forge, p.stamp("--pr")
		}
	case origin.Address == "":
		err = errors.New("the repository has no origin remote to push to; `git remote add origin URL` adds one")
	default:
		remote, err = git.NewRemote(p.machine, origin.Address)
	}
	if err != nil {
		return err
	}
	dir, _ := host.Within(origin.Root, p.at.Dir)
	var report git.Report
	if job.Clone, err = remote.Clone(ctx, p.base, p.at, filepath.ToSlash(dir)); err == nil {
		report, err = job.Run(ctx)
	}
	if _, ok := errors.AsType[git.TransferError](err); ok || errors.Is(err, git.ErrMoved) {
		return unfinished(err)
	} else if errors.Is(err, git.ErrNoBranch) {
		return fmt.Errorf("%w; --base names the branch that holds the registry", err)
	} else if err != nil {
		return err
	}
	p.pushed(report, forge)
	return nil
}

// locateInRepository finds the registry, which the checkout need not have, and the repository that holds it.
func (p *poll) locateInRepository() (git.Origin, error) {
	p.at = registry.Locate(p.machine, p.dir)
	named := p.dir != "" || p.machine.Getenv(registry.DirVariable) != ""
	if _, err := git.OriginOf(p.machine, p.machine.Project()); err == nil && !named && p.machine.Project() != p.machine.Home {
		p.at = registry.OfProject(p.machine, p.machine.Project())
	}
	if err := p.writable(p.at); err != nil {
		return git.Origin{}, err
	}
	origin, err := git.OriginOf(p.machine, p.at.Dir)
	if err != nil {
		return origin, fmt.Errorf("%w; run this in a clone of the repository that holds the registry", err)
	}
	return origin, nil
}

// serversIn reads the configs and inventories that the registry is about, as the base branch has them.
func (p *poll) serversIn(ctx context.Context, c *git.Clone) ([]discovery.Server, error) {
	if p.at.Project == "" {
		return p.servers(ctx)
	}
	inv, err := c.Inventory(p.machine, c.Commit)
	if err != nil {
		return nil, err
	}
	files, err := c.Files(c.Commit, path.Join(c.ProjectDir(), fleet.Dir), fleet.IsInventory)
	machines := fleet.FromFiles(filepath.Join(p.at.Project, fleet.Dir), files, p.now())
	p.unreadable(append(inv.Problems(), machines.Problems...))
	return append(standing.SeenFrom(p.machine, p.at, inv.Servers), machines.Servers()...), err
}

// pushed reports what became of the remote's branches, and of their pull requests if there is a forge.
func (p *poll) pushed(report git.Report, forge *github.Forge) {
	result := &p.result
	result.Plan = report.Plan
	say := func(format string, args ...any) {
		result.closing = append(result.closing, fmt.Sprintf(format, args...))
	}
	if forge != nil {
		result.PullRequests, result.LeftOut = forge.Pulls, forge.LeftOut
	}
	for _, l := range result.LeftOut {
		say("Left out %s: %s.", l.Name(), l.Why())
	}
	if len(result.LeftOut) > 0 {
		say("They stay out until their evidence changes; --retry-rejected proposes them again.")
	}
	for _, proposal := range report.Proposals {
		if proposal.Outcome == git.Written {
			result.Branches = append(result.Branches, proposal)
			say("Pushed %s.", proposal.Branch)
		} else {
			p.delivered(proposal)
		}
	}
	for _, pr := range result.PullRequests {
		say(map[github.Action]string{
			github.Opened:    "Opened pull request #%d: %s",
			github.Updated:   "Updated pull request #%d: %s",
			github.Unchanged: "Pull request #%d is unchanged: %s",
			github.Closed:    "Closed pull request #%d: %s",
			github.Held:      "Pull request #%d is left as it is: %s",
			github.Blocked:   "Pull request #%d has a failing status: %s",
		}[pr.Action], pr.Number, pr.URL)
	}
	p.strand(report.Stranded)
	for _, failure := range report.Failures {
		for line := range strings.SplitSeq(failure.Error(), "\n") {
			result.Undelivered = registry.Union(result.Undelivered, line)
		}
	}
}
