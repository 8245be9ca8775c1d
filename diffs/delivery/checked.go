package delivery

import (
	"fmt"
	"time"

	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/registry"
)

// buildChecked is build, and then reads the commit back and checks it as `doorman check` would.
func buildChecked(repo *git.Repository, base Base, h *Half, by registry.Stamp) (Proposal, error) {
	p, err := build(repo, base, h, by)
	if err != nil || !p.Moves() || p.Commit.IsZero() {
		return p, err
	}
	commit, err := repo.CommitObject(p.Commit)
	if err != nil {
		return p, err
	}
	built, err := repo.Registry(commit)
	if err != nil {
		return p, fmt.Errorf("%s was left as it is, because its new registry cannot be read back: %w", h.Name, err)
	}
	parent := base.Registry
	if p.Outcome == Extended {
		parent, err = repo.Registry(h.Tip)
		if err != nil {
			return p, err
		}
	}
	if defect, found := newDefect(parent, built, by.Now); found {
		return p, fmt.Errorf("%s was left as it is, because it would fail `doorman check` on %q: %w", h.Name, defect.Entry.Key, defect.Err)
	}
	return p, nil
}

// newDefect returns the first defect of built that it has not inherited from parent.
func newDefect(parent, built *registry.Registry, now time.Time) (registry.Defect, bool) {
	type place struct{ path, key string }
	inherited := map[place]bool{}
	for _, defect := range parent.Defects(now) {
		inherited[place{path: defect.Path, key: defect.Entry.Key}] = true
	}
	for _, defect := range built.Defects(now) {
		if !inherited[place{path: defect.Path, key: defect.Entry.Key}] {
			return defect, true
		}
	}
	return registry.Defect{}, false
}
