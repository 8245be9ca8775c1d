package builtin

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin/mcptest"
)

func TestServersThatHangHoldUpNoOthers(t *testing.T) {
	honest := mcptest.WithTools("[" + goodTool + "]")
	// The slow ones answer only once the last server has been graded.
	release := make(chan struct{})
	slow := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-release
		honest.ServeHTTP(w, r)
	})
	var targets []poller.Target
	for range atOnce + 4 {
		targets = append(targets, target(t, slow))
	}
	targets = append(targets, target(t, honest))
	open := sync.OnceFunc(func() { close(release) })
	defer open()

	grades, err := Grader{Machine: testenv.Machine(t)}.Stream(t.Context(), targets, func(...poller.Grade) { open() })
	testenv.Must(t, err)
	for i, g := range grades {
		if g.Ungraded != "" {
			t.Errorf("server %d: %s", i, g.Ungraded)
		}
	}
}

func TestASecondSpellingIsNotTriedAfterATimeOut(t *testing.T) {
	var triedSecond atomic.Bool
	hanging := target(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/") {
			triedSecond.Store(true)
		}
		time.Sleep(300 * time.Millisecond)
	}))
	hanging.URLs = []string{hanging.Identity.String(), hanging.Identity.String() + "/"}
	result := Grader{Machine: testenv.Machine(t), Timeout: 100 * time.Millisecond}.Target(t.Context(), hanging)
	if result.Ungraded == "" || triedSecond.Load() {
		t.Errorf("ungraded for %q; tried again: %t", result.Ungraded, triedSecond.Load())
	}
}

func TestProgressNamesWhoIsAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &progress{total: 4, open: map[int]string{}}
		for i, host := range []string{"slow.example", "quick.example", "slow.example", "late.example"} {
			p.begin(i, host)
		}
		p.end(1)
		var notes []string
		stop := p.report(func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) })
		time.Sleep(progressInterval * 3 / 2)
		stop()
		if len(notes) != 1 || !strings.HasPrefix(notes[0], "1 of 4 remote servers done; waiting for slow.example, late.example") {
			t.Errorf("the notes are %q", notes)
		}
	})
}
