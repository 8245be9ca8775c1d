package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/schedules"
)

func scheduleStatusCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each job's last run, its result and the next",
		Long: `Shows every job that was installed or has run on this machine: its last run and
result, the next run, and a run that was due but never started.`,
		Example: "  doorman schedule status --format json",
		Args:    cobra.NoArgs,
	}
	format := formatFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		jobs, problem := schedules.RecordsOf(a.machine).Statuses(a.now())
		if *format == "json" {
			result := struct {
				Jobs []schedules.Status `json:"jobs"`
			}{jobs}
			if err := writeJSON(a.stdout, result); err != nil {
				return err
			}
			return problem
		}
		if len(jobs) == 0 && problem == nil {
			a.say("No job is installed, and none has run. `doorman schedule --help` lists the ways to start one.")
		}
		for i, job := range jobs {
			if i > 0 {
				a.say("")
			}
			a.sayJobStatus(job)
		}
		return problem
	}
	return cmd
}

func (a *app) sayJobStatus(job schedules.Status) {
	at := func(t time.Time) string { return t.In(job.NextRun.Location()).Format(jobTimeLayout) }
	a.say("%s: %s (%s)", job.Name, job.Cron, job.Timezone)
	for _, command := range job.Commands {
		a.say("  runs      %s", command)
	}
	switch run := job.LastRun; {
	case run == nil:
		a.say("  last run  never")
	case run.Result == schedules.Failed:
		a.say("  last run  %s, failed with exit %d: %s", at(run.Started), run.ExitCode, run.Message)
	default:
		a.say("  last run  %s, %s", at(run.Started), run.Result)
	}
	if job.Log != "" {
		a.say("  output    %s", a.machine.Tilde(job.Log))
	}
	if !job.Missed.IsZero() {
		a.say("  missed    %s; the machine was off, or nothing is starting this job", at(job.Missed))
	}
	a.say("  next run  %s", at(job.NextRun))
}
