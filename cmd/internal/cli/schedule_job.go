package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/schedules"
)

const jobTimeLayout = "Mon 2006-01-02 15:04 MST"

// jobFlags are the flags that describe a job, whatever starts it.
type jobFlags struct{ request schedules.Request }

func addJobFlags(cmd *cobra.Command) *jobFlags {
	f := &jobFlags{request: schedules.Request{Timeout: schedules.DefaultTimeout}}
	cmd.Flags().StringVar(&f.request.Cron, "cron", "",
		fmt.Sprintf("when to run, as a cron `EXPRESSION` (default: doorman.toml, else %q)", config.Default().Schedule.Cron))
	cmd.Flags().StringVar(&f.request.Timezone, "timezone", "",
		"the `ZONE` of those times, such as Europe/Berlin (default: doorman.toml, else local)")
	cmd.Flags().StringVar(&f.request.Registry, "registry", "",
		"the registry in `DIR` (default: $DOORMAN_REGISTRY_DIR, else the project's, else yours)")
	cmd.Flags().StringVar(&f.request.Name, "name", "", "the job's `NAME`, to keep several jobs for one registry")
	return f
}

func (f *jobFlags) addMachineFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.request.EnvFile, "env-file", "", "give each run the NAME=value lines in `FILE`, such as GITHUB_TOKEN")
	cmd.Flags().DurationVar(&f.request.Timeout, "timeout", f.request.Timeout, "stop a run after this long")
}

// draft checks the flags and the commands after them, and drafts the job.
func (f *jobFlags) draft(a *app, cmd *cobra.Command, args []string) (schedules.Draft, error) {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return schedules.Draft{}, fmt.Errorf("unexpected %q; a job's commands come after --, as in `%s -- pull`", args[0], cmd.CommandPath())
	}
	if f.request.Timeout <= 0 {
		return schedules.Draft{}, errors.New("--timeout must be a positive duration, such as 30m")
	}
	commands, err := schedules.ParseCommands(a.machine, args)
	if err != nil {
		return schedules.Draft{}, err
	}
	for _, command := range commands {
		if err := checkPoll(a, command); err != nil {
			return schedules.Draft{}, fmt.Errorf("the job's command `%s`: %w", command, err)
		}
	}
	request := f.request
	request.Machine = a.machine
	request.Commands = commands
	request.ConfigFile = a.configFile
	request.FindBinary = ownBinary
	request.Note = a.note
	return request.Draft()
}

// checkPoll finds today the mistyped flag that would otherwise fail in the night.
func checkPoll(a *app, command schedules.Command) error {
	if !command.IsPoll() {
		return nil
	}
	cmd, args, err := newRoot(&app{machine: a.machine}, groups()).Find(slices.Clone(command))
	if err != nil {
		return err
	}
	if err := cmd.ParseFlags(args); err != nil {
		return err
	}
	return errors.Join(cmd.ValidateFlagGroups(), cmd.ValidateArgs(cmd.Flags().Args()))
}
