package job

import (
	"context"
	"time"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/delivery"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// Edit is a change that a person makes to one registry.
type Edit struct {
	Session standing.Session
	// Saved is the registry as it was read from disk.
	Saved *registry.Registry
	// Command is what the ledger records, such as "allow".
	Command string
	DryRun  bool
}

// Apply runs change on the registry and saves the result, unless this is a dry run.
func (e Edit) Apply(binding *registry.Binding, change func(*registry.Draft, registry.Stamp) error) error {
	if err := registry.Writable(e.Session.Machine, e.Saved.Location); err != nil {
		return err
	}
	by := registry.Stamp{Now: e.Session.Now(), Command: "doorman " + e.Command}
	if e.DryRun {
		return change(e.Saved.Draft(binding), by)
	}
	return registry.UpdateLoaded(e.Saved, binding, by, func(r *registry.Draft) error { return change(r, by) })
}

// Decided is what a decision did about one server.
type Decided struct {
	Identity identity.Identity
	diffs.Decided
}

// Allow allows servers on a person's word, heeding every denial that this machine knows of.
type Allow struct {
	Edit
	Why     string
	Expires time.Time
	// Tools are to pass the gate without a prompt.
	Tools []string
	// Refused hears of a server that cannot be allowed. If it returns an error, none is.
	Refused func(standing.Named, error) error
}

// Run returns the servers that are now allowed.
func (a Allow) Run(servers []standing.Named) ([]Decided, error) {
	binding, err := a.binding()
	if err != nil {
		return nil, err
	}
	var results []Decided
	err = a.Apply(binding, func(r *registry.Draft, by registry.Stamp) error {
		for _, server := range servers {
			decided, err := diffs.Decision{Named: server, Why: a.Why, Expires: a.Expires, Tools: a.Tools}.Allow(r, by)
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

// binding is the other registries in force, and the hard fails that wait to be merged into any of them or this one.
func (a Allow) binding() (*registry.Binding, error) {
	others, err := a.Session.Others(a.Saved.Location)
	if err != nil {
		return nil, err
	}
	binding := &registry.Binding{Registries: others}
	for _, r := range append([]*registry.Registry{a.Saved}, others...) {
		hardFails, err := delivery.WaitingHardFails(r)
		if err != nil {
			return nil, err
		}
		binding.Waiting = append(binding.Waiting, registry.NewWaiting(hardFails, identity.Identity.Slug))
	}
	return binding, nil
}

// Deny denies a server on a person's word.
type Deny struct {
	Edit
	Why     string
	Expires time.Time
}

// Run denies every server that a person's words may mean.
func (d Deny) Run(ctx context.Context, words string) ([]Decided, error) {
	nearby, err := Nearby(ctx, d.Session, d.Saved)
	if err != nil {
		return nil, err
	}
	var results []Decided
	err = d.Apply(nil, func(r *registry.Draft, by registry.Stamp) error {
		servers, err := nearby.ToDeny(words, r.Registry)
		if err != nil {
			return err
		}
		for _, server := range servers {
			decided, err := diffs.Decision{Named: server, Why: d.Why, Expires: d.Expires}.Deny(r, by)
			if err != nil {
				return err
			}
			results = append(results, Decided{Identity: server.Identity, Decided: decided})
		}
		return nil
	})
	return results, err
}

// Nearby returns the servers that a person may mean in a registry.
func Nearby(ctx context.Context, session standing.Session, r *registry.Registry) (standing.Nearby, error) {
	if r.Project == "" {
		return session.Nearby(ctx, r, nil)
	}
	own, _, err := Inventory(ctx, session, r.Location)
	if err != nil {
		return standing.Nearby{}, err
	}
	return session.Nearby(ctx, r, own)
}
