package trial

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/poller/images"
	"github.com/doorman/doorman/poller/packages"
	"github.com/doorman/doorman/poller/sandbox"
	"github.com/doorman/doorman/registry"
)

const compileTimeout = 5 * time.Minute

// program is a version that has been downloaded, as a box runs it.
type program struct {
	box sandbox.Spec
	// install runs the install scripts, and compile runs them again with what it takes to build native modules.
	install, compile []sandbox.Command
	// start returns the command that starts the server with some arguments.
	start func(args []string) (sandbox.Command, error)
}

func (r *Runner) downloadPackage(ctx context.Context, release packages.Release, dir, executable string) (program, error) {
	tree, err := r.Packages.Tree(ctx, release)
	if err != nil {
		return program{}, err
	}
	app, err := r.Packages.Download(ctx, tree, dir, executable)
	if err != nil {
		return program{}, err
	}
	p := program{box: sandbox.Spec{App: dir, Programs: app.Programs, Bin: app.Bin}}
	for _, argv := range app.Install {
		script := sandbox.Command{Phase: registry.AtInstall, Argv: argv, Env: slices.Concat(app.Env, app.InstallEnv), Dir: sandbox.AppDir}
		p.install = append(p.install, script)
		script.Env = slices.Concat(app.Env, []string{"npm_config_nodedir=" + r.nodePrefix(ctx), "JOBS=2"})
		script.Timeout = compileTimeout
		p.compile = append(p.compile, script)
	}
	p.start = func(args []string) (sandbox.Command, error) {
		return sandbox.Command{Phase: registry.AtStart, Argv: slices.Concat(app.Argv, args), Env: app.Env}, nil
	}
	return p, nil
}

// nodePrefix returns the folder that holds Node's headers. The sandbox is open by now, and says for itself if Node is missing.
func (r *Runner) nodePrefix(ctx context.Context) string {
	node, _ := r.sandbox.Program(ctx, "node")
	return filepath.Dir(filepath.Dir(textfile.Resolved(node)))
}

func downloadImage(ctx context.Context, release images.Release, dir string) (program, error) {
	config, err := images.Download(ctx, release, dir)
	start := func(args []string) (sandbox.Command, error) {
		argv, err := config.Argv(args)
		return sandbox.Command{Phase: registry.AtStart, Argv: argv, Env: config.Env, Dir: config.WorkingDir}, err
	}
	return program{box: sandbox.Spec{Image: dir}, start: start}, err
}
