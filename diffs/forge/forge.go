// Package forge lists the services on which doorman can keep pull requests, and finds the one that a checkout uses.
//
// A forge's package holds only its API calls, as a [pullrequest.Forge], and the
// detection of its addresses, as a [Service]. It is named nowhere but in this file.
package forge

import (
	"context"
	"errors"

	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/diffs/github"
	"github.com/doorman/doorman/diffs/pullrequest"
	"github.com/doorman/doorman/internal/host"
)

// Service is one kind of forge.
type Service interface {
	// Hosts reports whether the origin is for this service to connect to.
	Hosts(m host.Machine, origin git.Origin) bool
	Connect(ctx context.Context, m host.Machine, origin git.Origin) (pullrequest.Forge, error)
	// Token returns the user's token for this service, or the zero value.
	Token(m host.Machine) git.Token
}

// services are asked in this order. GitHub takes any origin, so it stays last.
func services() []Service {
	return []Service{
		github.Service{},
	}
}

// Connect finds the repository on a forge that a checkout belongs to.
func Connect(ctx context.Context, m host.Machine, origin git.Origin) (pullrequest.Forge, error) {
	for _, service := range services() {
		if service.Hosts(m, origin) {
			return service.Connect(ctx, m, origin)
		}
	}
	return nil, errors.New("the origin remote is on no forge that doorman knows; use --commit --push")
}

// Remote returns the repository at an address, for plain fetches and pushes. On a forge's host, its token is tried first.
func Remote(m host.Machine, address string) (*git.Remote, error) {
	var tokens []git.Token
	for _, service := range services() {
		tokens = append(tokens, service.Token(m))
	}
	return git.NewRemote(m, address, tokens...)
}
