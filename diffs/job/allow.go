package job

import (
	"time"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/delivery"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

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
