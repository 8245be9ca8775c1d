package job

import (
	"context"
	"slices"
	"time"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/delivery"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller/hardfail"
	"github.com/doorman/doorman/registry"
)

// Allow allows servers on a person's word, heeding every denial that this machine knows of.
type Allow struct {
	Edit
	Why       string
	Expires   time.Time
	Approvals registry.Approvals
	// Refused hears of a server that cannot be allowed. If it returns an error, none is.
	Refused func(standing.Named, error) error
}

// Run returns the servers that are now allowed.
func (a Allow) Run(ctx context.Context, servers []standing.Named) ([]Decided, error) {
	binding, err := a.binding()
	if err != nil {
		return nil, err
	}
	var results []Decided
	err = a.Apply(ctx, binding, func(r *registry.Draft, by registry.Stamp) error {
		for _, server := range servers {
			decided, err := diffs.Decision{Named: server, Why: a.Why, Expires: a.Expires, Approvals: a.Approvals}.Allow(r, by)
			if err == nil {
				results = append(results, Decided{Identity: server.Identity, Decided: decided})
			} else if err := a.Refused(server, err); err != nil {
				return err
			}
		}
		return nil
	})
	return results, err
}

// binding is the other registries in force, the hard fails that wait to be merged into any of
// them, this one or a trusted project's, and those that this machine remembers.
func (a Allow) binding() (*registry.Binding, error) {
	others, err := a.Session.Others(a.Saved.Location)
	if err != nil {
		return nil, err
	}
	inForce := append([]*registry.Registry{a.Saved}, others...)
	hardFails, err := waitingElsewhere(a.Session.Machine, inForce)
	if err != nil {
		return nil, err
	}
	var believed []*registry.Registry
	for _, r := range inForce {
		waiting, err := delivery.ReadRevocations(r.Location)
		if err != nil {
			return nil, err
		}
		hardFails = append(hardFails, waiting.HardFails(r)...)
		if r == a.Saved || a.Session.TrustsRegistry(r.Location) {
			believed = append(believed, r)
		}
	}
	seen, err := recall(a.Session, a.Saved.Project, believed)
	if err != nil {
		return nil, err
	}
	waiting := registry.NewWaiting(hardFails, identity.Identity.Slug)
	return &registry.Binding{Registries: others, Waiting: []*registry.Waiting{waiting}, Seen: seen}, nil
}

// Seen returns the hard fails that this machine remembers, and that no trusted one of the registries has lifted.
func Seen(session standing.Session, registries registry.Set) (*registry.Waiting, error) {
	var believed []*registry.Registry
	for _, layer := range registries.Layers {
		if !session.TrustsRegistry(layer.Location) {
			continue
		}
		// A layer may have been read without its ledger.
		r, err := registry.Load(layer.Location)
		if err != nil {
			return nil, err
		}
		believed = append(believed, r)
	}
	return recall(session, "", believed)
}

func recall(session standing.Session, project string, believed []*registry.Registry) (*registry.Waiting, error) {
	return hardfail.In(session.Machine).Recall(hardfail.Query{
		Projects: []string{project, session.Machine.Project()},
		Ledgers:  believed,
		Settings: session.SettingsFiles().Load,
		Now:      session.Now(),
	})
}

// waitingElsewhere returns the hard fails that wait in the trusted projects that are not in force here.
// Another machine may have seen them, so that this one's memory lacks them.
func waitingElsewhere(m host.Machine, inForce []*registry.Registry) ([]registry.Entry, error) {
	projects, err := config.TrustedProjects(m)
	if err != nil {
		return nil, err
	}
	var hardFails []registry.Entry
	for _, project := range projects {
		at := registry.OfProject(m, project)
		if !at.Exists() || slices.ContainsFunc(inForce, func(r *registry.Registry) bool { return r.Dir == at.Dir }) {
			continue
		}
		waiting, err := delivery.ReadRevocations(at)
		if err != nil {
			return nil, err
		}
		if len(waiting) == 0 {
			continue
		}
		base, err := registry.Load(at)
		if err != nil {
			return nil, err
		}
		hardFails = append(hardFails, waiting.HardFails(base)...)
	}
	return hardFails, nil
}
