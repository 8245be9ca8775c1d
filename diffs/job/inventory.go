package job

import (
	"context"
	"path"
	"path/filepath"

	"github.com/doorman/doorman/diffs/git"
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

// inventoryIn is Inventory for a project's registry, as the tip of a clone has the project.
func inventoryIn(session standing.Session, clone *git.Clone) ([]discovery.Server, []discovery.Problem, error) {
	inv, err := clone.Inventory(session.Machine, clone.Commit)
	if err != nil {
		return nil, nil, err
	}
	files, err := clone.Files(clone.Commit, path.Join(clone.ProjectDir(), fleet.Dir), fleet.IsInventory)
	machines := fleet.FromFiles(filepath.Join(clone.At.Project, fleet.Dir), files, session.Now())
	servers := append(standing.SeenFrom(session.Machine, clone.At, inv.Servers), machines.Servers()...)
	return servers, append(inv.Problems(), machines.Problems...), err
}
