package standing

import (
	"slices"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

// projects is the registries that a session's folder brings into force.
type projects struct {
	// own is the folder of the session's project if that has a registry, else "".
	own string
	// outer are those of the projects around it and of a worktree's main checkout. Only their denials count.
	outer []string
}

// projects looks past the session's own project, since clients load the servers of the folders above it too.
func (s Session) projects() projects {
	m := s.Machine
	var found projects
	own := m.Project()
	if registry.InProject(own) {
		found.own = own
	}
	around := slices.Collect(m.Upwards(own))
	// A worktree has the main checkout's trust, and an old branch in it must not undo the denials made since.
	for top := range m.Upwards(own) {
		if main, linked := host.Counterpart(top, own); linked {
			around = slices.AppendSeq(around, m.Upwards(main))
		}
	}
	// The folder may have been reached through a link into some project.
	if target := textfile.Resolved(m.Cwd); target != m.Cwd {
		around = slices.AppendSeq(around, m.Upwards(target))
	}
	for _, dir := range around {
		isKnown := func(known string) bool { return known == dir || host.SameFolder(known, dir) }
		if dir != own && registry.InProject(dir) && !slices.ContainsFunc(found.folders(), isKnown) {
			found.outer = append(found.outer, dir)
		}
	}
	return found
}

// folders returns the projects' folders, nearest first.
func (p projects) folders() []string {
	if p.own == "" {
		return p.outer
	}
	return append([]string{p.own}, p.outer...)
}

// ProjectRegistries returns the folders of the projects' registries that are in force.
func (s Session) ProjectRegistries() []string {
	var dirs []string
	for _, project := range s.projects().folders() {
		dirs = append(dirs, registry.ProjectDir(project))
	}
	return dirs
}
