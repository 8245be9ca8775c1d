package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	rest "github.com/google/go-github/v62/github"

	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/diffs/pullrequest"
)

// maxPages ends a list whose pages never do.
const maxPages = 1000

// repository is a [pullrequest.Forge] on GitHub's REST API.
type repository struct {
	client      *rest.Client
	server      server
	remote      *git.Remote
	owner, repo string

	waited time.Duration
	// limited is the rate limit that was too long to wait for. Asking again would prolong it.
	limited error
	// apiFound is set once the address has answered as the API does.
	apiFound bool
}

func (r *repository) name() string { return r.owner + "/" + r.repo }

func (r *repository) Remote() *git.Remote { return r.remote }

func (r *repository) List(ctx context.Context, branch string) ([]pullrequest.PullRequest, error) {
	var all []pullrequest.PullRequest
	options := &rest.PullRequestListOptions{State: "all", Head: r.owner + ":" + branch, ListOptions: rest.ListOptions{PerPage: 100}}
	for range maxPages {
		page, reply, err := call(ctx, r, "list pull requests", func() ([]*rest.PullRequest, *rest.Response, error) {
			return r.listPage(ctx, options)
		})
		if err != nil {
			return nil, err
		}
		for _, pr := range page {
			if r.owns(pr, branch) {
				all = append(all, pullRequestOf(pr))
			}
		}
		if reply.NextPage == 0 {
			slices.SortFunc(all, func(a, b pullrequest.PullRequest) int { return a.Number - b.Number })
			return all, nil
		}
		options.Page = reply.NextPage
	}
	return nil, fmt.Errorf("the list of pull requests from %s is longer than the limit of %d pages", branch, maxPages)
}

// listPage is a run's first request, so it also finds the API: go-github adds
// api/v3 to an address, and a proxy may serve the API at the address itself.
func (r *repository) listPage(ctx context.Context, options *rest.PullRequestListOptions) ([]*rest.PullRequest, *rest.Response, error) {
	page, reply, err := r.client.PullRequests.List(ctx, r.owner, r.repo, options)
	usual := r.client.BaseURL
	written := *r.server.api
	written.Path = strings.TrimSuffix(written.Path, "/") + "/"
	if !r.apiFound && refusalIn(err).status == http.StatusNotFound && usual.Path != written.Path {
		r.client.BaseURL = &written
		page, reply, err = r.client.PullRequests.List(ctx, r.owner, r.repo, options)
		if refusalIn(err).status == http.StatusNotFound {
			r.client.BaseURL = usual
		}
	}
	r.apiFound = r.apiFound || err == nil
	return page, reply, err
}

// owns tells our branch from a fork's of the same name. After a rename, only the base has the repository's name.
func (r *repository) owns(pr *rest.PullRequest, branch string) bool {
	home := cmp.Or(pr.GetBase().GetRepo().GetFullName(), r.name())
	return pr.GetHead().GetRef() == branch && strings.EqualFold(pr.GetHead().GetRepo().GetFullName(), home)
}

func pullRequestOf(pr *rest.PullRequest) pullrequest.PullRequest {
	state := pullrequest.StateClosed
	if pr.GetState() == "open" {
		state = pullrequest.StateOpen
	} else if pr.GetMerged() || pr.MergedAt != nil {
		state = pullrequest.StateMerged
	}
	return pullrequest.PullRequest{
		Number:  pr.GetNumber(),
		URL:     pr.GetHTMLURL(),
		Title:   pr.GetTitle(),
		Body:    pr.GetBody(),
		State:   state,
		Base:    pr.GetBase().GetRef(),
		Head:    pr.GetHead().GetSHA(),
		HeadRef: plumbing.ReferenceName(fmt.Sprintf("refs/pull/%d/head", pr.GetNumber())),
	}
}

func (r *repository) Open(ctx context.Context, branch, base, title, body string) (pullrequest.PullRequest, error) {
	pr, _, err := call(ctx, r, "open a pull request from "+branch, func() (*rest.PullRequest, *rest.Response, error) {
		return r.client.PullRequests.Create(ctx, r.owner, r.repo, &rest.NewPullRequest{Title: &title, Head: &branch, Base: &base, Body: &body})
	})
	if err != nil {
		return pullrequest.PullRequest{}, err
	}
	return pullRequestOf(pr), nil
}

func (r *repository) OpenURL(branch, base string) string {
	return r.server.web.JoinPath(r.name(), "compare", base+"..."+branch).String()
}

func (r *repository) Edit(ctx context.Context, number int, title, body string) error {
	return r.patch(ctx, number, &rest.PullRequest{Title: &title, Body: &body})
}

func (r *repository) Close(ctx context.Context, number int, body string) error {
	return r.patch(ctx, number, &rest.PullRequest{State: rest.String("closed"), Body: &body})
}

func (r *repository) patch(ctx context.Context, number int, change *rest.PullRequest) error {
	_, _, err := call(ctx, r, fmt.Sprintf("edit pull request #%d", number), func() (*rest.PullRequest, *rest.Response, error) {
		return r.client.PullRequests.Edit(ctx, r.owner, r.repo, number, change)
	})
	return err
}

// Comment makes one try, since another could post the comment twice.
func (r *repository) Comment(ctx context.Context, number int, text string) error {
	if _, _, err := r.client.Issues.CreateComment(ctx, r.owner, r.repo, number, &rest.IssueComment{Body: &text}); err != nil {
		return r.explain(fmt.Sprintf("comment on pull request #%d", number), err)
	}
	return nil
}

func (r *repository) Status(ctx context.Context, commit, name string) (pullrequest.Status, error) {
	newestFirst, _, err := call(ctx, r, "list statuses", func() ([]*rest.RepoStatus, *rest.Response, error) {
		return r.client.Repositories.ListStatuses(ctx, r.owner, r.repo, commit, &rest.ListOptions{PerPage: 100})
	})
	for _, status := range newestFirst {
		if status.GetContext() == name {
			return pullrequest.Status{Failing: status.GetState() == "failure", Description: status.GetDescription()}, nil
		}
	}
	return pullrequest.Status{}, err
}

func (r *repository) SetStatus(ctx context.Context, commit, name string, status pullrequest.Status) error {
	state := "success"
	if status.Failing {
		state = "failure"
	}
	request := &rest.RepoStatus{State: &state, Context: &name, Description: &status.Description}
	_, _, err := call(ctx, r, fmt.Sprintf("set a status on commit %.7s", commit), func() (*rest.RepoStatus, *rest.Response, error) {
		return r.client.Repositories.CreateStatus(ctx, r.owner, r.repo, commit, request)
	})
	return err
}
