package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/needs"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/poller/scorecard"
)

type needsFlags struct {
	history, api string
	candidates   []string
}

func needsCommand(a *app) *cobra.Command {
	var flags needsFlags
	cmd := &cobra.Command{
		Use:   "needs [PATH]",
		Short: "Show what your prompts ask for that no installed server covers",
		Long: `Counts the prompts that you typed into Claude Code in a project against twelve
capabilities, and says of each whether an installed server covers it (COVERED),
none does (UNMET), or no candidate even claims it (GAP).

Candidates come from --candidates, and from a scorecard's feed if one is named by
--api, $SCORECARD_API or doorman.toml. A match is one of words, so the most that
it says is "worth-measuring".

Prompts never leave this machine, and excerpts are redacted. If the feed or a
transcript cannot be read, the report says so and the exit code is 3.`,
		Example: `  doorman needs
  doorman needs ~/code/app --api https://scorecard.example.com
  doorman needs --history ./transcripts --candidates servers.json --format json`,
		Args: cobra.MaximumNArgs(1),
	}
	format := formatFlag(cmd)
	cmd.Flags().StringVar(&flags.history, "history", "", "read the transcripts in `DIR` instead of the project's own")
	cmd.Flags().StringVar(&flags.api, "api", "", "take candidates from the feed of the scorecard at `URL`")
	cmd.Flags().StringArrayVar(&flags.candidates, "candidates", nil, "take candidates from a JSON `FILE`; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir := a.machine.Cwd
		if len(args) > 0 {
			dir = a.machine.Abs(args[0])
			if !textfile.IsFolder(dir) {
				return fmt.Errorf("%s is not a folder; name the project whose history to read", args[0])
			}
		}
		request, err := a.needsRequest(cmd.Context(), dir, flags)
		if err != nil {
			return err
		}
		report, err := needs.Survey(request)
		if err != nil {
			return err
		}
		if err := a.sayNeeds(report, *format); err != nil {
			return err
		}
		if len(report.Problems) > 0 {
			return unfinished(fmt.Errorf("the report is incomplete: %s", report.Problems[0]))
		}
		return nil
	}
	return cmd
}

func (a *app) needsRequest(ctx context.Context, dir string, flags needsFlags) (needs.Request, error) {
	session := a.session().In(dir)
	project := session.Machine.Project()
	catalogue, err := a.needsCatalogue(ctx, flags, project)
	if err != nil {
		return needs.Request{}, err
	}
	configs, err := discovery.Project(ctx, a.machine, project)
	if err != nil {
		return needs.Request{}, unfinished(err)
	}
	return needs.Request{Session: session, History: flags.history, Configs: configs, Catalogue: catalogue}, nil
}

// needsCatalogue gathers the candidates. The request for the feed says nothing of the project or its prompts.
func (a *app) needsCatalogue(ctx context.Context, flags needsFlags, project string) (c needs.Catalogue, err error) {
	for _, file := range flags.candidates {
		if err := c.AddFile(a.machine.Abs(file)); err != nil {
			return c, err
		}
	}
	settings, err := a.settingsFiles(project).Load()
	if err != nil {
		return c, err
	}
	if api := cmp.Or(flags.api, a.machine.Getenv("SCORECARD_API"), cmp.Or(settings.Sources.Scorecard, &config.Scorecard{}).API); api != "" {
		client, err := scorecard.NewClient(api)
		if err != nil {
			return c, err
		}
		c.AddFeed(client.Feed(ctx))
	}
	return c, nil
}
