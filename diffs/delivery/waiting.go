package delivery

import (
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// PendingOn returns what a local branch proposes beyond base.
func PendingOn(repo *git.Repository, branch string, base *registry.Registry) ([]poller.Grade, error) {
	proposed, err := repo.RegistryOn(plumbing.NewBranchReferenceName(branch))
	if proposed == nil {
		return nil, err
	}
	return diffs.Pending(base, proposed), nil
}

// Revocations is a registry as its repository's revocation branches have it, locally and as fetched from the origin.
type Revocations []*registry.Registry

// ReadRevocations finds none outside a repository. With an error, it still returns those that it could read.
func ReadRevocations(at registry.Location) (Revocations, error) {
	proposals, err := readRevocations(at)
	if err != nil {
		return proposals, fmt.Errorf("cannot tell which hard fails wait to be merged into %s: %w", at.Dir, err)
	}
	return proposals, nil
}

func readRevocations(at registry.Location) (Revocations, error) {
	branches := []plumbing.ReferenceName{
		plumbing.NewBranchReferenceName(RevokeBranch),
		plumbing.NewRemoteReferenceName("origin", RevokeBranch),
	}
	repo, err := git.Open(at)
	if errors.Is(err, git.ErrNoRepository) {
		return nil, nil
	}
	if errors.Is(err, git.ErrFormat) {
		return nil, unlessAbsent(at, branches, err)
	}
	if err != nil {
		return nil, err
	}
	var proposals Revocations
	var unread error
	for _, branch := range branches {
		proposal, err := repo.RegistryOn(branch)
		if proposal != nil {
			proposals = append(proposals, proposal)
		}
		if err != nil && !inHead(repo, branch) {
			unread = errors.Join(unread, err)
		}
	}
	return proposals, unread
}

// unlessAbsent returns why a repository cannot be read, unless it has none of the branches anyway.
func unlessAbsent(at registry.Location, branches []plumbing.ReferenceName, cause error) error {
	found, err := git.HasAny(at.Dir, branches)
	if err != nil {
		return fmt.Errorf("%w, and %w", cause, err)
	}
	if found {
		return fmt.Errorf("%w; merge %s and delete it", cause, RevokeBranch)
	}
	return nil
}

// inHead reports whether a branch is known to be merged. A partial clone never fetches the files of such an old commit.
func inHead(repo *git.Repository, branch plumbing.ReferenceName) bool {
	tip, tipErr := repo.Tip(branch)
	head, headErr := repo.Tip(plumbing.HEAD)
	return tipErr == nil && headErr == nil && tip != nil && merged(tip, head)
}

// HardFails returns those that wait to be merged into base.
func (proposals Revocations) HardFails(base *registry.Registry) []registry.Entry {
	var denials []registry.Entry
	for _, proposal := range proposals {
		denials = append(denials, diffs.UnmergedHardFails(base, proposal)...)
	}
	return denials
}

// Grades is HardFails as evidence for a plan, which then proposes them again.
func (proposals Revocations) Grades(base *registry.Registry) []poller.Grade {
	var grades []poller.Grade
	for _, proposal := range proposals {
		grades = append(grades, diffs.Pending(base, proposal)...)
	}
	return diffs.HardFails(grades)
}
