package job

import (
	"cmp"
	"context"
	"path"
	"path/filepath"

	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/riskmap/fleet"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

// InUse is the servers that a registry is about.
type InUse struct {
	// Servers are those of the configs, then those that the fleet has or asks for.
	Servers []discovery.Server
	// Problems are the configs and inventories that could not be read.
	Problems []discovery.Problem
	Fleet    fleet.Merged
}

func inUse(m host.Machine, at registry.Location, configs discovery.Inventory, machines fleet.Merged) InUse {
	return InUse{
		Servers:  append(standing.SeenFrom(m, at, configs.Servers), machines.Servers()...),
		Problems: append(configs.Problems(), machines.Problems...),
		Fleet:    machines,
	}
}

// Inventory returns what is in use for a registry, as the files on this machine have it.
func Inventory(ctx context.Context, session standing.Session, at registry.Location) (InUse, error) {
	m := session.Machine
	if at.Project == "" {
		return inUse(m, at, discovery.User(m), fleet.Merged{}), nil
	}
	configs, err := discovery.Project(ctx, m, at.Project)
	if err != nil {
		return InUse{}, err
	}
	return inUse(m, at, configs, ProjectFleet(at.Project, session.Now())), nil
}

// inventoryIn is Inventory for a project's registry, as the tip of a clone has the project.
func inventoryIn(ctx context.Context, session standing.Session, clone *git.Clone) (InUse, error) {
	configs, err := clone.Inventory(session.Machine, clone.Commit)
	if err != nil {
		return InUse{}, err
	}
	files, err := clone.Files(clone.Commit, path.Join(clone.ProjectDir(), fleet.Dir), fleet.IsInventory)
	if err != nil {
		return InUse{}, err
	}
	var tips []git.Tip
	if clone.ProjectDir() == "." { // as in trackedTips
		tips, err = clone.FetchTips(ctx, fleet.BranchPrefix, fleet.MaxBranchFile)
	}
	if err := cmp.Or(err, clone.Err()); err != nil {
		return InUse{}, err
	}
	machines := fleet.FromFiles(filepath.Join(clone.At.Project, fleet.Dir), files, session.Now(), branchesOf(tips)...)
	return inUse(session.Machine, clone.At, configs, machines), nil
}
