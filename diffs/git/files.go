package git

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// ProjectDir is the path in the repository of the project that holds the registry.
func (r *Repository) ProjectDir() string {
	up, err := filepath.Rel(r.At.Dir, r.At.Project)
	dir := path.Join(r.Dir, filepath.ToSlash(up))
	if err == nil && filepath.IsLocal(dir) {
		return dir
	}
	return "."
}

// Inventory returns the MCP configs of the registry's project as a commit has them.
func (r *Repository) Inventory(m host.Machine, commit *object.Commit) (discovery.Inventory, error) {
	files, err := r.Files(commit, r.ProjectDir(), discovery.IsConfig)
	if err != nil {
		return discovery.Inventory{}, err
	}
	return discovery.FromFiles(m, r.At.Project, files), nil
}

// Files returns the wanted files below a folder of a commit, by their paths in
// that folder. A link counts as the file that it leads to, if that is in the commit.
func (r *Repository) Files(commit *object.Commit, dir string, wanted func(rel string) bool) (map[string][]byte, error) {
	files := map[string][]byte{}
	var walk func(hash plumbing.Hash, at string) error
	walk = func(hash plumbing.Hash, at string) error {
		entries, err := r.tree(hash)
		if err != nil {
			return fmt.Errorf("cannot list %s: %w", path.Join(dir, at), err)
		}
		for name, entry := range entries {
			rel := path.Join(at, name)
			switch {
			case entry.Mode == filemode.Dir && strings.Count(rel, "/") < textfile.MaxDepth:
				err = walk(entry.Hash, rel)
			case entry.Mode.IsFile() && wanted(rel):
				if target, ok := r.follow(commit, path.Join(dir, rel), entry); ok {
					files[rel], err = r.ReadFile(commit, target)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	top, err := r.entry(commit, dir)
	if err == nil && top.Mode == filemode.Dir {
		err = walk(top.Hash, "")
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("in commit %.7s: %w", commit.Hash, err)
	}
	return files, nil
}

// entry finds a path in a commit.
func (r *Repository) entry(commit *object.Commit, name string) (object.TreeEntry, error) {
	entry := object.TreeEntry{Mode: filemode.Dir, Hash: commit.TreeHash}
	if name == "." {
		return entry, nil
	}
	for part := range strings.SplitSeq(name, "/") {
		if entry.Mode != filemode.Dir {
			return entry, textfile.ErrNotRegular
		}
		tree, err := r.tree(entry.Hash)
		if err != nil {
			return entry, err
		}
		var ok bool
		entry, ok = tree[part]
		if !ok {
			return entry, fs.ErrNotExist
		}
	}
	return entry, nil
}

// follow returns the path of the regular file that an entry is or leads to.
func (r *Repository) follow(commit *object.Commit, name string, entry object.TreeEntry) (string, bool) {
	const hops = 8
	for range hops {
		if entry.Mode != filemode.Symlink {
			return name, entry.Mode.IsFile()
		}
		target, err := r.content(entry.Hash)
		if err != nil || path.IsAbs(string(target)) {
			break
		}
		name = path.Join(path.Dir(name), string(target))
		entry, err = r.entry(commit, name)
		if err != nil {
			break
		}
	}
	return "", false
}
