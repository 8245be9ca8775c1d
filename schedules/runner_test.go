package schedules

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/doorman/doorman/internal/calendar"
	"github.com/doorman/doorman/internal/test/testenv"
)

func testJob(t *testing.T, expression, zone string) Job {
	t.Helper()
	when, err := calendar.Parse(expression, zone)
	if err != nil {
		t.Fatal(err)
	}
	return Job{Name: "test", When: when, Commands: []Command{{"pull"}}, Binary: "/bin/true", Dir: "/", Timeout: DefaultTimeout}
}

// nights drives a Runner on synctest's clock.
type nights struct {
	*Runner
	t      *testing.T
	slept  atomic.Int64 // how far the wall clock is ahead of the timers
	starts chan string
	takes  time.Duration
	fails  bool
}

func playNights(t *testing.T, expression, zone, from string, play func(*nights)) {
	synctest.Test(t, func(t *testing.T) {
		start, _ := time.Parse(time.RFC3339, from)
		time.Sleep(time.Until(start))
		n := &nights{t: t, starts: make(chan string, 100)}
		n.Runner = &Runner{
			Job: testJob(t, expression, zone), Records: Records(t.TempDir()), Log: slog.New(slog.DiscardHandler), Execute: n.execute,
			Now: func() time.Time { return time.Now().UTC().Add(time.Duration(n.slept.Load())) },
		}
		play(n)
	})
}

func (n *nights) execute(ctx context.Context, _ Job, _ string) *Failure {
	n.starts <- n.Now().Format("01-02 15:04")
	select {
	case <-ctx.Done():
		return &Failure{3, "stopped"}
	case <-time.After(n.takes):
	}
	if n.fails {
		return &Failure{3, "poll: the source is down"}
	}
	return nil
}

// loop keeps the scheduler running for a while.
func (n *nights) loop(d time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	if err := n.Loop(ctx); err != nil {
		n.t.Error(err)
	}
}

// wantStarts checks the runs since its last call, in UTC.
func (n *nights) wantStarts(want ...string) {
	n.t.Helper()
	var got []string
	for len(n.starts) > 0 {
		got = append(got, <-n.starts)
	}
	if !slices.Equal(got, want) {
		n.t.Errorf("runs started at %q, want %q", got, want)
	}
}

func (n *nights) status() Status {
	n.t.Helper()
	statuses, err := n.Records.Statuses(n.Now())
	if err != nil || len(statuses) != 1 {
		n.t.Fatalf("statuses: %v, %v", statuses, err)
	}
	return statuses[0]
}

const hours = time.Hour

func TestLoopRunsOnceOnTheNightsWhenClocksChange(t *testing.T) {
	playNights(t, "30 2 * * *", "Europe/Berlin", "2027-03-27T22:00:00Z", func(n *nights) {
		n.loop(28 * hours)
		n.wantStarts("03-28 01:30", "03-29 00:30")
	})
	playNights(t, "30 2 * * *", "Europe/Berlin", "2027-10-30T22:00:00Z", func(n *nights) {
		n.loop(28 * hours)
		n.wantStarts("10-31 00:30", "11-01 01:30")
	})
}

func TestMissedRunsAreMadeUpOnceAfterARestart(t *testing.T) {
	playNights(t, "17 3 * * *", "UTC", "2027-01-01T03:30:00Z", func(n *nights) {
		n.loop(hours)
		n.wantStarts()
		time.Sleep(72 * hours)
		if got := n.status().Missed.Format(time.DateTime); got != "2027-01-02 03:17:00" {
			t.Errorf("status says that %s was missed", got)
		}
		n.loop(hours)
		n.loop(hours)
		n.wantStarts("01-04 04:30")
		if status := n.status(); !status.Missed.IsZero() || status.LastRun.Result != Succeeded || status.NextRun.Day() != 5 {
			t.Errorf("status: %+v", status)
		}
	})
}

func TestMissedRunsAreMadeUpOnceAfterSleep(t *testing.T) {
	playNights(t, "17 3 * * *", "UTC", "2027-01-01T12:00:00Z", func(n *nights) {
		time.AfterFunc(90*time.Second, func() { n.slept.Store(int64(48 * hours)) })
		n.loop(2 * hours)
		n.wantStarts("01-03 12:02")
	})
}

func TestAFailedRunDoesNotEndTheLoop(t *testing.T) {
	playNights(t, "0 * * * *", "UTC", "2027-01-01T00:30:00Z", func(n *nights) {
		n.fails = true
		n.loop(2 * hours)
		n.wantStarts("01-01 01:00", "01-01 02:00")
		if run := n.status().LastRun; run.Result != Failed || run.ExitCode != 3 || run.Message != "poll: the source is down" {
			t.Errorf("last run: %+v", run)
		}
	})
}

func TestRunsNeverOverlap(t *testing.T) {
	playNights(t, "*/10 * * * *", "UTC", "2027-01-01T00:05:00Z", func(n *nights) {
		n.takes = 25 * time.Minute
		time.AfterFunc(12*time.Minute, func() {
			if run, err := n.Once(context.Background()); run != nil || err != nil {
				t.Errorf("a second run started: %v, %v", run, err)
			}
			if got := n.status().LastRun.Result; got != Running {
				t.Errorf("status says %s", got)
			}
		})
		n.loop(62 * time.Minute)
		n.wantStarts("01-01 00:10", "01-01 00:40")
	})
}

func TestAnInterruptedRunIsStillOwed(t *testing.T) {
	playNights(t, "17 3 * * *", "UTC", "2027-01-01T03:00:00Z", func(n *nights) {
		n.takes = 10 * time.Minute
		n.loop(20 * time.Minute)
		if got := n.status().LastRun.Result; got != Interrupted {
			t.Errorf("status says %s", got)
		}
		n.loop(hours)
		n.wantStarts("01-01 03:17", "01-01 03:20")
	})
}

func TestHourlyStartsRunOnlyWhenDue(t *testing.T) {
	playNights(t, "17 3 * * *", "Asia/Kolkata", "2027-01-01T00:47:00Z", func(n *nights) {
		for range 48 {
			if _, err := n.IfDue(context.Background()); err != nil {
				t.Fatal(err)
			}
			time.Sleep(hours)
		}
		n.wantStarts("01-01 21:47", "01-02 21:47")
	})
}

func TestABadRecordDoesNotSilenceTheJob(t *testing.T) {
	playNights(t, "17 3 * * *", "UTC", "2027-01-01T03:00:00Z", func(n *nights) {
		testenv.WriteFile(t, n.Records.file("test", ".json"), `{"name": "te`)
		if _, err := n.Records.Statuses(n.Now()); err == nil {
			t.Error("status hid the damage")
		}
		n.loop(hours)
		n.wantStarts("01-01 03:17")

		testenv.WriteFile(t, n.Records.file("test", ".json"), `{"name": "test", "cron": "@daily", "settled": "2099-01-01T00:00:00Z",
			"last_run": {"started": "2099-01-01T00:00:00Z", "result": "running"}}`)
		if got := n.status().LastRun.Result; got != Interrupted {
			t.Errorf("a run that was killed shows as %s", got)
		}
		n.loop(hours)
		n.wantStarts("01-01 04:00")
	})
}

func TestLoopRefusesToStartWithoutARecord(t *testing.T) {
	runner := Runner{Job: testJob(t, "@daily", ""), Records: Records(os.DevNull), Now: time.Now}
	if err := runner.Loop(t.Context()); err == nil {
		t.Error("no error")
	}
}
