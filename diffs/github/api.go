package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	rest "github.com/google/go-github/v62/github"

	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/internal/weburl"
	"github.com/doorman/doorman/poller/upstream"
)

const (
	tries = 4
	// patience is how long a run waits, in all, for rate limits to end.
	patience = 5 * time.Minute
	// maxPages ends a list whose pages never do.
	maxPages = 1000
)

// api is one repository's part of GitHub's REST API.
type api struct {
	*rest.Client
	hub         git.Hub
	owner, repo string
	waited      time.Duration
	// limited is the rate limit that was too long to wait for. Asking again would prolong it.
	limited error
	// listed is set once the address has answered as the API does.
	listed bool
}

func newAPI(hub git.Hub, owner, repo string) (*api, error) {
	client := &http.Client{Timeout: upstream.Timeout, CheckRedirect: sameOrigin, Transport: bounded{}}
	enterprise, err := rest.NewClient(client).WithAuthToken(hub.Token).WithEnterpriseURLs(hub.API.String(), hub.API.String())
	if err != nil {
		return nil, err
	}
	enterprise.UserAgent = "doorman"
	return &api{Client: enterprise, hub: hub, owner: owner, repo: repo}, nil
}

var errRedirect = errors.New("it redirects to another host, which is not given the token; set GITHUB_API_URL if that host is right")

func sameOrigin(next *http.Request, via []*http.Request) error {
	if !weburl.SameOrigin(next.URL, via[0].URL) || len(via) > 5 {
		return errRedirect
	}
	return nil
}

// bounded cuts off a reply that is over the limit.
type bounded struct{}

func (bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		reply.Body = http.MaxBytesReader(nil, reply.Body, upstream.MaxReply)
	}
	return reply, err
}

// call makes a request until it gets an answer that waiting would not change.
func call[T any](ctx context.Context, a *api, what string, request func() (T, *rest.Response, error)) (result T, reply *rest.Response, err error) {
	for try := 1; a.limited == nil; try++ {
		if result, reply, err = request(); err == nil {
			return result, reply, nil
		}
		wait, limit := delay(err, try)
		if limit && (try == tries || a.waited+wait > patience) {
			a.limited = fmt.Errorf("GitHub's rate limit lasts until %s; run doorman again then, or give it a token that nothing else uses",
				time.Now().Add(wait).UTC().Format("15:04:05 UTC"))
			break
		}
		if wait == 0 || try == tries {
			return result, reply, a.explain(what, err)
		}
		select {
		case <-time.After(wait):
			a.waited += wait
		case <-ctx.Done():
			return result, nil, ctx.Err()
		}
	}
	return result, nil, fmt.Errorf("cannot %s: %w", what, a.limited)
}

// refusal is GitHub's answer to a request that failed. Its status is 0 if there was none.
type refusal struct {
	status  int
	header  http.Header
	message string
}

func refusalIn(err error) refusal {
	if e, ok := errors.AsType[*rest.RateLimitError](err); ok {
		return refusal{e.Response.StatusCode, e.Response.Header, e.Message}
	}
	if e, ok := errors.AsType[*rest.AbuseRateLimitError](err); ok {
		return refusal{e.Response.StatusCode, e.Response.Header, "rate limit"}
	}
	e, ok := errors.AsType[*rest.ErrorResponse](err)
	if !ok {
		return refusal{}
	}
	message := e.Message
	for _, detail := range e.Errors {
		message += "; " + cmp.Or(detail.Message, detail.Field+" is "+detail.Code)
	}
	return refusal{e.Response.StatusCode, e.Response.Header, message}
}

// delay is how long to wait before trying again, or 0 not to, and whether a rate limit is why.
func delay(err error, try int) (wait time.Duration, limit bool) {
	reply := refusalIn(err)
	failed, unreachable := errors.AsType[*url.Error](err)
	if unreachable && !failed.Timeout() && !errors.Is(err, errRedirect) || reply.status >= 500 {
		return 125 * time.Millisecond << try, false
	}
	if reply.status != http.StatusForbidden && reply.status != http.StatusTooManyRequests {
		return 0, false
	}
	const soonest = 100 * time.Millisecond
	if seconds, err := strconv.ParseUint(reply.header.Get("Retry-After"), 10, 31); err == nil {
		return max(time.Duration(seconds)*time.Second, soonest), true
	}
	if primary, ok := errors.AsType[*rest.RateLimitError](err); ok && !primary.Rate.Reset.IsZero() {
		return max(time.Until(primary.Rate.Reset.Time), 0) + soonest, true
	}
	if reset, err := strconv.ParseInt(reply.header.Get("X-RateLimit-Reset"), 10, 64); err == nil && reply.header.Get("X-RateLimit-Remaining") == "0" {
		return max(time.Until(time.Unix(reset, 0)), 0) + soonest, true
	}
	if reply.status == http.StatusTooManyRequests || strings.Contains(strings.ToLower(reply.message), "rate limit") {
		return time.Minute << (try - 1), true
	}
	return 0, false
}

// errExists is GitHub's answer when another run has just opened the pull request.
var errExists = errors.New("GitHub says that one is already open")

