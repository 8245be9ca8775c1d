package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/diffs/review"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

var errUntrusted = errors.New("you have not trusted this project; run `doorman trust` there, or pass --config")

func (c Check) trustsSettings() bool {
	return c.SettingsFile != "" || config.Trusted(c.Machine, c.Root)
}

// trustedCommands returns the [[sources.command]] tables that a check may run.
// The rest of a repository's settings apply to its check whether or not it is trusted.
func (c Check) trustedCommands(ctx context.Context, in review.Input) []config.Command {
	commands := slices.Clone(in.Settings.Sources.Commands)
	if len(commands) == 0 {
		return nil
	}
	file := c.Machine.Abs(cmp.Or(c.SettingsFile, filepath.Join(c.Root, config.FileName)))
	if err := c.mayRunCommands(ctx, in.Repository, file); err != nil {
		c.Note("not running the [[sources.command]] of %s: %v", c.Machine.Tilde(file), err)
		return nil
	}
	// The base's were read from a commit, which has no folder.
	for i := range commands {
		commands[i].Program.Dir = filepath.Dir(file)
	}
	return commands
}

// mayRunCommands returns why the programs of a settings file must not run, or nil. Although the base names
// them, they would run in the work tree, where a change could have replaced a script or a module that it loads.
func (c Check) mayRunCommands(ctx context.Context, repo *git.Repository, file string) error {
	if !c.trustsSettings() {
		return errUntrusted
	}
	if c.Base == "" || !c.changeCanReach(repo, file) {
		return nil
	}
	changed, err := repo.ChangedSince(ctx, c.Base)
	if err != nil {
		return err
	}
	registryDir, _ := repo.Path(c.Registry.Dir)
	for _, name := range changed {
		if !isRegistryFile(registryDir, name) {
			return fmt.Errorf("the change touches %s, which a program could load; they run for a change to the registry alone", name)
		}
	}
	return nil
}

// changeCanReach reports whether a file lies in the repository, as it is spelt or behind its links.
func (c Check) changeCanReach(repo *git.Repository, file string) bool {
	_, inProject := host.Within(c.Root, file)
	_, inRepository := host.Within(repo.Root, file)
	_, folderInside := repo.Path(file)
	_, targetInside := repo.Path(textfile.Resolved(file))
	return inProject || inRepository || folderInside || targetInside
}

// isRegistryFile reports whether a path in a repository is one of the data files of the registry in dir.
func isRegistryFile(dir, name string) bool {
	if strings.HasPrefix(name, path.Join(dir, registry.ManifestsDir)+"/") {
		return path.Ext(name) == ".json"
	}
	lists := []string{registry.AllowFile, registry.DenyFile, registry.LedgerFile}
	return path.Dir(name) == dir && slices.Contains(lists, path.Base(name))
}
