package git

import (
	"context"
	"fmt"
	"path"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Replace makes a branch one commit without a parent that holds the files, or deletes it if there are none.
// It downloads nothing. The commit is doorman's own and unsigned, and has only the day of its time, so that it names nobody.
func (r *Remote) Replace(ctx context.Context, branch string, files map[string][]byte, message string, when time.Time) error {
	c, err := r.emptyClone()
	if err != nil {
		return err
	}
	var commit plumbing.Hash
	if len(files) > 0 {
		tree, err := c.editTree(plumbing.ZeroHash, files)
		if err != nil {
			return err
		}
		by := nobody().at(when.UTC().Truncate(24 * time.Hour))
		commit, err = c.store((&object.Commit{Author: by, Committer: by, Message: message, TreeHash: tree}).Encode)
		if err != nil {
			return err
		}
	}
	name := plumbing.NewBranchReferenceName(branch)
	old, err := c.current(ctx, name)
	if err != nil || old == commit {
		return err
	}
	c.refs = map[plumbing.ReferenceName]plumbing.Hash{name: old}
	if err := c.Push(ctx, branch, commit); err != nil {
		return fmt.Errorf("%w\nThis takes the right to create, force-push and delete the branches %s/*", err, path.Dir(branch))
	}
	return nil
}
