package git

import (
	"context"
	"errors"
	"slices"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// attempts is how often a job starts again because somebody else pushed.
const attempts = 4

// Job brings a remote's two proposals up to date.
type Job struct {
	Clone *Clone
	Forge Forge
	// Servers returns the servers in use, as the clone's base has them.
	Servers func(*Clone) ([]discovery.Server, error)
	// Ask polls the sources. It is called once.
	Ask func(base *registry.Draft, servers []discovery.Server, pending []poller.Grade) (diffs.Input, error)
	By  registry.Stamp
}

// Forge is where people review proposals.
type Forge interface {
	// Recall adds what reviewers have done to a snapshot's branches.
	Recall(ctx context.Context, s *Snapshot)
	// Deliver publishes one half, after taking out of it the changes that reviewers
	// have turned down. The proposal is what became of the branch, even with an error.
	Deliver(ctx context.Context, s *Snapshot, h *Half, by registry.Stamp) (Proposal, error)
}

// Half is what one branch should propose.
type Half struct {
	Branch
	Changes diffs.Changes
	// Plan is all that the changes are part of.
	Plan diffs.Plan
	// Partial is set when evidence is missing, so that the changes add no approval.
	Partial bool
	// Condemned are the keys that the branch allows and that must not be merged.
	Condemned []string
}

// Stays reports whether the branch must be kept though there is nothing to propose:
// with evidence missing, only a condemned server is reason to withdraw.
func (h *Half) Stays() bool { return len(h.Changes) == 0 && h.Partial && len(h.Condemned) == 0 }

// Report is what a job did.
type Report struct {
	Plan      diffs.Plan
	Proposals []Proposal
	// Stranded are the condemned keys on an approval branch that a person has taken over.
	Stranded []string
	// Failures are why a half was not delivered in full. The other half is not held up by them.
	Failures []error
}

// Run polls and delivers. With an error, nothing was changed.
func (j Job) Run(ctx context.Context) (Report, error) {
	s, servers, err := j.read(ctx)
	if err != nil {
		return Report{}, err
	}
	in, err := j.Ask(s.Base.Draft, servers, slices.Concat(s.Revoke.Pending, s.Approve.Pending))
	if err != nil {
		return Report{}, err
	}
	var report Report
	for attempt := range attempts {
		// Asking takes minutes, in which people merge, untick and push.
		if err = j.Clone.refresh(ctx); err == nil {
			s, in.Servers, err = j.read(ctx)
		}
		if err != nil && attempt == 0 {
			return Report{}, err
		} else if err != nil {
			report.Failures = append(report.Failures, err)
			break
		}
		j.deliver(ctx, s, in, &report)
		if !errors.Is(errors.Join(report.Failures...), ErrMoved) {
			break
		}
	}
	return report, nil
}

func (j Job) read(ctx context.Context) (*Snapshot, []discovery.Server, error) {
	s, err := j.Clone.snapshot(ctx)
	for attempt := 1; errors.Is(err, ErrMoved) && attempt < attempts; attempt++ {
		if err = j.Clone.refresh(ctx); err == nil {
			s, err = j.Clone.snapshot(ctx)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	j.Forge.Recall(ctx, s)
	servers, err := j.Servers(j.Clone)
	return s, servers, err
}

func (j Job) deliver(ctx context.Context, s *Snapshot, in diffs.Input, report *Report) {
	in.Registry, in.Pending = s.Base.Draft, slices.Concat(s.Revoke.Pending, s.Approve.Pending)
	// A hard fail may lie in what could not be read.
	if s.Revoke.Err != nil {
		in.Outage, in.OutageReason = true, "nothing is approved until the earlier revocations can be read"
	}
	plan := diffs.Propose(in)
	revoke := &Half{Branch: s.Revoke, Changes: plan.Revocations, Plan: plan, Partial: in.Outage}
	approve := &Half{Branch: s.Approve, Changes: plan.Approvals, Plan: plan, Partial: in.Outage}
	if s.Approve.proposal != nil {
		approve.Condemned = diffs.Condemned(in.Registry, s.Approve.proposal, plan.Revocations, in.Now)
	}
	halves := []*Half{revoke, approve}
	// A run that may approve nothing still takes a condemned server out.
	pruning := in.OnlyRevocations || s.Approve.Err != nil
	if pruning && len(approve.Condemned) == 0 {
		halves = halves[:1]
	} else if pruning {
		approve.Changes, approve.Partial = diffs.StillProposed(in), true
	}
	report.Failures, report.Stranded = slices.DeleteFunc([]error{s.Revoke.Err, s.Approve.Err}, func(err error) bool { return err == nil }), nil
	for _, h := range halves {
		p, err := j.Forge.Deliver(ctx, s, h, j.By)
		if err != nil {
			report.Failures = append(report.Failures, err)
		}
		if report.record(p); p.Outcome == Held {
			report.Stranded = append(report.Stranded, h.Condemned...)
		}
	}
	if report.Plan = plan; !pruning {
		report.Plan.Approvals = approve.Changes
	}
}

// record keeps what an earlier attempt did to a branch, unless this one did more.
func (r *Report) record(p Proposal) {
	switch i := slices.IndexFunc(r.Proposals, func(earlier Proposal) bool { return earlier.Branch == p.Branch }); {
	case p.Outcome == "":
	case i < 0:
		r.Proposals = append(r.Proposals, p)
	case p.Moves() || !r.Proposals[i].Moves():
		r.Proposals[i] = p
	}
}

// Branches is a forge of which only the branches are known.
type Branches struct{}

// Recall adds nothing.
func (Branches) Recall(context.Context, *Snapshot) {}

// Deliver pushes or deletes the branch.
func (Branches) Deliver(ctx context.Context, s *Snapshot, h *Half, by registry.Stamp) (Proposal, error) {
	if h.Stays() {
		return Proposal{}, nil
	}
	p, err := s.Build(h, by)
	if err == nil && p.Moves() {
		err = s.Push(ctx, h.Name, p.Commit)
	}
	if err != nil {
		return Proposal{}, err
	}
	return p, nil
}
