package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/registry"
)

// Tip returns the commit that a reference names, or nil if there is none.
func (r *Repository) Tip(name plumbing.ReferenceName) (*object.Commit, error) {
	ref, err := r.Reference(name, true)
	if errors.Is(err, plumbing.ErrReferenceNotFound) {
		return nil, r.damagedReference(name)
	}
	var commit *object.Commit
	if err == nil {
		commit, err = r.CommitObject(ref.Hash())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name.Short(), err)
	}
	return commit, nil
}

// damagedReference returns an error if a branch has a file after all: go-git takes one that it cannot read for none.
func (r *Repository) damagedReference(name plumbing.ReferenceName) error {
	disk, ok := r.Storer.(onDisk)
	if !ok || name == plumbing.HEAD {
		return nil
	}
	file := filepath.Join(disk.commonDir, name.String())
	if info, err := os.Stat(file); err == nil && !info.IsDir() {
		return fmt.Errorf("cannot read %s: %s does not name a commit", name.Short(), file)
	}
	return nil
}

// RegistryOn returns the registry at a branch's tip, or nil if there is no such branch or it holds none.
func (r *Repository) RegistryOn(branch plumbing.ReferenceName) (*registry.Registry, error) {
	tip, err := r.Tip(branch)
	if err != nil {
		return nil, err
	}
	found, err := r.Registry(tip)
	if errors.Is(err, registry.ErrMissing) {
		return nil, nil
	}
	if errors.Is(err, errNotFetched) {
		return nil, fmt.Errorf("branch %s, %w; `git diff --stat HEAD %[1]s` fetches it", branch.Short(), err)
	}
	if err != nil {
		return nil, fmt.Errorf("branch %s, %w; mend or delete that branch", branch.Short(), err)
	}
	return found, nil
}

// CheckedOut reports whether any work tree of a repository on disk is on a branch.
func (r *Repository) CheckedOut(branch string) bool {
	dir := r.commonDir()
	heads, _ := fs.Glob(os.DirFS(dir), "worktrees/*/HEAD")
	for _, head := range append(heads, "HEAD") {
		text, _ := textfile.Read(filepath.Join(dir, head))
		if strings.TrimSpace(string(text)) == "ref: refs/heads/"+branch {
			return true
		}
	}
	return false
}

// MoveBranch points a branch of a repository on disk at a commit, or deletes it if the commit is zero.
func (r *Repository) MoveBranch(branch string, commit plumbing.Hash) error {
	name := plumbing.NewBranchReferenceName(branch)
	if commit.IsZero() {
		return r.Storer.RemoveReference(name)
	}
	// go-git empties the branch's file before it writes there, so a kill or a full disk would break the repository.
	dir := r.commonDir()
	textfile.Sweep(dir)
	staged, err := textfile.StageIn(dir, filepath.Join(dir, name.String()), []byte(commit.String()+"\n"), 0o644)
	if err != nil {
		return err
	}
	defer staged.Discard()
	return staged.Commit()
}

// commonDir is the .git folder that the work trees of a repository on disk share.
func (r *Repository) commonDir() string {
	return r.Storer.(onDisk).commonDir
}
