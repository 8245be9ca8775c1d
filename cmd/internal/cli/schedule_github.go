package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/schedules"
)

func scheduleGitHubCommand(a *app) *cobra.Command {
	var github schedules.GitHub
	cmd := &cobra.Command{
		Use:   "github --action OWNER/REPO@REF [flags] [-- poll --pr ...]",
		Short: "Print or write the nightly and check workflows for GitHub Actions",
		Long: `Prints two workflows: one that runs "poll --pr" every night and when the registry
changes, and one that runs "check" on each pull request. --install writes them to
.github/workflows. Both build doorman with the action.yml of the repository and
ref that --action names.

With --launch, each local server is also started and graded, in a job of its own
that has no secrets. The job with the token takes from it only that server's grade.`,
		Example: `  doorman schedule github --action acme/doorman@v1.0.0 --install
  doorman schedule github --action acme/doorman@v1.0.0 --launch --install
  doorman schedule github --remove`,
	}
	flags, action := addJobFlags(cmd), addJobActionFlags(cmd)
	cmd.Flag("timezone").Usage = "the `ZONE` of those times, such as Europe/Berlin (default: doorman.toml, else UTC)"
	cmd.Flags().StringVar(&github.Action, "action", "", "your copy of doorman's source, as `OWNER/REPO@REF`")
	cmd.Flags().StringVar(&github.Branch, "branch", "", "the `NAME` of the default branch (default: as the clone knows it)")
	cmd.Flags().BoolVar(&github.Launch, "launch", false, "also launch and grade local servers, each in a job without secrets")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		draft, err := flags.draft(a, cmd, args)
		if err != nil {
			return err
		}
		if draft.registry.Project == "" {
			draft.registry = registry.OfProject(a.machine, a.machine.Project())
		}
		draft.Name, draft.Dir = cmp.Or(schedules.Name(flags.name), schedules.GitHubName), draft.registry.Project
		repo := cmp.Or(schedules.FindRepository(draft.Dir), &schedules.Repository{Root: draft.Dir})
		github.Root, github.Branch = repo.Root, cmp.Or(github.Branch, repo.Branch, "main")
		if action.remove {
			return action.takeOut(a, cmd, github, draft.Name)
		}

		files := draft.pinnedSettings(a)
		files.User = "" // a runner does not have it
		settings, err := files.Load()
		if err != nil {
			return err
		}
		for _, credential := range settings.Credentials {
			github.Secrets = append(github.Secrets, credential.Env)
		}
		if len(draft.Commands) == 0 {
			draft.Commands = []schedules.Command{{"poll", "--pr"}}
		}
		draft.pinPaths(files)
		if err := draft.setCalendar(settings.Schedule); err != nil {
			return err
		}
		if err := action.apply(a, cmd, github, draft.Job); err != nil {
			return err
		}
		if !draft.registry.Exists() {
			a.note("there is no registry in %s yet; `doorman init` makes one", a.machine.Tilde(draft.registry.Dir))
		}
		if action.install {
			a.note("commit these files, let Actions create pull requests (Settings > Actions > General), and require the status check %s on %s",
				schedules.CheckLabel(draft.Name), github.Branch)
		}
		return nil
	}
	return cmd
}
