package pullrequest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/doorman/doorman/diffs/delivery"
	"github.com/doorman/doorman/diffs/github/githubtest"
	"github.com/doorman/doorman/registry"
)

func TestTheAPIIsFoundAtItsAddressAsWritten(t *testing.T) {
	for _, prefix := range []string{"", "/github"} {
		tm := newTeam(t, "wiki")
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			path, ok := strings.CutPrefix(r.URL.Path, prefix+"/repos/")
			if !ok {
				http.NotFound(w, r)
				return
			}
			r.URL.Path = "/api/v3/repos/" + path
			tm.Config.Handler.ServeHTTP(w, r)
		}))
		t.Cleanup(proxy.Close)
		tm.m.Env["GITHUB_API_URL"], tm.m.Env["GITHUB_SERVER_URL"] = proxy.URL+prefix, tm.URL
		if tm.night(); len(tm.Pulls()) != 1 {
			t.Errorf("at %q, the pull requests are %v", prefix, tm.Pulls())
		}
	}
}

func TestRateLimits(t *testing.T) {
	spent := func(reset time.Duration) []string {
		return []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(reset).Unix(), 10)}
	}
	for _, status := range []int{http.StatusForbidden, http.StatusTooManyRequests} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, "a")
			tm.Fail("GET /pulls", 1, status, "API rate limit exceeded", spent(time.Hour)...)
			tm.failingNight("rate limit lasts until")
			tm.Fail("GET /pulls", 1, status, "API rate limit exceeded", spent(0)...)
			tm.Fail("POST /pulls", 2, status, "You have exceeded a secondary rate limit", "Retry-After", "0")
			tm.Fail("POST /pulls", 1, http.StatusBadGateway, "Bad Gateway")
			tm.night()
			tm.wantOpen("#1 approve a")
		})
	}
}

func TestPagedListsAndForks(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "a")
	tm.night()
	tm.Reject(1)
	tm.grade("b", registry.A, "")
	tm.night()
	for i := range 7 {
		tm.Open(githubtest.Pull{Branch: delivery.ApproveBranch, Fork: fmt.Sprint("acme/fork", i), Base: "main", Body: "- [ ] b", Closed: i%2 == 0})
	}
	tm.quietNight()
	tm.wantOpen("#2 approve b")
}

func TestTokenStaysWithItsHost(t *testing.T) {
	t.Parallel()
	var asked, leaked atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1); r.Header.Get("Authorization") != "" {
			leaked.Add(1)
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	tm := newTeam(t, "a")
	tm.Fail("GET /pulls", 4, http.StatusTemporaryRedirect, "moved", "Location", other.URL+"/pulls")
	tm.failingNight("redirects to another host")
	tm.Fail("GET /info/refs", 2, http.StatusFound, "moved", "Location", other.URL+"/acme/app.git/info/refs?service=git-upload-pack")
	tm.failingNight("access was refused")
	tm.Origin = other.URL + "/acme/app.git"
	tm.failingNight("access was refused")
	if asked.Load() == 0 || leaked.Load() > 0 {
		t.Errorf("of %d requests to another host, %d had credentials", asked.Load(), leaked.Load())
	}
}
