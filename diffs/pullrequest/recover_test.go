package pullrequest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/diffs/github/githubtest"
	"github.com/doorman/doorman/registry"
)

func TestAnotherRunGetsThereFirst(t *testing.T) {
	for _, request := range []string{"GET /pulls", "POST /git-receive-pack", "POST /pulls"} {
		t.Run(request, func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, "a")
			tm.grade("bad", registry.F, "poisoned")
			tm.Before(request, func() {
				if err := tm.try(); err != nil {
					t.Error(err)
				}
			})
			tm.night()
			tm.wantOpen("#1 revoke bad, #2 approve a")
		})
	}
}

func TestRunsAtOnce(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "a")
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() {
			if err := tm.try(); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	tm.wantOpen("#1 approve a")
}

func TestPersonPushesDuringTheRun(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "a")
	tm.night()
	tm.grade("b", registry.A, "")
	tm.Before("POST /git-receive-pack", func() { _ = tm.Commit(git.ApproveBranch, "note", "mine") })
	tm.night()
	if note, err := githubtest.Git(tm.Dir, "show", git.ApproveBranch+":note"); note != "mine" {
		t.Errorf("their commit is gone: %v", err)
	}
}

func TestStoppedBetweenPushAndCreate(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "a")
	tm.Fail("POST /pulls", 1, http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	tm.failingNight("Settings > Actions > General")
	pushed := tm.Tip(git.ApproveBranch)
	tm.night()
	if tm.wantOpen("#1 approve a"); tm.Tip(git.ApproveBranch) != pushed {
		t.Error("the branch was pushed again")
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
		tm.Open(githubtest.Pull{Branch: git.ApproveBranch, Fork: fmt.Sprint("acme/fork", i), Base: "main", Body: "- [ ] b", Closed: i%2 == 0})
	}
	tm.quietNight()
	tm.wantOpen("#2 approve b")
}

func TestOneHalfFails(t *testing.T) {
	for name, c := range map[string]struct {
		fail func(*team)
		want string
	}{
		"push of the revocation": {func(tm *team) { tm.Fail("POST /git-receive-pack", 1, http.StatusBadRequest, "no") }, "#1 approve a"},
		"opening the revocation": {func(tm *team) { tm.Fail("POST /pulls", 1, http.StatusForbidden, "no") }, "#1 approve a"},
		"the whole API":          {func(tm *team) { tm.Fail("GET /pulls", -1, http.StatusForbidden, "no") }, "#1 approve a"},
		"editing the approval":   {func(tm *team) { tm.Fail("PATCH /pulls", 1, http.StatusForbidden, "no") }, "#1 approve a, #2 revoke b"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, "a", "b")
			tm.night()
			tm.grade("b", registry.F, "poisoned")
			c.fail(tm)
			tm.failingNight("cannot ")
			tm.wantOpen(c.want)
		})
	}
}

func TestApprovalThatCannotBePushedIsBlocked(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "a", "b")
	tm.night()
	tm.grade("b", registry.F, "poisoned")
	tm.Before("POST /pulls", func() { tm.Fail("POST /git-receive-pack", 1, http.StatusBadRequest, "no") })
	tm.failingNight("cannot push doorman/approve")
	tm.wantOpen("#1 approve a b, #2 revoke b")
	if statuses := tm.Statuses(tm.Tip(git.ApproveBranch)); len(statuses) != 1 || statuses[0].State != "failure" {
		t.Errorf("statuses %v, want a failure", statuses)
	}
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
