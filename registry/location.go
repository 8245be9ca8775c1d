package registry

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
)

// DirVariable names a registry that replaces the default ones.
const DirVariable = "DOORMAN_REGISTRY_DIR"

// Location is where a registry lies, and whose it is.
type Location struct {
	Dir string
	// Project is the folder of the project that holds it; the user's and the team's have none.
	Project string
	// projectInIdentity is Project as a command identity spells it.
	projectInIdentity string
	// home is the folder that a command identity spells as ~.
	home string
}

// User is the user's own registry.
func User(m host.Machine) Location { return Location{Dir: m.State("registry"), home: m.Home} }

// OfProject is a project's registry, whether or not it exists.
func OfProject(m host.Machine, project string) Location { return At(m, ProjectDir(project)) }

// ProjectDir is the folder in which a project keeps its registry.
func ProjectDir(project string) string { return filepath.Join(project, "registry") }

// InProject reports whether a project has a registry.
func InProject(project string) bool { return host.HoldsRegistry(ProjectDir(project)) }

// At is the registry in a folder. Its project is the nearest folder with a
// doorman.toml or a repository, else the folder that it lies in.
func At(m host.Machine, dir string) Location {
	dir = m.Abs(dir)
	if dir == TeamDir(m) {
		return Team(m)
	}
	if dir == User(m).Dir || filepath.Dir(dir) == TeamDir(m) {
		return Location{Dir: dir, home: m.Home}
	}
	project := filepath.Dir(dir)
	for up := dir; up != m.Home && up != filepath.Dir(up); up = filepath.Dir(up) {
		if textfile.Exists(filepath.Join(up, "doorman.toml")) || textfile.Exists(filepath.Join(up, ".git")) {
			project = up
			break
		}
	}
	return Location{Dir: dir, Project: project, projectInIdentity: filepath.ToSlash(m.Tilde(project)), home: m.Home}
}

// Locate finds the one registry that a command works on. dir is the value of --registry.
func Locate(m host.Machine, dir string) Location {
	if dir == "" {
		dir = m.Getenv(DirVariable)
	}
	if dir != "" {
		return At(m, dir)
	}
	if own := OfProject(m, m.Project()); own.Exists() {
		return own
	}
	return User(m)
}

// Resolve returns an identity that was written for this registry as a scan spells it.
func (l Location) Resolve(id identity.Identity) identity.Identity {
	return id.AtHome(l.home).ResolvedIn(l.projectInIdentity)
}

// Exists reports whether the folder holds an allowlist. In a project, another tool's file of that name is none.
func (l Location) Exists() bool {
	if l.Project != "" {
		return host.HoldsRegistry(l.Dir)
	}
	return textfile.Exists(l.path(AllowFile))
}

// Writable refuses the team's copy, which the next pull would overwrite, and a folder that is another tool's or is gone.
func Writable(m host.Machine, at Location) error {
	switch {
	case at == Team(m):
		return errors.New("the team's registry changes only through its repository and `doorman pull`")
	case textfile.Exists(at.path(AllowFile)) && !at.Exists():
		return fmt.Errorf("%s is not a doorman allowlist, so it is left alone; move it, or name another folder with --registry or $%s",
			m.Tilde(at.path(AllowFile)), DirVariable)
	}
	return m.CheckNotDeleted(at.Project)
}

func (l Location) path(name string) string { return filepath.Join(l.Dir, filepath.FromSlash(name)) }
