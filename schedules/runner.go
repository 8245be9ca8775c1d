package schedules

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/doorman/doorman/internal/calendar"
)

// Runner runs one job.
type Runner struct {
	Job     Job
	Records Records
	Log     *slog.Logger
	Now     func() time.Time
	// Execute runs the job's commands and writes their output to a file. Processes.Execute is the real one.
	Execute func(ctx context.Context, job Job, logFile string) *Failure
}

// wakeInterval bounds how late a run is after the machine slept, since timers stand still meanwhile.
const wakeInterval = time.Minute

// wakeUps fires when a run is due, and often enough in between to notice a missed one.
type wakeUps struct{ when calendar.Calendar }

func (w wakeUps) Next(t time.Time) time.Time {
	return t.Add(min(w.when.Next(t).Sub(t), wakeInterval))
}

// Loop runs the job whenever it is due, until ctx ends. It stops a run in progress and waits for it.
func (r *Runner) Loop(ctx context.Context) error {
	if err := r.Records.Add(r.Job, r.Now()); err != nil {
		return err
	}
	r.Log.Info("scheduler started", "cron", r.Job.When.Expression(), "timezone", r.Job.When.Zone(), "next", r.Job.When.Next(r.Now()))
	runIfDue := cron.NewChain(cron.SkipIfStillRunning(cron.DiscardLogger)).Then(cron.FuncJob(func() {
		if _, err := r.IfDue(ctx); err != nil {
			r.Log.Error("cannot keep the job's record", "error", err)
		}
	}))
	runIfDue.Run()
	clock := cron.New(cron.WithLogger(cron.DiscardLogger))
	clock.Schedule(wakeUps{r.Job.When}, runIfDue)
	clock.Start()
	<-ctx.Done()
	<-clock.Stop().Done()
	r.Log.Info("scheduler stopped")
	return nil
}

// Once runs the job now. It returns no run if the job is already running.
func (r *Runner) Once(ctx context.Context) (*Run, error) { return r.attempt(ctx, true) }

// IfDue runs the job once if any number of scheduled times have passed since its last run.
func (r *Runner) IfDue(ctx context.Context) (*Run, error) { return r.attempt(ctx, false) }

func (r *Runner) attempt(ctx context.Context, always bool) (*Run, error) {
	if err := os.MkdirAll(string(r.Records), 0o755); err != nil {
		return nil, err
	}
	lock := r.Records.lock(r.Job.Name)
	defer lock.Close()
	// `schedule status` and other idle wake-ups hold the lock for a moment.
	wait, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	_, err := lock.TryLockContext(wait, 25*time.Millisecond)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		r.Log.Warn("run skipped", "reason", "the job is already running")
		return nil, nil
	case errors.Is(err, context.Canceled):
		return nil, nil
	case err != nil:
		return nil, err
	}

	now := r.Now()
	// Other schedulers ask every hour, so a job that is new to us owes only the last hour's run.
	record := r.Records.current(r.Job, now.Add(-time.Hour))
	// A record from the future means that the clock was wrong; waiting for that date would silence the job.
	clockWasWrong := record.Settled.After(now.Add(time.Hour))
	due := r.Job.When.Next(record.Settled.In(now.Location()))
	switch {
	case always || clockWasWrong:
		r.Log.Info("run started")
	case due.After(now):
		return nil, nil
	default:
		r.Log.Info("run started", "due", due, "catch_up", now.Sub(due) > wakeInterval)
	}
	return r.run(ctx, record)
}

// run records the start first, so that a job whose record cannot be written does not run at every wake-up.
func (r *Runner) run(ctx context.Context, record Record) (*Run, error) {
	run := &Run{Started: r.Now(), Result: Running}
	record.LastRun = run
	if err := r.Records.write(record); err != nil {
		return nil, err
	}
	failure := r.Execute(ctx, r.Job, r.Records.file(r.Job.Name, ".log"))
	run.Finished = r.Now()
	run.Result = Succeeded
	if failure != nil {
		run.Result = Failed
		run.ExitCode = failure.ExitCode
		run.Message = failure.Message
	}
	if failure != nil && ctx.Err() != nil {
		run.Result = Interrupted // and still owed
	} else {
		record.Settled = run.Finished
	}
	r.report(run)
	return run, r.Records.write(record)
}

func (r *Runner) report(run *Run) {
	took := run.Finished.Sub(run.Started).Round(time.Millisecond)
	log := r.Log.With("result", run.Result, "exit_code", run.ExitCode, "seconds", took.Seconds(), "next", r.Job.When.Next(run.Finished))
	switch run.Result {
	case Failed:
		log.Error("run failed", "error", run.Message, "log", r.Records.file(r.Job.Name, ".log"))
	case Interrupted:
		log.Warn("run interrupted")
	default:
		log.Info("run finished")
	}
}
