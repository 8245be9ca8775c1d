package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/poller/builtin/scratch"
	"github.com/doorman/doorman/poller/builtin/trial"
	"github.com/doorman/doorman/poller/sandbox"
	"github.com/doorman/doorman/poller/sandbox/localcode"
	"github.com/doorman/doorman/registry"
)

// Launch starts a configured local server, grades it and ends it. It runs in the sandbox where there is one,
// and else as the user, in a scratch home. Of the user's variables it gets only its [[credential]]s.
func (g Grader) Launch(ctx context.Context, server discovery.Server) Result {
	s := subject{identity: server.Identity, names: slices.Clone(server.EnvNames)}
	if server.Package != nil {
		s.names = append(s.names, server.Package.Name)
	}
	s.listing, s.failure = g.launch(ctx, &s, server)
	r := g.assess(s)
	r.Name = server.Name
	r.Version = server.Version
	return r
}

func (g Grader) launch(ctx context.Context, s *subject, server discovery.Server) (probe.Listing, error) {
	argv := server.Definition.Argv()
	switch {
	case len(argv) == 0:
		return probe.Listing{}, errors.New("its config gives no command")
	case server.Identity.Qualifier(identity.QualifierLoader) != "":
		return probe.Listing{}, errors.New("its config sets a variable that loads other code, such as NODE_OPTIONS; " +
			"a launch passes none on, so it would grade a different program")
	}
	l, err := g.newLaunch(s, server)
	if err != nil {
		return probe.Listing{}, err
	}
	if g.NoSandbox {
		s.unsandboxed = "--no-sandbox was given"
		return l.asUser(ctx, s)
	}
	opened, err := sandbox.Open(ctx, g.Machine)
	if ctx.Err() != nil {
		return probe.Listing{}, context.Cause(ctx)
	}
	if err != nil {
		s.unsandboxed = err.Error()
		return l.asUser(ctx, s)
	}
	listing, err := l.inSandbox(ctx, s, opened)
	if err != nil && ctx.Err() == nil {
		s.advice += "if you trust it, pass --no-sandbox to run it with your files and network"
	}
	return listing, err
}

// localLaunch is one start of a configured server.
type localLaunch struct {
	Grader
	server      discovery.Server
	credentials []config.Credential
	options     probe.Options
}

func (g Grader) newLaunch(s *subject, server discovery.Server) (localLaunch, error) {
	credentials, err := g.credentials(s)
	argv := server.Definition.Argv()
	for i := range secrets.InArguments(argv) {
		s.conceal(argv[i], launch.OptionValue(argv[i]))
	}
	l := localLaunch{Grader: g, server: server, credentials: credentials, options: g.probeOptions(s)}
	l.options.Private = g.privateText(server, credentials)
	return l, err
}

// workspace returns the folder that a client would start the server for, given the one that a grade makes up.
func (l localLaunch) workspace(madeUp string) string {
	if l.visit != nil {
		madeUp = l.visit.Folder
	}
	return cmp.Or(l.server.Project, madeUp)
}

// asUser lists the server outside any sandbox.
func (l localLaunch) asUser(ctx context.Context, s *subject) (probe.Listing, error) {
	home, err := scratch.New(l.Machine)
	if err != nil {
		return probe.Listing{}, fmt.Errorf("cannot prepare a scratch home: %w", err)
	}
	defer func() { _ = home.Remove() }()

	folder := l.workspace(home.Dir)
	known := l.variables(l.server, folder, l.credentials)
	withheld := setEnvironment(home, l.server, l.credentials, known)
	if l.visit != nil {
		var settings map[string]string
		settings, withheld = l.settings(known)
		for name, value := range settings {
			home.Set(name, value)
		}
	}
	dir := l.startDir(folder, known)
	if !textfile.IsFolder(dir) {
		return probe.Listing{}, errNoStartDir
	}
	command := probe.Command{Argv: expandAll(l.server.Definition.Argv(), known), Dir: dir, Home: home.Dir, Env: home.Environ()}
	listing, err := probe.Local(ctx, command, l.options)
	failedToStart := err != nil && listing.Protocol == ""
	if failedToStart && len(withheld) > 0 {
		s.advice = fmt.Sprintf("it was not given its config's %s; name what it needs with --credential", strings.Join(withheld, ", "))
	}
	return listing, err
}

var errNoStartDir = errors.New("the folder that it starts in does not exist")

