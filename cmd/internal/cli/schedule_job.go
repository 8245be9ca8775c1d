package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/internal/calendar"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/schedules"
)

const jobTimeLayout = "Mon 2006-01-02 15:04 MST"

func (a *app) jobRecords() schedules.Records { return schedules.Records(a.machine.State("schedule")) }

// jobFlags are the flags that describe a job, whatever starts it.
type jobFlags struct {
	name, cron, timezone, registry, envFile, dir string
	timeout                                      time.Duration
}

func addJobFlags(cmd *cobra.Command) *jobFlags {
	f := &jobFlags{timeout: schedules.DefaultTimeout}
	cmd.Flags().StringVar(&f.cron, "cron", "", fmt.Sprintf("when to run, as a cron `EXPRESSION` (default: doorman.toml, else %q)", config.Default().Schedule.Cron))
	cmd.Flags().StringVar(&f.timezone, "timezone", "", "the `ZONE` of those times, such as Europe/Berlin (default: doorman.toml, else local)")
	cmd.Flags().StringVar(&f.registry, "registry", "", "the registry in `DIR` (default: $DOORMAN_REGISTRY_DIR, else the project's, else yours)")
	cmd.Flags().StringVar(&f.name, "name", "", "the job's `NAME`, to keep several jobs for one registry")
	return f
}

func (f *jobFlags) addMachineFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.envFile, "env-file", "", "give each run the NAME=value lines in `FILE`, such as GITHUB_TOKEN")
	cmd.Flags().DurationVar(&f.timeout, "timeout", f.timeout, "stop a run after this long")
}

// jobDraft is a job as far as the command line alone defines it, which is enough to remove one.
type jobDraft struct {
	schedules.Job
	flags    *jobFlags
	registry registry.Location
	// inherited is the environment that the commands get besides the job's own variables.
	inherited map[string]string
}

func (f *jobFlags) draft(a *app, cmd *cobra.Command, args []string) (*jobDraft, error) {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return nil, fmt.Errorf("unexpected %q; a job's commands come after --, as in `%s -- pull`", args[0], cmd.CommandPath())
	}
	if f.timeout <= 0 {
		return nil, errors.New("--timeout must be a positive duration, such as 30m")
	}
	commands, err := schedules.ParseCommands(a.machine, args)
	if err != nil {
		return nil, err
	}
	dir, polls := f.registry, len(commands) == 0
	for _, command := range commands {
		if err := checkPoll(a, command); err != nil {
			return nil, err
		}
		dir, polls = cmp.Or(command.Value("--registry"), dir), polls || command[0] == "poll"
		a.configFile = cmp.Or(command.Value("--config"), a.configFile)
	}
	d := &jobDraft{Job: schedules.Job{Commands: commands, Timeout: f.timeout}, flags: f, registry: registry.Locate(a.machine, dir)}
	switch {
	case !polls:
		d.Name, d.registry = "pull", registry.User(a.machine)
	case d.registry == registry.User(a.machine):
		d.Name = "user"
	default:
		d.Name = schedules.NameFor(d.registry.Dir)
	}
	if f.name != "" {
		d.Name, err = schedules.ParseName(f.name)
	}
	return d, err
}

// settingsProject is the project whose doorman.toml belongs to the job's registry. A
// repository that the user merely stands in has no say in a job for their own.
func (d *jobDraft) settingsProject(a *app) string {
	return cmp.Or(d.registry.Project, a.machine.State())
}

// pinnedSettings are the settings of a generated job, which passes --config because nobody is there to trust its project.
func (d *jobDraft) pinnedSettings(a *app) config.Files {
	files := config.Find(a.machine, d.settingsProject(a), a.configFile)
	if files.Ignored != "" {
		a.note("the job passes --config %s, so that file counts although you have not trusted its project", a.machine.Tilde(files.Ignored))
		files.Project = files.Ignored
	}
	return files
}

// complete fills in the rest of a job that runs on this machine.
func (d *jobDraft) complete(a *app, files config.Files) (err error) {
	if d.Binary, err = jobBinary(); err != nil {
		return err
	}
	d.Dir = a.machine.Abs(cmp.Or(d.flags.dir, d.registry.Project, a.machine.Home))
	if home := a.machine.Getenv("DOORMAN_HOME"); home != "" {
		d.Home = a.machine.Abs(home)
	}
	if d.flags.envFile != "" {
		d.EnvFile = a.machine.Abs(d.flags.envFile)
	}
	if len(d.Commands) == 0 {
		if err := d.chooseCommands(a); err != nil {
			return err
		}
	}
	d.pinPaths(files)
	// A generated job gives both flags, so that a broken settings file ends in a recorded failure of its command.
	var settings config.Config
	if d.flags.cron == "" || d.flags.timezone == "" {
		if settings, err = files.Load(); err != nil {
			return err
		}
	}
	return d.setCalendar(settings.Schedule)
}

func (d *jobDraft) setCalendar(settings config.Schedule) (err error) {
	d.When, err = calendar.Parse(cmp.Or(d.flags.cron, string(settings.Cron)), cmp.Or(d.flags.timezone, string(settings.Timezone)))
	return err
}

func (d *jobDraft) pinPaths(files config.Files) {
	for i, command := range d.Commands {
		d.Commands[i] = command.With("--registry", d.registry.Dir).With("--config", files.Project)
	}
}

func (d *jobDraft) chooseCommands(a *app) error {
	own, err := schedules.ReadEnvFile(d.EnvFile)
	if err != nil {
		return err
	}
	env := map[string]string{}
	maps.Copy(env, d.inherited)
	maps.Copy(env, own)
	here := schedules.Situation{
		Token:       cmp.Or(env["GITHUB_TOKEN"], env["GH_TOKEN"]) != "",
		GitHubAPI:   env["GITHUB_API_URL"] != "",
		PullsTeam:   d.registry == registry.User(a.machine) && registry.Team(a.machine).Exists(),
		HasRegistry: d.registry.Exists(),
	}
	if d.registry.Project != "" {
		here.Repository = schedules.FindRepository(d.registry.Project)
	}
	if !here.HasRegistry && !here.PullsTeam {
		a.note("there is no registry in %s yet; `doorman init` makes one for a project, and `doorman init --user` your own", a.machine.Tilde(d.registry.Dir))
	}
	var advice string
	if d.Commands, advice = here.DefaultCommands(); advice != "" {
		a.note("%s", advice)
	}
	return nil
}

// checkPoll finds today the mistyped flag that would otherwise fail in the night.
func checkPoll(a *app, command schedules.Command) error {
	if command[0] != "poll" {
		return nil
	}
	cmd, args, err := newRoot(&app{machine: a.machine}).Find(slices.Clone(command))
	if err == nil {
		err = cmd.ParseFlags(args)
	}
	if err == nil {
		err = errors.Join(cmd.ValidateFlagGroups(), cmd.ValidateArgs(cmd.Flags().Args()))
	}
	if err != nil {
		return fmt.Errorf("the job's command `%s`: %w", command, err)
	}
	return nil
}

// jobBinary returns this program's absolute path. It prefers the link on PATH,
// which outlives the versioned folder that a package manager points it at.
func jobBinary() (string, error) {
	own, err := os.Executable()
	if err != nil {
		return "", unfinished(fmt.Errorf("cannot find doorman's own path: %w", err))
	}
	link, _ := exec.LookPath("doorman")
	linkInfo, _ := os.Stat(link)
	if ownInfo, _ := os.Stat(own); os.SameFile(linkInfo, ownInfo) && filepath.IsAbs(link) {
		return link, nil
	}
	return own, nil
}
