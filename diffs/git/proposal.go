package git

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// The branches that hold proposals.
const (
	RevokeBranch  = "doorman/revoke"
	ApproveBranch = "doorman/approve"
)

// Base is what proposals are built on.
type Base struct {
	// Commit is nil in a repository with no commit yet.
	Commit *object.Commit
	*registry.Draft
	// Uncommitted are the registry's files, when Commit lacks them and proposals must bring them along.
	Uncommitted []registry.File
}

// Pending returns the grades that a branch's tip holds and the base does not. A nil tip holds none.
func (r *Repository) Pending(base *registry.Registry, tip *object.Commit) ([]poller.Grade, error) {
	proposal, err := r.Registry(tip)
	if errors.Is(err, registry.ErrMissing) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return diffs.Pending(base, proposal), nil
}

// Outcome is what becomes of a proposal's branch.
type Outcome string

// The outcomes.
const (
	// Absent: there is no branch and nothing to propose.
	Absent Outcome = "absent"
	// Unchanged: the branch already says this.
	Unchanged Outcome = "unchanged"
	// Written: the branch is one new commit on top of the base.
	Written Outcome = "written"
	// Withdrawn: there is nothing left to propose, so the branch goes.
	Withdrawn Outcome = "withdrawn"
	// Extended: a person has committed there, so new revocations go on top of their work.
	Extended Outcome = "extended"
	// Held: a person has committed there, so the branch is left alone.
	Held Outcome = "held"
)

// Proposal is a branch's next state.
type Proposal struct {
	Branch  string  `json:"branch"`
	Outcome Outcome `json:"outcome"`
	// Commit is where the branch should point; it is zero for Absent and Withdrawn.
	Commit plumbing.Hash `json:"-"`
}

// Moves reports whether the branch has to change.
func (p Proposal) Moves() bool {
	return p.Outcome == Written || p.Outcome == Withdrawn || p.Outcome == Extended
}

// Propose stores the commit that a branch should hold, and moves no reference.
// tip is where the branch is now, or nil.
func (r *Repository) Propose(branch string, base Base, tip *object.Commit, changes diffs.Changes, by registry.Stamp) (Proposal, error) {
	p := Proposal{Branch: branch}
	switch {
	case tip != nil && !Untouched(tip) && !merged(tip, base.Commit):
		return r.extend(p, tip, changes, by)
	case len(changes) == 0 && tip == nil:
		p.Outcome = Absent
	case len(changes) == 0:
		p.Outcome = Withdrawn
	case tip != nil && says(tip, base.Commit, changes):
		p.Outcome, p.Commit = Unchanged, tip.Hash
	default:
		files, err := applied(base.Clone(), changes, by)
		if err != nil {
			return p, err
		}
		p.Outcome = Written
		p.Commit, err = r.commit(base.Commit, slices.Concat(base.Uncommitted, files), changes, true, by)
		return p, err
	}
	return p, nil
}

// merged says no where a shallow clone cannot tell, which leaves the branch alone.
func merged(tip, base *object.Commit) bool {
	if base == nil {
		return false
	}
	ancestor, _ := tip.IsAncestor(base)
	return ancestor
}

// extend adds to a person's branch the revocations that it lacks.
func (r *Repository) extend(p Proposal, tip *object.Commit, changes diffs.Changes, by registry.Stamp) (Proposal, error) {
	p.Outcome, p.Commit = Held, tip.Hash
	if len(changes) == 0 || changes[0].Kind != diffs.Deny {
		return p, nil
	}
	theirs, err := r.Registry(tip)
	if err != nil {
		return p, fmt.Errorf("cannot add revocations to %s, which a person has changed: %w", p.Branch, err)
	}
	if changes = changes.Lacking(theirs); len(changes) == 0 {
		return p, nil
	}
	files, err := applied(theirs.Draft(nil), changes, by)
	if err != nil {
		return p, err
	}
	p.Outcome = Extended
	p.Commit, err = r.commit(tip, files, changes, false, by)
	return p, err
}

func applied(r *registry.Draft, changes diffs.Changes, by registry.Stamp) ([]registry.File, error) {
	if err := changes.Apply(r, by); err != nil {
		return nil, err
	}
	return r.Files(by)
}
