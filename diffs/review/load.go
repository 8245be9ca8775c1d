package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

// Where is the project to review.
type Where struct {
	Machine host.Machine
	// Root is the project's folder.
	Root     string
	Registry registry.Location
	// Settings is a file to use in the place of the project's doorman.toml, or "".
	Settings string
	// Repository holds the project, or is nil.
	Repository *git.Repository
}

func (w Where) settingsFile() string {
	return w.Machine.Abs(cmp.Or(w.Settings, filepath.Join(w.Root, config.FileName)))
}

// Load reads a project as it is saved. Its own settings apply, trusted or not, and the user's never do.
func Load(ctx context.Context, w Where) (in Input, err error) {
	in.Where = w
	if in.Head.Registry, err = registry.LoadOrEmpty(w.Registry); err != nil {
		return in, err
	}
	in.Head.Settings, err = config.Load(w.settingsFile())
	if errors.Is(err, fs.ErrNotExist) && w.Settings == "" {
		in.Head.Settings, err = config.Default(), nil
	}
	if err != nil {
		return in, err
	}
	if err := risk.CheckWaivers(in.Head.Settings.Waivers); err != nil {
		return in, fmt.Errorf("%s: %w", w.settingsFile(), err)
	}
	in.Rules = in.Head.Settings
	in.Head.Inventory, err = discovery.Project(ctx, w.Machine, w.Root)
	if w.Repository != nil {
		dropIgnored(&in.Head.Inventory, w.Repository)
	}
	return in, err
}

// dropIgnored leaves out the configs that are one person's own, and that no commit will hold.
func dropIgnored(inv *discovery.Inventory, repo *git.Repository) {
	private := map[string]bool{}
	inv.Configs = slices.DeleteFunc(inv.Configs, func(c discovery.Config) bool {
		private[c.Path] = !c.Tracked && repo.Ignores(c.Path)
		return private[c.Path]
	})
	inv.Servers = slices.DeleteFunc(inv.Servers, func(s discovery.Server) bool { return private[s.Config] })
}

// CompareWith makes a revision the base. The change is what happened since HEAD
// left it, and is judged by the settings and the denials that it has now.
func (in *Input) CompareWith(revision string) error {
	tip, fork, err := in.Repository.Fork(revision)
	if err != nil {
		return err
	}
	base, err := in.stateAt(fork)
	latest := base
	if err == nil && tip.Hash != fork.Hash {
		if latest, err = in.stateAt(tip); err == nil {
			in.latest = latest.Registry
		}
	}
	if err != nil {
		return fmt.Errorf("the base %s cannot be compared with: %w", revision, err)
	}
	in.Base, in.Rules = &base, latest.Settings
	return nil
}

// stateAt reads the project at a commit. A file outside the repository is the same at every commit.
func (in *Input) stateAt(commit *object.Commit) (state State, err error) {
	state, repo := in.Head, *in.Repository
	if dir, inside := repo.Path(in.Registry.Dir); inside {
		repo.At, repo.Dir = in.Registry, dir
		if state.Registry, err = repo.Registry(commit); errors.Is(err, registry.ErrMissing) {
			state.Registry = registry.Empty(repo.At)
		} else if err != nil {
			return state, err
		}
	}
	if file, inside := repo.Path(in.settingsFile()); inside {
		saved, err := repo.ReadFile(commit, file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return state, err
		}
		if saved, err = textfile.Decode(saved); err != nil {
			return state, err
		}
		if state.Settings, err = config.Default().With(file, saved); err != nil {
			return state, err
		}
	}
	state.Inventory, err = in.Repository.Inventory(in.Machine, commit)
	return state, err
}
