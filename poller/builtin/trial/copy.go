package trial

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/poller/packages"
	"github.com/doorman/doorman/poller/sandbox"
	"github.com/doorman/doorman/poller/sandbox/localcode"
	"github.com/doorman/doorman/registry"
)

// Copy is a version on disk. No box changes it, so it can be started again and again.
type Copy struct {
	program
	boxes *sandbox.Sandbox
	// Remove deletes it.
	Remove func()
}

// Download fetches a trial's version, if there is a sandbox to run it in.
func (r *Runner) Download(ctx context.Context, t Trial) (Copy, error) {
	boxes, err := r.Sandbox(ctx)
	if err != nil {
		return Copy{}, err
	}
	dir, remove, err := packages.NewFolder(ctx, r.Machine)
	if err != nil {
		return Copy{}, fmt.Errorf("there is no folder to download it to: %w", err)
	}
	program, err := t.download(ctx, dir, t.Invocation.Program)
	if err != nil {
		remove()
		return Copy{}, err
	}
	return Copy{program: program, boxes: boxes, Remove: remove}, nil
}

// installIn runs the install scripts. Many fail without the network, and their servers start all the same.
func (c Copy) installIn(ctx context.Context, box *sandbox.Box) error {
	for _, script := range c.install {
		if _, err := box.Run(ctx, script); err != nil {
			return err
		}
	}
	return nil
}

// Serve installs the copy in a new box and starts it for the visit that the options hold, with real
// arguments and variables. Without arguments it tries the words that servers take for stdio.
func (c Copy) Serve(ctx context.Context, args, env []string, o probe.Options) (probe.Listing, []registry.Act, error) {
	spec := o.Visit.Box(c.box)
	if spec.Image == "" {
		spec.Folders = localcode.FoldersIn(args)
	}
	box, err := c.boxes.New(ctx, spec)
	if err != nil {
		return probe.Listing{}, nil, err
	}
	defer box.Close()
	if err := c.installIn(ctx, box); err != nil {
		return probe.Listing{}, box.Acts(), err
	}
	ways := [][]string{args}
	if len(args) == 0 {
		ways = append(ways, stdioWords()...)
	}
	var firstErr error
	for _, way := range ways {
		command, err := c.start(way)
		if err != nil {
			return probe.Listing{}, box.Acts(), err
		}
		command.Env = slices.Concat(command.Env, env)
		command.Dir = cmp.Or(command.Dir, o.Visit.Folder)
		listing, err := probe.InBox(ctx, box, command, o)
		if err == nil || listing.Protocol != "" {
			return listing, box.Acts(), err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return probe.Listing{}, box.Acts(), firstErr
}
