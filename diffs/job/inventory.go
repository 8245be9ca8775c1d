// Package job carries out what poll and lift decide.
package job

import (
	"context"
	"path/filepath"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/riskmap/fleet"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/registry"
)

// Inventory returns the servers that a registry is about, and the configs that could not be read.
func Inventory(ctx context.Context, session standing.Session, at registry.Location) ([]discovery.Server, []discovery.Problem, error) {
	m := session.Machine
	if at.Project == "" {
		inv := discovery.User(m)
		return standing.SeenFrom(m, at, inv.Servers), inv.Problems(), nil
	}
	inv, err := discovery.Project(ctx, m, at.Project)
	if err != nil {
		return nil, nil, err
	}
	machines := fleet.Read(filepath.Join(at.Project, fleet.Dir), session.Now())
	servers := append(standing.SeenFrom(m, at, inv.Servers), machines.Servers()...)
	return servers, append(inv.Problems(), machines.Problems...), nil
}
