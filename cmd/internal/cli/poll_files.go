package cli

import (
	"context"
	"slices"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/registry"
)

// inFiles plans against the saved files, and with --write applies the plan to them.
func (p *poll) inFiles(ctx context.Context, saved *registry.Draft) error {
	if p.write {
		if err := p.writable(p.at); err != nil {
			return err
		}
	}
	pending, err := proposedHardFails(saved.Registry)
	if err != nil {
		return err
	}
	servers, err := p.servers(ctx)
	if err != nil {
		return err
	}
	in, err := p.ask(ctx, saved, servers, pending)
	if err != nil {
		return err
	}
	if p.result.Plan = diffs.Propose(in); p.result.Empty() {
		if p.write {
			return registry.Tidy(p.at)
		}
		return nil
	}
	if !p.write {
		p.result.closing = []string{"Nothing was written. Add --write, --commit or --pr to act on this."}
		return nil
	}
	by := p.stamp("--write")
	err = registry.Update(p.at, saved.Binding()[1:], by, func(r *registry.Draft) error {
		// Somebody may have written while the sources were being asked.
		if !r.Same(saved.Registry) {
			in.Registry = r
			p.result.Plan = diffs.Propose(in)
		}
		return slices.Concat(p.result.Revocations, p.result.Approvals).Apply(r, by)
	})
	p.result.Written, p.result.closing = err == nil, []string{"Wrote " + p.machine.Tilde(p.at.Dir) + "."}
	return err
}
