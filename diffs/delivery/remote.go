package delivery

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/registry"
)

// Remote delivers to the branches of a repository elsewhere, on top of the branch that was cloned.
type Remote struct {
	Clone *git.Clone
	By    registry.Stamp
}

// Read starts again if somebody pushes while it fetches the branches.
func (r Remote) Read(ctx context.Context) (*Snapshot, error) {
	s, err := r.snapshot(ctx)
	for attempt := 1; errors.Is(err, git.ErrMoved) && attempt < attempts; attempt++ {
		if err := r.Clone.Refresh(ctx); err != nil {
			return nil, err
		}
		s, err = r.snapshot(ctx)
	}
	return s, err
}

// Reread reads everything afresh, the base included.
func (r Remote) Reread(ctx context.Context, _ *Snapshot) (*Snapshot, error) {
	if err := r.Clone.Refresh(ctx); err != nil {
		return nil, err
	}
	return r.Read(ctx)
}

func (r Remote) snapshot(ctx context.Context) (*Snapshot, error) {
	base, err := r.base()
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Base: base}
	s.Revoke, err = r.branch(ctx, RevokeBranch, base.Registry)
	if err != nil {
		return nil, err
	}
	s.Approve, err = r.branch(ctx, ApproveBranch, base.Registry)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (r Remote) base() (Base, error) {
	c := r.Clone
	if c.Branch == RevokeBranch || c.Branch == ApproveBranch {
		return Base{}, fmt.Errorf("%s holds proposals and cannot be their base; name another branch with --base", c.Branch)
	}
	committed, err := c.Registry(c.Commit)
	if errors.Is(err, registry.ErrMissing) {
		return Base{}, fmt.Errorf("%w in %s on branch %s of %s; commit and push it first (`doorman init` creates one)",
			registry.ErrMissing, c.Dir, c.Branch, c.Remote)
	}
	if err != nil {
		return Base{}, fmt.Errorf("branch %s of %s, %w", c.Branch, c.Remote, err)
	}
	// No registry of this machine binds the remote's, so that a laptop and CI propose the same thing.
	return Base{Commit: c.Commit, Draft: committed.Draft(nil)}, nil
}

func (r Remote) branch(ctx context.Context, name string, base *registry.Registry) (Branch, error) {
	tip, err := r.Clone.Fetch(ctx, plumbing.NewBranchReferenceName(name))
	if err != nil {
		return Branch{}, err
	}
	b := Branch{Name: name, Tip: tip}
	if b.TakenOver() {
		inBase, err := r.Clone.Descends(ctx, tip.Hash)
		if err != nil {
			return Branch{}, err
		}
		if inBase {
			b.Forget()
		}
	}
	b.registry, err = r.Clone.Registry(b.Tip)
	if err == nil {
		b.Pending = diffs.Pending(base, b.registry)
	} else if name == RevokeBranch && !errors.Is(err, registry.ErrMissing) {
		b.Err = fmt.Errorf("nothing is approved until the registry on %s is mended, since it may hold a hard fail: %w", name, err)
	}
	return b, nil
}

// Deliver pushes or deletes the branch.
func (r Remote) Deliver(ctx context.Context, s *Snapshot, h *Half) (Proposal, error) {
	if h.Stays() {
		return Proposal{}, nil
	}
	p, err := r.Build(s, h)
	if err != nil {
		return Proposal{}, err
	}
	if err := r.Push(ctx, p); err != nil {
		return Proposal{}, err
	}
	return p, nil
}

// Push moves the branch to where a proposal has it, if it is not there yet.
func (r Remote) Push(ctx context.Context, p Proposal) error {
	if !p.Moves() {
		return nil
	}
	return r.Clone.Push(ctx, p.Branch, p.Commit)
}

// Build stores the commit that a branch should hold, and checks it as `doorman check` would.
func (r Remote) Build(s *Snapshot, h *Half) (Proposal, error) {
	return buildChecked(r.Clone.Repository, s.Base, h, r.By)
}
