package builtin

import (
	"context"
	"errors"
	"fmt"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/poller/builtin/trial"
)

// Meant returns the one server that a request means. For a URL or a purl that no config has, only its Use is set.
func (r Request) Meant(ctx context.Context) (discovery.Server, error) {
	var typed discovery.Server
	var err error
	if isURL(r.Server) {
		typed.Identity, err = identity.FromURL(r.Server)
		return typed, err
	}
	versions, err := r.Session.Definitions(ctx, r.Server)
	_, undefined := errors.AsType[standing.UndefinedError](err)
	if _, isPackage := r.unconfigured(); undefined && isPackage {
		typed.Identity, typed.Version, err = identity.ParsePurl(r.Server)
		return typed, err
	}
	if err != nil {
		return typed, err
	}
	if len(versions) > 1 {
		return typed, fmt.Errorf("your configs use several versions of it; name one, as in %s", versions[1].Identity.WithVersion(versions[1].Version))
	}
	return versions[0], nil
}

// Live is a server that can be started for an agent: with the network, and with its real settings in place of dummies.
type Live struct {
	// Withheld names the variables of its config that it will not get.
	Withheld []string

	grader  Grader
	request Request
	server  discovery.Server
	// copy is set for a package or an image, and version is then which one that is.
	copy    *trial.Copy
	version candidate
}

// Live gets ready to start the server that a request means, and downloads a package. The caller closes it.
func (g Grader) Live(ctx context.Context, r Request, server discovery.Server) (*Live, error) {
	g, err := g.withCredentials(server.Identity, r.Credentials)
	if err != nil {
		return nil, err
	}
	l := &Live{grader: g, request: r, server: server}
	if server.Identity.Kind() == identity.Remote {
		return l, nil
	}
	launch, err := g.newLaunch(&subject{identity: server.Identity}, server)
	if err != nil {
		return nil, err
	}
	_, l.Withheld = launch.settings(g.variables(server, "", launch.credentials))

	runner := g.newRunner()
	if server.Config != "" && !g.runsInTrial(ctx, r, runner, server) {
		return l, nil
	}
	target := targetOf([]discovery.Server{server})
	target.UserNamed = true
	l.version = candidatesOf(ctx, runner, []poller.Target{target})[0]
	if l.version.Err != nil {
		return nil, l.version.Err
	}
	downloaded, err := runner.Download(ctx, l.version.Trial)
	l.copy = &downloaded
	return l, err
}

// Close removes what was downloaded.
func (l *Live) Close() {
	if l.copy != nil {
		l.copy.Remove()
	}
}

// Serve starts the server anew and grades what it lists now. The visit takes place only if that passes.
// The result also covers what the server did in the sandbox meanwhile.
func (l *Live) Serve(ctx context.Context, visit probe.Visit) (Result, error) {
	g := l.grader
	g.visit = &probe.Visit{Folder: visit.Folder, Use: func(ctx context.Context, listing probe.Listing, call probe.Caller) {
		listed := l.grader.assess(subject{identity: l.server.Identity, listing: listing})
		if !listed.Failed() && listed.Ungraded == "" {
			visit.Use(ctx, listing, call)
		}
	}}
	switch {
	case l.copy != nil:
		return l.servePackage(ctx, g)
	case isURL(l.request.Server):
		return g.URL(ctx, l.request.Server, true)
	case l.server.Identity.Kind() == identity.Remote:
		return g.Target(ctx, targetOf([]discovery.Server{l.server})), nil
	}
	return g.Launch(ctx, l.server), nil
}

func (l *Live) servePackage(ctx context.Context, g Grader) (Result, error) {
	s := subject{identity: l.server.Identity, names: l.server.EnvNames, sandboxed: true}
	launch, err := g.newLaunch(&s, l.server)
	if err != nil {
		return Result{}, err
	}
	known := g.variables(l.server, g.visit.Folder, launch.credentials)
	args := expandAll(discovery.Reveal(l.server.Definition.ServerArgs), known)
	settings, _ := launch.settings(known)
	s.listing, s.acts, s.failure = l.copy.Serve(ctx, args, pairsOf(settings), launch.options)
	return l.version.labelled(g.assess(s)), nil
}
