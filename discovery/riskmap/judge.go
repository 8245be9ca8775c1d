package riskmap

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

// A judge rules on servers as the gate would in each one's project, reading each set of registries once.
type judge struct {
	Options
	// projects gives, for a folder, the project above it that has a registry, or "".
	projects map[string]string
	forces   map[string]registry.Force
	tools    map[string]manifest.Manifest
	problems []Problem
}

func newJudge(opts Options) *judge {
	j := &judge{Options: opts, projects: map[string]string{}, forces: map[string]registry.Force{}, tools: map[string]manifest.Manifest{}}
	j.force(opts.Machine.Cwd) // a broken registry is reported even when no server needs it
	return j
}

// rule judges a server that applies everywhere by the current project's registries.
func (j *judge) rule(s discovery.Server) registry.Ruling {
	return j.force(cmp.Or(s.Project, j.Machine.Cwd)).Judge(s.Subject(), j.Now)
}

func (j *judge) force(dir string) registry.Force {
	if j.Force != nil {
		return *j.Force
	}
	project, seen := j.projects[dir]
	if !seen {
		there := j.Machine
		there.Cwd = dir
		if root := there.Project(); registry.OfProject(j.Machine, root).Exists() {
			project = root
		}
		j.projects[dir] = project
	}
	force, seen := j.forces[project]
	if !seen {
		var err error
		force, err = registry.InForce(j.Machine, project, project != "" && config.Trusted(j.Machine, project))
		j.note(err)
		j.forces[project] = force
	}
	return force
}

func (j *judge) note(err error) {
	if err == nil {
		return
	}
	for cause := range strings.SplitSeq(err.Error(), "\n") {
		if p := (Problem{Cause: cause}); !slices.Contains(j.problems, p) {
			j.problems = append(j.problems, p)
		}
	}
}

// Standing is a ruling as the risk rules take it, without the pinned tools.
func Standing(r registry.Ruling) risk.Standing {
	switch {
	case r.Status == registry.Denied && r.Entry.HardFail != "":
		return risk.Standing{Denied: true, HardFailed: true, Reason: string(r.Entry.HardFail)}
	case r.Status == registry.Denied:
		return risk.Standing{Denied: true, Reason: r.Entry.Reason()}
	}
	return risk.Standing{Reviewed: r.Status.Allowed() && !r.Entry.Identity.IsZero()}
}

func (j *judge) standing(r registry.Ruling) risk.Standing {
	standing := Standing(r)
	if !r.Status.Allowed() {
		return standing
	}
	tools, seen := j.tools[r.Entry.ToolsSHA256]
	if !seen {
		pinned, err := r.Layer.Pinned(r.Entry)
		j.note(err)
		if pinned != nil {
			tools = *pinned
		}
		j.tools[r.Entry.ToolsSHA256] = tools
	}
	standing.Tools = tools
	return standing
}

func trustNote(r registry.Ruling) string {
	switch r.Status {
	case registry.OtherIdentity:
		return "its name is allowed, but for another server"
	case registry.UntrustedName:
		return "a name-only allow does not count in an untrusted project"
	case registry.UnapprovedVersion:
		return "only other versions are allowed"
	case registry.Expired:
		return "its allow has expired"
	}
	if r.Status.Allowed() && r.Entry.Identity.IsZero() {
		return "name-only"
	}
	return ""
}
