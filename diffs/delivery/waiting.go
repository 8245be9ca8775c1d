package delivery

import (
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

// WaitingHardFails returns the hard fails that base lacks and a revocation branch of its
// repository holds, locally or as fetched from the origin. Outside a readable repository there are none.
func WaitingHardFails(base *registry.Registry) ([]registry.Entry, error) {
	proposals, err := revocationBranches(base.Location)
	var denials []registry.Entry
	for _, proposal := range proposals {
		denials = append(denials, diffs.UnmergedHardFails(base, proposal)...)
	}
	return denials, err
}

// WaitingGrades is WaitingHardFails as evidence for a plan, which then proposes them again.
func WaitingGrades(base *registry.Registry) ([]poller.Grade, error) {
	proposals, err := revocationBranches(base.Location)
	var grades []poller.Grade
	for _, proposal := range proposals {
		grades = append(grades, diffs.Pending(base, proposal)...)
	}
	return diffs.HardFails(grades), err
}

func revocationBranches(at registry.Location) ([]*registry.Registry, error) {
	repo, _ := git.Open(at)
	if repo == nil {
		return nil, nil
	}
	var proposals []*registry.Registry
	for _, branch := range []plumbing.ReferenceName{
		plumbing.NewBranchReferenceName(RevokeBranch),
		plumbing.NewRemoteReferenceName("origin", RevokeBranch),
	} {
		proposal, err := repo.RegistryOn(branch)
		if err != nil {
			return nil, err
		}
		if proposal != nil {
			proposals = append(proposals, proposal)
		}
	}
	return proposals, nil
}
