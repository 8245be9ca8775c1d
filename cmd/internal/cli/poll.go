package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/diffs/github"
	"github.com/doorman/doorman/diffs/job"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/gradefile"
	"github.com/doorman/doorman/registry"
)

// poll is one run of the command.
type poll struct {
	*app
	sourceFlags
	dir, gradesDir, base     string
	write, commit, listLocal bool
	push, pr, retryRejected  bool
	only, format             *string

	at       registry.Location
	settings config.Config
	result   pollResult
}

// pollResult is the output of poll --format json.
type pollResult struct {
	Registry     string `json:"registry"`
	diffs.Plan   `json:",embed"`
	Written      bool                 `json:"written"`
	Branches     []git.Proposal       `json:"branches,omitempty"`
	PullRequests []github.PullRequest `json:"pull_requests"`
	LeftOut      []github.LeftOut     `json:"left_out,omitempty"`
	// Stranded are the keys that a person's approval branch allows and that must not be merged.
	Stranded []string `json:"stranded,omitempty"`
	// Undelivered is why a branch or pull request is not up to date.
	Undelivered []string `json:"undelivered,omitempty"`
	// Unreadable are the configs whose servers may be missing, and Errors the sources that failed.
	Unreadable []string `json:"unreadable"`
	Errors     []string `json:"errors"`
	// closing is what the text report says after the plan.
	closing []string
}

func pollCommand(a *app) *cobra.Command {
	p := &poll{app: a}
	cmd := &cobra.Command{
		Use:   "poll",
		Short: "Fetch grades and propose changes to the registry",
		Long: `Poll asks the sources about the servers in the registry, in the configs and on the
owner's list, and prints the changes that their grades call for. A hard fail or an F
revokes a server under every name; a confirmed passing grade allows it.

A poll starts no local server, and contacts no private address that only a project
names. For those, save the output of "grade --format json" and pass it with --grades.

When a source is down, revocations still go through, nothing new is approved, and
the exit code is 3.

With --pr, revocations and approvals each get a pull request. It works from the
origin's base branch and leaves the checkout alone. The token is $GITHUB_TOKEN or
$GH_TOKEN; $GITHUB_REPOSITORY and $GITHUB_API_URL override what the origin implies.
On other forges, --commit --push pushes the same two branches.`,
		Example: `  doorman poll
  doorman poll --write --only revocations
  doorman poll --grades files.json --grades wiki.json --commit
  doorman poll --api https://scorecard.example --owner acme --commit
  GITHUB_TOKEN=$(gh auth token) doorman poll --pr`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return p.run(cmd.Context()) },
	}
	registryFlag(cmd, &p.dir)
	p.addSourceFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&p.gradesDir, "grades-dir", "", "also take each local server's grade from `DIR`/KEY/grades.json")
	flags.BoolVar(&p.listLocal, "list-local", false, "print the local servers and their keys as JSON, and ask nobody")
	flags.BoolVar(&p.write, "write", false, "apply the changes to the registry's files")
	flags.BoolVar(&p.commit, "commit", false, "commit the changes to "+git.RevokeBranch+" and "+git.ApproveBranch)
	flags.BoolVar(&p.push, "push", false, "with --commit, build those branches on the origin's base branch and push them there")
	flags.BoolVar(&p.pr, "pr", false, "push the branches, and keep a GitHub pull request open for each")
	flags.StringVar(&p.base, "base", "", "with --pr or --push, start from `BRANCH` instead of the origin's default branch")
	flags.BoolVar(&p.retryRejected, "retry-rejected", false, "with --pr, propose again the approvals that were unticked or closed")
	p.only = choiceFlag(cmd, "only", "", "propose just one half", "revocations")
	p.format = formatFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("write", "commit", "list-local")
	cmd.MarkFlagsMutuallyExclusive("write", "pr", "list-local")
	return cmd
}

func (p *poll) run(ctx context.Context) (err error) {
	switch {
	case p.push && !p.commit && !p.pr:
		return errors.New("--push goes with --commit")
	case p.retryRejected && !p.pr:
		return errors.New("--retry-rejected goes with --pr")
	case p.pr || p.push:
		err = p.onRemote(ctx)
	case p.base != "":
		return errors.New("--base goes with --pr or --commit --push")
	default:
		err = p.onMachine(ctx)
	}
	if err != nil || p.listLocal {
		return err
	}
	return p.report()
}