// inSandbox lists the server in a box that holds its code, and notes what it did there.
func (l localLaunch) inSandbox(ctx context.Context, s *subject, opened *sandbox.Sandbox) (probe.Listing, error) {
	if slices.ContainsFunc(l.server.Packages, isDownloaded) {
		return probe.Listing{}, errors.New("its launcher downloads it, and the sandbox has no network")
	}
	folder := l.workspace(sandbox.ProjectDir)
	known := l.variables(l.server, folder, l.credentials)
	code := localcode.Code{Machine: l.Machine, Sandbox: opened, Project: l.server.Project, Dir: l.startDir(folder, known)}
	if code.Dir != sandbox.ProjectDir {
		if !textfile.IsFolder(code.Dir) {
			return probe.Listing{}, errNoStartDir
		}
		code.Spec.Folders = []string{code.Dir}
	}
	argv := expandAll(l.server.Definition.Argv(), known)
	serverArgs := expandAll(discovery.Reveal(l.server.Definition.ServerArgs), known)
	if err := code.AddLine(ctx, argv, serverArgs); err != nil {
		return probe.Listing{}, fmt.Errorf("cannot start it: %w", err)
	}
	for _, step := range l.server.Definition.Steps {
		if len(step) > 0 {
			// A wrapper says for itself what it cannot find.
			_ = code.AddLine(ctx, expandAll(discovery.Reveal(step), known), serverArgs)
		}
	}
	argv[0] = code.Spec.Programs[0]
	env, dummies := l.boxEnvironment(known)
	command := sandbox.Command{Phase: registry.AtStart, Argv: argv, Dir: code.Dir, Env: append(env, code.Env...)}
	if l.Timeout > probe.DefaultTimeout {
		command.Timeout = 4 * l.Timeout
	}
	if l.visit != nil {
		code.Spec = l.visit.Box(code.Spec)
	}
	box, err := opened.New(ctx, code.Spec)
	if err != nil {
		return probe.Listing{}, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	defer box.Close()
	listing, err := probe.InBox(ctx, box, command, l.options)
	s.sandboxed, s.acts = true, box.Acts()
	s.partial = slices.ContainsFunc(dummies, secrets.SecretName)
	if err != nil && len(dummies) > 0 {
		s.advice = fmt.Sprintf("it was not given its config's %s; name what it needs with --credential, or ", strings.Join(dummies, ", "))
	}
	return listing, err
}

// isDownloaded leaves out a runtime such as tsx, which the project is likely to have installed.
func isDownloaded(p launch.Package) bool {
	return p.Role != launch.Installed && p.Role != launch.Runtime
}

// boxEnvironment returns the server's credentials and dummies for its config's other variables, and the names of those.
func (l localLaunch) boxEnvironment(known map[string]string) (env, dummies []string) {
	// Without these, a package manager would keep trying the network until the time ran out.
	env = []string{"npm_config_offline=true", "npm_config_update_notifier=false", "UV_OFFLINE=1"}
	if l.visit != nil {
		settings, withheld := l.settings(known)
		return append(env, pairsOf(settings)...), withheld
	}
	for _, pair := range l.server.Definition.Env {
		if known[pair.Name] != "" || scratch.RegistryVariable(pair.Name) {
			continue
		}
		dummies = append(dummies, pair.Name)
		if value, set := (trial.Dummies{Server: l.server.Name}).Variable(pair.Name); set {
			env = append(env, pair.Name+"="+value)
		}
	}
	for _, c := range l.credentials {
		env = append(env, c.Env+"="+known[c.Env])
	}
	return env, dummies
}

// startDir returns the folder that the server starts in, given its workspace.
func (l localLaunch) startDir(workspace string, known map[string]string) string {
	dir := expand(l.server.Definition.Cwd.Reveal(), known)
	if filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return filepath.Join(workspace, dir)
}

// setEnvironment passes on a server's credentials and package registries, and returns the names of its config's other variables.
func setEnvironment(home scratch.Home, server discovery.Server, credentials []config.Credential, known map[string]string) []string {
	var withheld []string
	for _, pair := range server.Definition.Env {
		if scratch.RegistryVariable(pair.Name) {
			home.SetRegistry(pair.Name, expand(pair.Value.Reveal(), known))
		} else if known[pair.Name] == "" {
			withheld = append(withheld, pair.Name)
		}
	}
	for _, c := range credentials {
		home.Set(c.Env, known[c.Env])
	}
	return withheld
}

// privateText returns what must not be quoted from a server's log: its credentials, and the arguments that a scan hides.
func (g Grader) privateText(server discovery.Server, credentials []config.Credential) []string {
	var private []string
	for _, c := range credentials {
		private = append(private, g.secret(c))
	}
	for _, arg := range server.Definition.Argv() {
		if !slices.Contains(server.CommandLine, arg) {
			private = append(private, arg, launch.OptionValue(arg))
		}
	}
	return private
}
