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
