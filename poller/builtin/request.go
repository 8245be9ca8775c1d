package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/poller"
)

// Request is what a person asks `doorman grade` for.
type Request struct {
	Session standing.Session
	// Server is a URL, a purl, or the name or identity of a configured server. ToolsFile takes its place.
	Server    string
	ToolsFile string
	// Credentials are for that server alone, each as VARIABLE or HEADER=VARIABLE.
	Credentials []string
	// Launch permits starting a local command, or a package where there is no sandbox.
	Launch bool
	// Fleet returns the servers in the inventories of the project's fleet.
	Fleet func() []discovery.Server
	// Advisories is OSV, or nil if it is off.
	Advisories poller.Source
	// Note tells the person something that is no part of the result.
	Note func(format string, args ...any)
}

// Run grades what a person asked for, and remembers each hard fail. An identity gets a result for each
// of its versions in use. With an error, the results that it does return still hold.
func (g Grader) Run(ctx context.Context, r Request) ([]Result, error) {
	var result Result
	var err error
	switch {
	case r.ToolsFile != "":
		result, err = g.File(r.ToolsFile)
		result.Name = r.ToolsFile
	case isURL(r.Server):
		result, err = g.typedURL(ctx, r)
	default:
		return g.configured(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	return []Result{result}, g.Remember(r, result)
}

// isURL tells a URL from a name, a purl or a command, any of which may hold one.
func isURL(text string) bool {
	return strings.Contains(text, "://") && !strings.HasPrefix(text, "pkg:") && !strings.HasPrefix(text, "cmd:")
}

func (g Grader) typedURL(ctx context.Context, r Request) (Result, error) {
	id, err := identity.FromURL(r.Server)
	if err != nil {
		return Result{}, err
	}
	g, err = g.withCredentials(id, r.Credentials)
	if err != nil {
		return Result{}, err
	}
	return g.URL(ctx, r.Server, true)
}

func (g Grader) configured(ctx context.Context, r Request) ([]Result, error) {
	runner := g.newRunner()
	versions, err := r.Session.Definitions(ctx, r.Server)
	if undefined, ok := errors.AsType[standing.UndefinedError](err); ok {
		for _, problem := range undefined.Unread {
			r.Note("could not read %v", problem)
		}
		if target, isPackage := r.unconfigured(); isPackage {
			return g.typedPackage(ctx, r, runner, target)
		}
	}
	if err != nil {
		return nil, err
	}
	if g.runsInTrial(ctx, r, runner, versions[0]) {
		return g.typedPackage(ctx, r, runner, targetOf(versions))
	}
	g, err = g.withCredentials(versions[0].Identity, r.Credentials)
	if err != nil {
		return nil, err
	}
	var results []Result
	for _, server := range versions {
		result, err := g.definition(ctx, r, server)
		if err != nil {
			return results, err
		}
		results = append(results, result)
		if err := g.Remember(r, result); err != nil {
			return results, err
		}
	}
	return results, nil
}

func (g Grader) withCredentials(server identity.Identity, flags []string) (Grader, error) {
	g.Settings.Credentials = slices.Clone(g.Settings.Credentials)
	for _, flag := range flags {
		credential, err := config.ParseCredential(server, flag)
		if err != nil {
			return g, fmt.Errorf("--credential: %w", err)
		}
		g.Settings.Credentials = append(g.Settings.Credentials, credential)
	}
	return g, nil
}

// definition grades one configured server. The person always sees a local one's command before it runs.
func (g Grader) definition(ctx context.Context, r Request, server discovery.Server) (Result, error) {
	if server.Identity.Kind() == identity.Remote {
		return g.Target(ctx, targetOf([]discovery.Server{server})), nil
	}
	origin := escape.Line(r.Session.Origin(server))
	if len(server.CommandLine) == 0 {
		return Result{}, fmt.Errorf("%s does not say where %s is; pass its URL", origin, server.Name)
	}
	command := escape.Join(server.CommandLine, escape.Shell)
	if !r.Launch {
		return Result{}, fmt.Errorf("%s is a local server, and grading it runs this command from %s:\n  %s\npass --launch to run it",
			escape.Line(server.Name), origin, command)
	}
	r.Note("launching, from %s: %s", origin, command)
	return g.Launch(ctx, server), nil
}
