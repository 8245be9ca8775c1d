package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/diffs/job"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/poller/builtin"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/poller/osv"
)

type gradeFlags struct {
	format                     *string
	tools                      string
	credentials                []string
	launch, noSandbox, verbose bool
	timeout                    time.Duration
}

const credentialUsage = "give the server this `VARIABLE`: as a bearer token, in a header (HEADER=VARIABLE), or in its environment"

func gradeCommand(a *app) *cobra.Command {
	var flags gradeFlags
	cmd := &cobra.Command{
		Use:   "grade {URL | NAME | IDENTITY | --tools FILE}",
		Short: "Grade a server by what it would show an agent",
		Long: `List a server's tools, prompts, resources and instructions, look for injected
instructions in them, and give a grade from A to F. No tool is ever called.

The server is a URL, a purl, or one in your configs, given by its name or by the
identity that scan shows. No header or variable is taken from a config.

An npm package, a PyPI package or an image is downloaded and run in a sandbox, and
OSV is asked about it. Any other local server is started only with --launch, in the
sandbox where there is one. Where there is none, --launch runs it as you.

It exits 1 on a hard fail or an F, and 3 if the server could not be graded.
A hard fail is remembered: the server cannot be allowed until doorman lift clears it.
A grade is no proof of safety.`,
		Example: `  doorman grade https://notes.example/mcp
  doorman grade pkg:npm/@acme/files@2.1.0
  doorman grade notes --credential NOTES_TOKEN
  doorman grade files --launch --format json > files.grade.json
  doorman grade --tools tools.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.validate(args); err != nil {
				return err
			}
			return a.grade(cmd.Context(), strings.Join(args, ""), flags)
		},
	}
	flags.format = formatFlag(cmd)
	cmd.Flags().StringVar(&flags.tools, "tools", "", "grade the tools/list result saved in `FILE`")
	cmd.Flags().BoolVar(&flags.launch, "launch", false, "start a local command, or a package where there is no sandbox")
	cmd.Flags().BoolVar(&flags.noSandbox, "no-sandbox", false, "with --launch, run it as you, with your files and network")
	cmd.Flags().StringArrayVar(&flags.credentials, "credential", nil, credentialUsage)
	cmd.Flags().DurationVar(&flags.timeout, "timeout", probe.DefaultTimeout, "how long to wait for each reply")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "shorten nothing in the text report")
	return cmd
}

func (f gradeFlags) validate(args []string) error {
	fromFile := f.tools != ""
	switch {
	case fromFile && len(args) > 0, !fromFile && len(args) != 1:
		return errors.New("give one URL or configured server, or --tools FILE; see `doorman grade --help`")
	case fromFile && (f.launch || len(f.credentials) > 0):
		return errors.New("--tools grades a file, so it takes neither --launch nor --credential")
	case f.noSandbox && !f.launch:
		return errors.New("--no-sandbox goes with --launch")
	case f.timeout <= 0:
		return errors.New("--timeout must be more than zero, such as 90s")
	}
	return nil
}

// gradeRequest returns the grader for a server that a person has named, and what to ask it.
func (a *app) gradeRequest(server string, credentials []string) (builtin.Grader, builtin.Request, error) {
	settings, err := a.settings()
	if err != nil {
		return builtin.Grader{}, builtin.Request{}, err
	}
	run := a.sourcesRun(settings)
	run.FreshTrees = true
	setup := run.Setup("")
	advisories, err := osv.Kind().Open(setup)
	return builtin.New(setup), builtin.Request{
		Session:     a.session(),
		Server:      server,
		Credentials: credentials,
		Fleet:       func() []discovery.Server { return job.ProjectFleet(a.machine.Project(), a.now()).Servers() },
		Advisories:  advisories,
		Note:        a.note,
	}, err
}

func (a *app) grade(ctx context.Context, server string, flags gradeFlags) error {
	grader, request, err := a.gradeRequest(server, flags.credentials)
	if err != nil {
		return err
	}
	grader.Timeout = flags.timeout
	grader.NoSandbox = flags.noSandbox
	request.ToolsFile = flags.tools
	request.Launch = flags.launch
	ctx, stop := interruptible(ctx)
	defer stop()
	results, err := grader.Run(ctx, request)
	if _, ok := errors.AsType[standing.ScanError](err); ok {
		return unfinished(err)
	}
	if len(results) > 0 {
		err = errors.Join(err, a.reportGrades(results, flags))
	}
	if err != nil {
		return err
	}
	switch {
	case slices.ContainsFunc(results, builtin.Result.Failed):
		return exitWith(exitFailed)
	case slices.ContainsFunc(results, func(r builtin.Result) bool { return r.Ungraded != "" }):
		return exitWith(exitUnfinished)
	}
	return nil
}

func (a *app) reportGrades(results []builtin.Result, flags gradeFlags) error {
	if *flags.format == "json" {
		return writeJSON(a.stdout, map[string][]builtin.Result{"grades": results})
	}
	pages := make([]string, len(results))
	for i, result := range results {
		pages[i] = result.Page(flags.verbose)
	}
	_, err := io.WriteString(a.stdout, strings.Join(pages, "\n"))
	return unfinished(err)
}