// explain says what failed and what to change.
func (a *api) explain(what string, err error) error {
	reply := refusalIn(err)
	message, advice := reply.message, "check GITHUB_API_URL and the network"
	switch {
	case reply.status == 0:
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err
		}
		message = err.Error()
	case strings.Contains(message, "pull request already exists"):
		return fmt.Errorf("cannot %s: %w", what, errExists)
	case strings.Contains(message, "Actions is not permitted"):
		advice = `turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General, for the repository and its organisation, or use an app's or a personal token`
	case reply.status == http.StatusUnauthorized:
		advice = "the token in GITHUB_TOKEN or GH_TOKEN is wrong or has expired"
	case reply.status == http.StatusForbidden:
		advice = "the token needs `contents: write`, `pull-requests: write` and `statuses: write`; a workflow grants them under `permissions`"
	case reply.status == http.StatusNotFound:
		advice = "check that the token can see " + a.name() + ", or set GITHUB_REPOSITORY and GITHUB_API_URL"
	case reply.status >= 500:
		advice = "try again later"
	default:
		advice = "check that the origin remote is " + a.name()
	}
	if reply.status != 0 {
		message = strings.TrimSpace(strconv.Itoa(reply.status) + " " + message)
	}
	return fmt.Errorf("cannot %s at %s: %s; %s", what, a.hub.API, escape.Clip(strings.ReplaceAll(message, a.hub.Token, "***"), 300), advice)
}

func (a *api) name() string { return a.owner + "/" + a.repo }

// pulls returns every pull request that the repository's own branch has had, oldest first.
func (a *api) pulls(ctx context.Context, branch string) ([]*rest.PullRequest, error) {
	var all []*rest.PullRequest
	options := &rest.PullRequestListOptions{State: "all", Head: a.owner + ":" + branch, ListOptions: rest.ListOptions{PerPage: 100}}
	for range maxPages {
		page, reply, err := call(ctx, a, "list pull requests", func() ([]*rest.PullRequest, *rest.Response, error) {
			return a.list(ctx, options)
		})
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(page, func(pr *rest.PullRequest) bool { return !a.owns(pr, branch) })...)
		if options.Page = reply.NextPage; options.Page == 0 {
			slices.SortFunc(all, func(a, b *rest.PullRequest) int { return a.GetNumber() - b.GetNumber() })
			return all, nil
		}
	}
	return nil, fmt.Errorf("the list of pull requests from %s is longer than the limit of %d pages", branch, maxPages)
}

// list is a run's first request, so it also finds the API: go-github adds
// api/v3 to an address, and a proxy may serve the API at the address itself.
func (a *api) list(ctx context.Context, options *rest.PullRequestListOptions) ([]*rest.PullRequest, *rest.Response, error) {
	page, reply, err := a.PullRequests.List(ctx, a.owner, a.repo, options)
	written := *a.hub.API
	written.Path = strings.TrimSuffix(written.Path, "/") + "/"
	if usual := a.BaseURL; !a.listed && refusalIn(err).status == http.StatusNotFound && usual.Path != written.Path {
		a.BaseURL = &written
		if page, reply, err = a.PullRequests.List(ctx, a.owner, a.repo, options); refusalIn(err).status == http.StatusNotFound {
			a.BaseURL = usual
		}
	}
	a.listed = a.listed || err == nil
	return page, reply, err
}

// owns tells our branch from a fork's of the same name. After a rename, only the base has the repository's name.
func (a *api) owns(pr *rest.PullRequest, branch string) bool {
	home := cmp.Or(pr.GetBase().GetRepo().GetFullName(), a.name())
	return pr.GetHead().GetRef() == branch && strings.EqualFold(pr.GetHead().GetRepo().GetFullName(), home)
}

func (a *api) create(ctx context.Context, branch, base, title, body string) (*rest.PullRequest, error) {
	pr, _, err := call(ctx, a, "open a pull request from "+branch, func() (*rest.PullRequest, *rest.Response, error) {
		return a.PullRequests.Create(ctx, a.owner, a.repo, &rest.NewPullRequest{Title: &title, Head: &branch, Base: &base, Body: &body})
	})
	return pr, err
}

func (a *api) edit(ctx context.Context, pr, change *rest.PullRequest) error {
	_, _, err := call(ctx, a, fmt.Sprintf("edit pull request #%d", pr.GetNumber()), func() (*rest.PullRequest, *rest.Response, error) {
		return a.PullRequests.Edit(ctx, a.owner, a.repo, pr.GetNumber(), change)
	})
	return err
}

// notify repeats as a comment what the body already says, so a failure loses nothing.
func (a *api) notify(ctx context.Context, pr *rest.PullRequest, text string) {
	_, _, _ = a.Issues.CreateComment(ctx, a.owner, a.repo, pr.GetNumber(), &rest.IssueComment{Body: &text})
}

// statusContext names the commit status that stops a person's branch from being merged.
const statusContext = "doorman/hard-fail"

// mark gives a commit a failing status that says why, or with no reason takes that back.
func (a *api) mark(ctx context.Context, commit, reason string) error {
	// Without the list, the worst that happens is a status set twice.
	statuses, _, _ := call(ctx, a, "list statuses", func() ([]*rest.RepoStatus, *rest.Response, error) {
		return a.Repositories.ListStatuses(ctx, a.owner, a.repo, commit, &rest.ListOptions{PerPage: 100})
	})
	var newest *rest.RepoStatus
	if i := slices.IndexFunc(statuses, func(s *rest.RepoStatus) bool { return s.GetContext() == statusContext }); i >= 0 {
		newest = statuses[i]
	}
	state := "failure"
	if reason == "" && newest.GetState() != state {
		return nil
	} else if reason == "" {
		state, reason = "success", "No server here is denied."
	}
	if reason = escape.Clip(reason, 140); newest.GetState() == state && newest.GetDescription() == reason {
		return nil
	}
	_, _, err := call(ctx, a, fmt.Sprintf("set a status on commit %.7s", commit), func() (*rest.RepoStatus, *rest.Response, error) {
		return a.Repositories.CreateStatus(ctx, a.owner, a.repo, commit, &rest.RepoStatus{State: &state, Context: rest.String(statusContext), Description: &reason})
	})
	return err
}
