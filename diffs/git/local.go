package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// LocalBase returns the current branch as a base. saved is the registry in the
// work tree, whose denials count even before they are committed.
func (r *Repository) LocalBase(saved *registry.Draft) (Base, error) {
	for _, branch := range []string{RevokeBranch, ApproveBranch} {
		if r.checkedOut(branch) {
			return Base{}, fmt.Errorf("%s is checked out, and a poll would move it; switch to the branch that it is a proposal for", branch)
		}
	}
	if blocker, _ := r.Tip(plumbing.NewBranchReferenceName("doorman")); blocker != nil {
		return Base{}, errors.New("git cannot hold a branch named doorman beside doorman/revoke; rename it")
	}
	head, err := r.Tip(plumbing.HEAD)
	if err != nil {
		return Base{}, err
	}
	base := Base{Commit: head}
	committed, err := r.Registry(head)
	if errors.Is(err, registry.ErrMissing) {
		base.Draft = saved
		base.Uncommitted, err = registry.Saved(r.At)
	} else if err == nil {
		base.Draft = committed.Draft(saved.Binding())
	}
	return base, err
}

// commonDir is the .git folder that the work trees of a repository on disk share.
func (r *Repository) commonDir() string {
	dir := r.Storer.(*filesystem.Storage).Filesystem().Root()
	if common, err := os.ReadFile(filepath.Join(dir, "commondir")); err == nil {
		if shared := strings.TrimSpace(string(common)); filepath.IsAbs(shared) {
			dir = shared
		} else {
			dir = filepath.Join(dir, shared)
		}
	}
	return dir
}

// checkedOut reports whether any work tree of the repository is on a branch.
func (r *Repository) checkedOut(branch string) bool {
	dir := r.commonDir()
	heads, _ := fs.Glob(os.DirFS(dir), "worktrees/*/HEAD")
	for _, head := range append(heads, "HEAD") {
		if text, _ := os.ReadFile(filepath.Join(dir, head)); strings.TrimSpace(string(text)) == "ref: refs/heads/"+branch {
			return true
		}
	}
	return false
}

// LocalPending returns what the given local branches propose beyond base.
func (r *Repository) LocalPending(base *registry.Registry, branches ...string) ([]poller.Grade, error) {
	names := make([]plumbing.ReferenceName, len(branches))
	for i, branch := range branches {
		names[i] = plumbing.NewBranchReferenceName(branch)
	}
	return r.pendingOn(base, names...)
}

// WaitingHardFails returns the hard fails that base lacks and a revocation branch holds, here or as fetched from the origin.
func (r *Repository) WaitingHardFails(base *registry.Registry) ([]poller.Grade, error) {
	pending, err := r.pendingOn(base, plumbing.NewBranchReferenceName(RevokeBranch), plumbing.NewRemoteReferenceName("origin", RevokeBranch))
	return diffs.HardFails(pending), err
}

func (r *Repository) pendingOn(base *registry.Registry, branches ...plumbing.ReferenceName) ([]poller.Grade, error) {
	var pending []poller.Grade
	for _, branch := range branches {
		tip, err := r.Tip(branch)
		if err != nil {
			return nil, err
		}
		grades, err := r.Pending(base, tip)
		if err != nil {
			return nil, fmt.Errorf("branch %s, %w; mend or delete that branch", branch.Short(), err)
		}
		pending = append(pending, grades...)
	}
	return pending, nil
}

// LocalCondemned returns the keys that the local approval branch allows and that must not be merged.
func (r *Repository) LocalCondemned(base *registry.Draft, revocations diffs.Changes, now time.Time) ([]string, error) {
	tip, err := r.Tip(plumbing.NewBranchReferenceName(ApproveBranch))
	if tip == nil {
		return nil, err
	}
	proposal, err := r.Registry(tip)
	if errors.Is(err, registry.ErrMissing) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return diffs.Condemned(base, proposal, revocations, now), nil
}

// CommitLocal points a local branch at a proposal of the changes, or deletes it when there are none.
func (r *Repository) CommitLocal(branch string, base Base, changes diffs.Changes, by registry.Stamp) (Proposal, error) {
	name := plumbing.NewBranchReferenceName(branch)
	tip, err := r.Tip(name)
	if err != nil {
		return Proposal{}, err
	}
	p, err := r.Propose(branch, base, tip, changes, by)
	switch {
	case err != nil || !p.Moves():
	case p.Commit.IsZero():
		err = r.Storer.RemoveReference(name)
	default:
		err = r.move(name, p.Commit)
	}
	if err != nil {
		return p, fmt.Errorf("cannot commit to %s: %w", branch, err)
	}
	return p, nil
}

// move points a branch at a commit in one step. go-git empties the branch's
// file before it writes there, so a kill or a full disk would break the repository.
func (r *Repository) move(branch plumbing.ReferenceName, commit plumbing.Hash) error {
	dir := r.commonDir()
	textfile.Sweep(dir)
	staged, err := textfile.StageIn(dir, filepath.Join(dir, branch.String()), []byte(commit.String()+"\n"), 0o644)
	if err != nil {
		return err
	}
	defer staged.Discard()
	return staged.Commit()
}