// onMachine works from the registry as it is saved.
func (p *poll) onMachine(ctx context.Context) (err error) {
	if p.at, err = p.existingRegistry(p.dir); err != nil {
		return err
	}
	if p.settings, err = p.registrySettings(p.at); err != nil {
		return err
	}
	saved, err := p.load()
	if err != nil {
		return err
	}
	p.noteReviews()
	switch {
	case p.listLocal:
		return p.printLocal(ctx, saved.Registry)
	case p.commit:
		return p.commitLocally(ctx, saved)
	}
	return p.inFiles(ctx, saved)
}

func (p *poll) noteReviews() {
	if _, err := os.Stat(filepath.Join(p.at.Dir, "reviews")); err == nil {
		p.note("review notes in %s are not supported and are ignored; pull requests do that job", p.machine.Tilde(filepath.Join(p.at.Dir, "reviews")))
	}
}

// load reads the registry as it is saved. The user's own also heeds the team's denials.
func (p *poll) load() (*registry.Draft, error) {
	saved, err := registry.LoadOrEmpty(p.at)
	if err != nil {
		return nil, err
	}
	if p.at.Project != "" {
		return saved.Draft(nil), nil
	}
	others, err := p.session().Others(p.at)
	return saved.Draft(others), err
}

func (p *poll) stamp(how string) registry.Stamp {
	return registry.Stamp{Now: p.now(), Command: "doorman poll " + how}
}

// servers reads the configs that the registry is about.
func (p *poll) servers(ctx context.Context) ([]discovery.Server, error) {
	servers, problems, err := job.Inventory(ctx, p.session(), p.at)
	p.unreadable(problems)
	return servers, err
}

func (p *poll) unreadable(problems []discovery.Problem) {
	for _, problem := range problems {
		problem.Path = p.machine.Tilde(problem.Path)
		// A remote's configs are read again before they are acted on.
		if !slices.Contains(p.result.Unreadable, problem.Error()) {
			p.note("servers may be missing: %v", problem)
			p.result.Unreadable = append(p.result.Unreadable, problem.Error())
		}
	}
}

// ask polls the sources, and returns all that a plan for r depends on.
func (p *poll) ask(ctx context.Context, r *registry.Draft, servers []discovery.Server, pending []poller.Grade) (diffs.Input, error) {
	sources, err := p.sources(p.sourceFlags, p.settings)
	if err != nil {
		return diffs.Input{}, err
	}
	if p.gradesDir != "" {
		var local []identity.Identity
		for _, server := range diffs.LocalServers(r.Registry, servers, p.now()) {
			local = append(local, server.Resolved)
		}
		sources = append(sources, gradefile.ReadJobs(p.machine.Abs(p.gradesDir), r.Registry, local))
	}
	if len(sources) == 0 {
		return diffs.Input{}, errors.New("there is no source to ask: enable one under [sources] in doorman.toml, or pass --api or --grades")
	}
	grades, outage := poller.Poll(ctx, sources, diffs.Targets(r.Registry, servers, pending, p.session().TrustsRegistry(p.at)))
	if outage != nil {
		p.result.Errors = strings.Split(outage.Error(), "\n")
	}
	return diffs.Input{
		Registry: r, Servers: servers, Grades: grades, Pending: pending, Outage: outage != nil,
		MinGrade: registry.Band(p.settings.Poll.MinGrade), Now: p.now(), Flags: p.registryFlags(p.at),
		OnlyRevocations: *p.only != "",
	}, nil
}

func (p *poll) report() error {
	p.result.Registry = p.at.Dir
	if *p.format == "json" {
		if err := writeJSON(p.stdout, p.result); err != nil {
			return err
		}
	} else if len(p.result.Errors) == 0 || !p.result.Empty() || len(p.result.closing) > 0 {
		if err := p.result.WriteText(p.stdout); err != nil {
			return unfinished(err)
		}
		for i, line := range p.result.closing {
			if i == 0 {
				p.say("")
			}
			p.say("%s", line)
		}
	}
	failures := slices.Clone(p.result.Errors)
	if len(failures) > 0 {
		failures = append(failures, "nothing new is approved until every source answers; check the address, or try again later")
	}
	if failures = append(failures, p.result.Undelivered...); len(failures) > 0 {
		return unfinished(errors.New(strings.Join(failures, "\n")))
	}
	return nil
}

func (p *poll) printLocal(ctx context.Context, saved *registry.Registry) error {
	servers, err := p.servers(ctx)
	if err != nil {
		return err
	}
	return writeJSON(p.stdout, diffs.LocalServers(saved, servers, p.now()))
}
