package cli

import (
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/schedules"
)

func scheduleRunCommand(a *app) *cobra.Command {
	var once, ifDue, quiet bool
	var home string
	cmd := &cobra.Command{
		Use:   "run [flags] [-- COMMAND]...",
		Short: "Stay running, and run the job whenever it is due",
		Long: `The built-in scheduler. Runs never overlap, a run missed during sleep or a restart
is made up once, a clock change neither skips nor repeats one, and a failed run
does not end the scheduler. SIGTERM stops it, and any run in progress, with exit 0.

The commands' results go to stdout, and the log to stderr. With --once, the exit
code is that of the first command that failed.`,
		Example: `  doorman schedule run
  doorman schedule run --cron "30 2 * * 1-5" --timezone Europe/Berlin -- poll --pr
  doorman schedule run --once`,
	}
	flags := addJobFlags(cmd)
	flags.addMachineFlags(cmd)
	format := choiceFlag(cmd, "format", "json", "log format", "json", "text")
	cmd.Flags().BoolVar(&once, "once", false, "run the job now, and exit")
	cmd.Flags().BoolVar(&ifDue, "if-due", false, "as --once, but only if a scheduled time has passed since the last run")
	cmd.Flags().BoolVar(&quiet, "quiet", false, "print nothing unless a run fails")
	cmd.Flags().StringVar(&flags.request.Dir, "dir", "", "run the commands in `DIR` (default: the registry's project, else your home)")
	cmd.Flags().StringVar(&home, "home", "", "use `DIR` as $DOORMAN_HOME")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd.Context())
		defer stop()
		if home != "" {
			a.machine.Env["DOORMAN_HOME"] = home
		}
		log := schedulerLog(a.stderr, *format, quiet)
		stdout := a.stdout
		if quiet {
			stdout = io.Discard
		}
		// Notes join the log, so that every line of it has one format.
		defer func(stderr io.Writer) { a.stderr = stderr }(a.stderr)
		a.stderr = slog.NewLogLogger(log.Handler(), slog.LevelWarn).Writer()
		draft, err := flags.draft(a, cmd, args)
		if err != nil {
			return err
		}
		if once {
			draft.KeepCalendar()
		}
		a.configFile = draft.ConfigFile
		job, err := draft.ForRunner(a.settingsFiles(draft.SettingsProject()))
		if err != nil {
			return err
		}
		log = log.With("job", job.Name)
		runner := &schedules.Runner{
			Job:     job,
			Records: schedules.RecordsOf(a.machine),
			Log:     log,
			Now:     a.now,
			Execute: schedules.Processes{Stdout: stdout, Log: log}.Execute,
		}
		switch {
		case ifDue:
			return exitAsRun(runner.IfDue(ctx))
		case once:
			return exitAsRun(runner.Once(ctx))
		}
		return unfinished(runner.Loop(ctx))
	}
	return cmd
}

// exitAsRun passes on the exit code of a run, if there was one.
func exitAsRun(run *schedules.Run, err error) error {
	if err == nil && run != nil && run.ExitCode != 0 {
		return exitWith(run.ExitCode)
	}
	return unfinished(err)
}

func schedulerLog(w io.Writer, format string, quiet bool) *slog.Logger {
	options := &slog.HandlerOptions{}
	if quiet {
		options.Level = slog.LevelError
	}
	if format == "text" {
		return slog.New(slog.NewTextHandler(w, options))
	}
	return slog.New(slog.NewJSONHandler(w, options))
}
