package git

import (
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// The branches that hold proposals.
const (
	RevokeBranch  = "doorman/revoke"
	ApproveBranch = "doorman/approve"
)

// LocalPending returns what a local branch proposes beyond base.
func (r *Repository) LocalPending(base *registry.Registry, branch string) ([]poller.Grade, error) {
	proposed, err := r.RegistryOn(plumbing.NewBranchReferenceName(branch))
	if proposed == nil {
		return nil, err
	}
	return diffs.Pending(base, proposed), nil
}

// WaitingHardFails returns the hard fails that base lacks and a revocation branch holds, here or as fetched from the origin.
func (r *Repository) WaitingHardFails(base *registry.Registry) ([]poller.Grade, error) {
	var pending []poller.Grade
	for _, branch := range []plumbing.ReferenceName{
		plumbing.NewBranchReferenceName(RevokeBranch),
		plumbing.NewRemoteReferenceName("origin", RevokeBranch),
	} {
		proposed, err := r.RegistryOn(branch)
		if err != nil {
			return nil, err
		}
		if proposed != nil {
			pending = append(pending, diffs.Pending(base, proposed)...)
		}
	}
	return diffs.HardFails(pending), nil
}
