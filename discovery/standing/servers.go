package standing

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

// InUse returns the servers that are switched on in the user's own configs, in the
// projects that clients have opened, and in this project. A project's subfolders,
// where examples and fixtures lie, count only if they hold the session's folder.
func (s Session) InUse(ctx context.Context) (discovery.Inventory, error) {
	inv := discovery.User(s.Machine)
	project, err := s.projectInventory(ctx)
	if err != nil {
		return inv, err
	}
	known := map[string]bool{}
	for _, c := range inv.Configs {
		known[c.Path] = true
	}
	added := map[string]bool{}
	for _, c := range project.Configs {
		if _, applies := host.Within(c.Project, s.Machine.Cwd); applies && !known[c.Path] {
			inv.Configs = append(inv.Configs, c)
			added[c.Path] = true
		}
	}
	for _, server := range project.Servers {
		if added[server.Config] {
			inv.Servers = append(inv.Servers, server)
		}
	}
	inv.Servers = slices.DeleteFunc(inv.Servers, func(server discovery.Server) bool { return server.Disabled })
	return inv, nil
}

// projectInventory searches the session's project. The home folder, one above it or a deleted one is no project.
func (s Session) projectInventory(ctx context.Context) (discovery.Inventory, error) {
	project := s.Machine.Project()
	if _, holdsHome := host.Within(project, s.Machine.Home); holdsHome || !textfile.IsFolder(project) {
		return discovery.Inventory{}, nil
	}
	return discovery.Project(ctx, s.Machine, project)
}

// SeenFrom returns servers as the registry at a location sees them. A project's registry sees the same
// on every machine: it trusts the project's own configs, and knows them by their paths inside it.
// Config becomes the path to show to a reviewer.
func SeenFrom(m host.Machine, at registry.Location, servers []discovery.Server) []discovery.Server {
	seen := slices.Clone(servers)
	for i := range seen {
		server := &seen[i]
		shown, inProject := host.Within(at.Project, server.Config)
		if inProject {
			server.Untrusted = false
			server.UserNamed = false
		} else {
			shown = m.Tilde(server.Config)
		}
		server.Config = filepath.ToSlash(shown)
	}
	return seen
}

func filter(servers []discovery.Server, keep func(discovery.Server) bool) []discovery.Server {
	return slices.DeleteFunc(slices.Clone(servers), func(s discovery.Server) bool { return !keep(s) })
}
