package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin"
	"github.com/doorman/doorman/poller/builtin/probe"
)

type gradeFlags struct {
	format          *string
	tools           string
	credentials     []string
	launch, verbose bool
	timeout         time.Duration
}

func gradeCommand(a *app) *cobra.Command {
	var flags gradeFlags
	cmd := &cobra.Command{
		Use:     "grade {URL | NAME | IDENTITY | --tools FILE}",
		Aliases: []string{"report"},
		Short:   "Grade a server by what it would show an agent",
		Long: `List a server's tools, prompts, resources and instructions, look for injected
instructions in them, and give a grade from A to F. No tool is ever called.

The server is a URL, or one in your configs, given by its name or by the identity
that scan shows. No header or variable is taken from a config. A local server is
started only with --launch: it then runs as you, with a scratch home and a
scrubbed environment, which is not a sandbox.

It exits 1 on a hard fail or an F, and 3 if the server could not be graded.
A static grade is no proof of safety.`,
		Example: `  doorman grade https://notes.example/mcp
  doorman grade notes --credential NOTES_TOKEN
  doorman grade files --launch --format json > files.grade.json
  doorman grade --tools tools.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case flags.tools == "" && len(args) != 1, flags.tools != "" && len(args) > 0:
				return errors.New("give one URL or configured server, or --tools FILE; see `doorman grade --help`")
			case flags.tools != "" && (flags.launch || len(flags.credentials) > 0):
				return errors.New("--tools grades a file, so it takes neither --launch nor --credential")
			case flags.timeout <= 0:
				return errors.New("--timeout must be more than zero, such as 90s")
			}
			return a.grade(cmd.Context(), strings.Join(args, ""), flags)
		},
	}
	flags.format = formatFlag(cmd)
	cmd.Flags().StringVar(&flags.tools, "tools", "", "grade the tools/list result saved in `FILE`")
	cmd.Flags().BoolVar(&flags.launch, "launch", false, "start a local server in order to grade it")
	cmd.Flags().StringArrayVar(&flags.credentials, "credential", nil, "give the server this `VARIABLE`: as a bearer token, in a header (HEADER=VARIABLE), or in its environment")
	cmd.Flags().DurationVar(&flags.timeout, "timeout", probe.DefaultTimeout, "how long to wait for each reply")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "shorten nothing in the text report")
	return cmd
}

func (a *app) grade(ctx context.Context, server string, flags gradeFlags) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	grader := builtin.Grader{Machine: a.machine, Settings: settings, Timeout: flags.timeout, Now: a.now}
	var results []builtin.Result
	if flags.tools != "" {
		var result builtin.Result
		result, err = grader.File(flags.tools)
		result.Name = flags.tools
		results = append(results, result)
	} else {
		results, err = a.gradeServer(ctx, grader, server, flags)
	}
	if err != nil {
		return err
	}
	if *flags.format == "json" {
		err = writeJSON(a.stdout, map[string][]builtin.Result{"grades": results})
	} else {
		pages := make([]string, len(results))
		for i, result := range results {
			pages[i] = result.Page(flags.verbose)
		}
		_, err = io.WriteString(a.stdout, strings.Join(pages, "\n"))
	}
	switch {
	case err != nil:
		return unfinished(err)
	case slices.ContainsFunc(results, builtin.Result.Failed):
		return exitWith(exitFailed)
	case slices.ContainsFunc(results, func(r builtin.Result) bool { return r.Ungraded != "" }):
		return exitWith(exitUnfinished)
	}
	return nil
}

// gradeServer returns a grade for each version that text stands for.
func (a *app) gradeServer(ctx context.Context, grader builtin.Grader, text string, flags gradeFlags) ([]builtin.Result, error) {
	id, isURL, err := typedURL(text)
	if err != nil {
		return nil, err
	}
	var versions []discovery.Server
	if !isURL {
		if versions, err = a.configuredServers(ctx, text); err != nil {
			return nil, err
		}
		id = versions[0].Identity
	}
	for _, flag := range flags.credentials {
		credential, err := config.ParseCredential(id, flag)
		if err != nil {
			return nil, fmt.Errorf("--credential: %w", err)
		}
		grader.Settings.Credentials = append(grader.Settings.Credentials, credential)
	}
	if isURL {
		result, err := grader.URL(ctx, text, true)
		return []builtin.Result{result}, err
	}
	results := make([]builtin.Result, len(versions))
	for i, found := range versions {
		if results[i], err = a.gradeConfigured(ctx, grader, found, flags.launch); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (a *app) gradeConfigured(ctx context.Context, grader builtin.Grader, found discovery.Server, launch bool) (builtin.Result, error) {
	origin := escape.Line(a.session().Origin(found))
	switch {
	case found.Identity.Kind() == identity.Remote:
		return grader.Target(ctx, poller.Target{Identity: found.Identity, Names: []string{found.Name}, URLs: []string{found.URL}, UserNamed: found.UserNamed}), nil
	case len(found.CommandLine) == 0:
		return builtin.Result{}, fmt.Errorf("%s does not say where %s is; pass its URL", origin, found.Name)
	}
	words := make([]string, len(found.CommandLine))
	for i, word := range found.CommandLine {
		words[i] = escape.Shell(word)
	}
	command := strings.Join(words, " ")
	if !launch {
		return builtin.Result{}, fmt.Errorf("%s is a local server, and grading it runs this command from %s:\n  %s\npass --launch to run it", escape.Line(found.Name), origin, command)
	}
	a.note("launching, from %s: %s", origin, command)
	return grader.Launch(ctx, found), nil
}

// typedURL tells a URL from a name, a purl or a command, any of which may hold one.
func typedURL(text string) (id identity.Identity, isURL bool, err error) {
	if !strings.Contains(text, "://") || strings.HasPrefix(text, "pkg:") || strings.HasPrefix(text, "cmd:") {
		return id, false, nil
	}
	id, err = identity.FromURL(text)
	return id, true, err
}

func (a *app) configuredServers(ctx context.Context, text string) ([]discovery.Server, error) {
	found, err := a.session().Definitions(ctx, text)
	if undefined, ok := errors.AsType[standing.UndefinedError](err); ok {
		for _, problem := range undefined.Unread {
			a.note("could not read %v", problem)
		}
	} else if _, ok := errors.AsType[standing.ScanError](err); ok {
		err = unfinished(err)
	}
	return found, err
}
