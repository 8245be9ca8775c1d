package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	rest "github.com/google/go-github/v62/github"

	"github.com/doorman/doorman/diffs/pullrequest"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/internal/weburl"
	"github.com/doorman/doorman/poller/upstream"
)

const (
	maxTries = 4
	// maxWait is how long a run waits, in all, for rate limits to end.
	maxWait = 5 * time.Minute
)

func newClient(s server) (*rest.Client, error) {
	web := &http.Client{Timeout: upstream.Timeout, CheckRedirect: sameOrigin, Transport: boundedTransport{}}
	client, err := rest.NewClient(web).WithAuthToken(s.token).WithEnterpriseURLs(s.api.String(), s.api.String())
	if err != nil {
		return nil, err
	}
	client.UserAgent = "doorman"
	return client, nil
}

var errRedirect = errors.New("it redirects to another host, which is not given the token; set GITHUB_API_URL if that host is right")

func sameOrigin(next *http.Request, via []*http.Request) error {
	if !weburl.SameOrigin(next.URL, via[0].URL) || len(via) > 5 {
		return errRedirect
	}
	return nil
}

// boundedTransport cuts off a reply that is over the limit.
type boundedTransport struct{}

func (boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		reply.Body = http.MaxBytesReader(nil, reply.Body, upstream.MaxReply)
	}
	return reply, err
}

// call makes a request until it gets an answer that waiting would not change. what completes "cannot".
func call[T any](ctx context.Context, r *repository, what string, request func() (T, *rest.Response, error)) (T, *rest.Response, error) {
	var none T
	for try := 1; r.limited == nil; try++ {
		result, reply, err := request()
		if err == nil {
			return result, reply, nil
		}
		wait, rateLimited := rateLimitDelay(err, try)
		if rateLimited && (try == maxTries || r.waited+wait > maxWait) {
			r.limited = fmt.Errorf("GitHub's rate limit lasts until %s; run doorman again then, or give it a token that nothing else uses",
				time.Now().Add(wait).UTC().Format("15:04:05 UTC"))
			break
		}
		if !rateLimited {
			if !transient(err) || try == maxTries {
				return none, nil, r.explain(what, err)
			}
			wait = 125 * time.Millisecond << try
		}
		select {
		case <-time.After(wait):
			r.waited += wait
		case <-ctx.Done():
			return none, nil, ctx.Err()
		}
	}
	return none, nil, fmt.Errorf("cannot %s: %w", what, r.limited)
}

// refusal is GitHub's answer to a request that failed. Its status is 0 if there was none.
type refusal struct {
	status  int
	header  http.Header
	message string
}

func refusalIn(err error) refusal {
	refusalOf := func(reply *http.Response, message string) refusal {
		return refusal{status: reply.StatusCode, header: reply.Header, message: message}
	}
	if e, ok := errors.AsType[*rest.RateLimitError](err); ok {
		return refusalOf(e.Response, e.Message)
	}
	if e, ok := errors.AsType[*rest.AbuseRateLimitError](err); ok {
		return refusalOf(e.Response, "rate limit")
	}
	e, ok := errors.AsType[*rest.ErrorResponse](err)
	if !ok {
		return refusal{}
	}
	message := e.Message
	for _, detail := range e.Errors {
		message += "; " + cmp.Or(detail.Message, detail.Field+" is "+detail.Code)
	}
	return refusalOf(e.Response, message)
}

// transient reports a server's error, or a connection that failed at once.
func transient(err error) bool {
	failed, unreachable := errors.AsType[*url.Error](err)
	dropped := unreachable && !failed.Timeout() && !errors.Is(err, errRedirect)
	return dropped || refusalIn(err).status >= 500
}

// rateLimitDelay reports whether an error is a rate limit, and how long that lasts.
func rateLimitDelay(err error, try int) (time.Duration, bool) {
	reply := refusalIn(err)
	if reply.status != http.StatusForbidden && reply.status != http.StatusTooManyRequests {
		return 0, false
	}
	const soonest = 100 * time.Millisecond
	until := func(reset time.Time) time.Duration { return max(time.Until(reset), 0) + soonest }
	if seconds, err := strconv.ParseUint(reply.header.Get("Retry-After"), 10, 31); err == nil {
		return max(time.Duration(seconds)*time.Second, soonest), true
	}
	if primary, ok := errors.AsType[*rest.RateLimitError](err); ok && !primary.Rate.Reset.IsZero() {
		return until(primary.Rate.Reset.Time), true
	}
	spent := reply.header.Get("X-RateLimit-Remaining") == "0"
	if reset, err := strconv.ParseInt(reply.header.Get("X-RateLimit-Reset"), 10, 64); err == nil && spent {
		return until(time.Unix(reset, 0)), true
	}
	if reply.status == http.StatusTooManyRequests || strings.Contains(strings.ToLower(reply.message), "rate limit") {
		return time.Minute << (try - 1), true
	}
	return 0, false
}

// explain says what failed and what to change.
func (r *repository) explain(what string, err error) error {
	reply := refusalIn(err)
	if strings.Contains(reply.message, "pull request already exists") {
		return fmt.Errorf("cannot %s: GitHub says that %w", what, pullrequest.ErrExists)
	}
	message := err.Error()
	if reply.status != 0 {
		message = strings.TrimSpace(strconv.Itoa(reply.status) + " " + reply.message)
	} else if failed, ok := errors.AsType[*url.Error](err); ok {
		message = failed.Err.Error()
	}
	message = escape.Clip(strings.ReplaceAll(message, r.server.token, "***"), 300)
	return fmt.Errorf("cannot %s at %s: %s; %s", what, r.server.api, message, r.advice(reply))
}

func (r *repository) advice(reply refusal) string {
	switch {
	case reply.status == 0:
		return "check GITHUB_API_URL and the network"
	case strings.Contains(reply.message, "Actions is not permitted"):
		return `turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General, ` +
			"for the repository and its organisation, or use an app's or a personal token"
	case reply.status == http.StatusUnauthorized:
		return "the token in GITHUB_TOKEN or GH_TOKEN is wrong or has expired"
	case reply.status == http.StatusForbidden:
		return "the token needs `contents: write`, `pull-requests: write` and `statuses: write`; a workflow grants them under `permissions`"
	case reply.status == http.StatusNotFound:
		return "check that the token can see " + r.name() + ", or set GITHUB_REPOSITORY and GITHUB_API_URL"
	case reply.status >= 500:
		return "try again later"
	}
	return "check that the origin remote is " + r.name()
}
