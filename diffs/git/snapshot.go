package git

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// Snapshot is a remote's base branch and its two proposals at one moment.
type Snapshot struct {
	*Clone
	Base            Base
	Revoke, Approve Branch
}

// Branch is a proposal as a remote has it.
type Branch struct {
	Name string
	// Tip is nil if there is no such branch, or if a person's work there has been merged.
	Tip *object.Commit
	// Pending is what the branch proposes, and what else its forge remembers.
	Pending []poller.Grade
	// Err is why Pending, or what reviewers have said about it, may be incomplete.
	Err error

	// proposal is the registry at Tip, if that can be read.
	proposal *registry.Registry
}

// Theirs reports whether a person has committed to the branch.
func (b Branch) Theirs() bool { return b.Tip != nil && !Untouched(b.Tip) }

// Merged forgets a branch whose work is in the base.
func (b *Branch) Merged() { *b = Branch{Name: b.Name} }

// Approvals returns the IDs of the approvals on the approval branch.
func (s *Snapshot) Approvals() []string {
	if s.Approve.proposal == nil {
		return nil
	}
	return diffs.ApprovalIDs(s.Base.Registry, s.Approve.proposal)
}

func (c *Clone) snapshot(ctx context.Context) (*Snapshot, error) {
	if c.Branch == RevokeBranch || c.Branch == ApproveBranch {
		return nil, fmt.Errorf("%s holds proposals and cannot be their base; name another branch with --base", c.Branch)
	}
	base, err := c.Registry(c.Commit)
	if errors.Is(err, registry.ErrMissing) {
		return nil, fmt.Errorf("%w in %s on branch %s of %s; commit and push it first (`doorman init` creates one)", registry.ErrMissing, c.Dir, c.Branch, c.Remote)
	}
	if err != nil {
		return nil, fmt.Errorf("branch %s of %s, %w", c.Branch, c.Remote, err)
	}
	// No registry of this machine binds the remote's, so that a laptop and CI propose the same thing.
	s := &Snapshot{Clone: c, Base: Base{Commit: c.Commit, Draft: base.Draft(nil)}, Revoke: Branch{Name: RevokeBranch}, Approve: Branch{Name: ApproveBranch}}
	for _, b := range []*Branch{&s.Revoke, &s.Approve} {
		if b.Tip, err = c.Fetch(ctx, plumbing.NewBranchReferenceName(b.Name)); err != nil {
			return nil, err
		}
		if b.Theirs() {
			if merged, err := c.inBase(ctx, b.Tip.Hash); err != nil {
				return nil, err
			} else if merged {
				b.Merged()
			}
		}
		if b.proposal, err = c.Registry(b.Tip); err == nil {
			b.Pending = diffs.Pending(base, b.proposal)
		} else if b == &s.Revoke && !errors.Is(err, registry.ErrMissing) {
			b.Err = fmt.Errorf("nothing is approved until the registry on %s is mended, since it may hold a hard fail: %w", b.Name, err)
		}
	}
	return s, nil
}

// inBase reports whether a commit is among the base's latest ancestors.
func (c *Clone) inBase(ctx context.Context, hash plumbing.Hash) (bool, error) {
	const generations = 100
	if hash == c.Commit.Hash || slices.Contains(c.Commit.ParentHashes, hash) {
		return true, nil
	}
	if c.deepened != c.Commit.Hash {
		err := c.fetch(ctx, generations, func(advertised *packp.AdvRefs) []plumbing.Hash {
			return []plumbing.Hash{advertised.References[plumbing.NewBranchReferenceName(c.Branch).String()]}
		})
		if err != nil {
			return false, err
		}
		c.deepened = c.Commit.Hash
	}
	seen := map[plumbing.Hash]bool{}
	for queue := []plumbing.Hash{c.Commit.Hash}; len(queue) > 0; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]] = true
			if commit, err := c.CommitObject(queue[0]); err == nil {
				queue = append(queue, commit.ParentHashes...)
			}
		}
	}
	return seen[hash], nil
}

// Build stores the commit that a branch should hold, and checks it as `doorman check` would.
func (s *Snapshot) Build(h *Half, by registry.Stamp) (Proposal, error) {
	p, err := s.Propose(h.Name, s.Base, h.Tip, h.Changes, by)
	if err != nil || !p.Moves() || p.Commit.IsZero() {
		return p, err
	}
	commit, err := s.CommitObject(p.Commit)
	if err != nil {
		return p, err
	}
	built, err := s.Registry(commit)
	if err != nil {
		return p, fmt.Errorf("%s was not pushed, because its registry cannot be read back: %w", h.Name, err)
	}
	parent := s.Base.Registry
	if p.Outcome == Extended {
		parent = h.proposal
	}
	type place struct{ path, key string }
	inherited := map[place]bool{}
	for _, defect := range parent.Defects(by.Now) {
		inherited[place{defect.Path, defect.Entry.Key}] = true
	}
	for _, defect := range built.Defects(by.Now) {
		if !inherited[place{defect.Path, defect.Entry.Key}] {
			return p, fmt.Errorf("%s was not pushed, because it would fail `doorman check` on %q: %w", h.Name, defect.Entry.Key, defect.Err)
		}
	}
	return p, nil
}
