package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/registry"
)

// commitLocally plans against the current branch and puts each half on a branch of its own.
func (p *poll) commitLocally(ctx context.Context, saved *registry.Draft) error {
	repo, err := git.Open(p.at)
	if err != nil {
		return fmt.Errorf("%w; use --write, and commit the files yourself", err)
	}
	base, err := repo.LocalBase(saved)
	if err != nil {
		return err
	}
	waiting, err := repo.WaitingHardFails(base.Registry)
	if err != nil {
		return err
	}
	pending, err := repo.LocalPending(base.Registry, git.RevokeBranch, git.ApproveBranch)
	if err != nil {
		return err
	}
	servers, err := p.servers(ctx)
	if err != nil {
		return err
	}
	in, err := p.ask(ctx, base.Draft, servers, append(waiting, pending...))
	if err != nil {
		return err
	}
	p.result.Plan = diffs.Propose(in)
	condemned, err := repo.LocalCondemned(base.Draft, p.result.Revocations, in.Now)
	if err != nil {
		return err
	}
	commit := func(branch string, changes diffs.Changes) error {
		proposal, err := repo.CommitLocal(branch, base, changes, p.stamp("--commit"))
		if p.delivered(proposal); proposal.Outcome == git.Held && branch == git.ApproveBranch {
			p.strand(condemned)
		}
		return err
	}
	switch err = commit(git.RevokeBranch, p.result.Revocations); {
	case err != nil:
	case !in.OnlyRevocations:
		err = commit(git.ApproveBranch, p.result.Approvals)
	case len(condemned) > 0:
		err = commit(git.ApproveBranch, diffs.StillProposed(in))
	}
	if err != nil {
		return unfinished(err)
	}
	if base.Uncommitted != nil && !p.result.Empty() {
		p.note("the registry is not committed yet, so each branch brings all of it; commit it and poll again to get plain diffs")
	}
	return nil
}

// delivered reports what became of a branch.
func (p *poll) delivered(proposal git.Proposal) {
	format, worthSaying := map[git.Outcome]string{
		git.Unchanged: "%s already proposes this.",
		git.Written:   "Committed to %s.",
		git.Withdrawn: "Deleted %s: it has nothing left to propose.",
		git.Extended:  "Added the new revocations to %s, on top of a person's commit.",
		git.Held:      "Left %s alone: a person has committed to it. Merge or delete it to get new proposals there.",
	}[proposal.Outcome]
	if worthSaying {
		p.result.Branches = append(p.result.Branches, proposal)
		p.result.closing = append(p.result.closing, fmt.Sprintf(format, proposal.Branch))
	}
}

// strand reports the keys that could not be taken off a person's approval branch.
func (p *poll) strand(keys []string) {
	if p.result.Stranded = keys; len(keys) > 0 {
		p.result.closing = append(p.result.closing,
			fmt.Sprintf("Do not merge %s: it allows what has since failed or been denied: %s.", git.ApproveBranch, strings.Join(keys, ", ")))
	}
}
