package standing

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
	"github.com/doorman/doorman/registry/manifest"
)

// Judge judges many servers for a report, and reads each set of registries once.
type Judge struct {
	session Session
	now     time.Time
	// only, if set, takes the place of the registries in force.
	only *registry.Set
	// projects gives for a folder the projects whose registries are in force there.
	projects map[string]projects
	// registries holds a set for each combination of those, so that the folders without any share one.
	registries map[string]registry.Set
	// tools holds the pinned tool lists by their digests.
	tools    map[string]manifest.Manifest
	problems []discovery.Problem
}

// Judge returns a judge that goes by the registries in force.
func (s Session) Judge() *Judge {
	j := s.newJudge()
	// A damaged registry is worth reporting even when there is no server to judge.
	j.Registries()
	return j
}

// JudgeBy returns a judge that goes by the given registries alone.
func (s Session) JudgeBy(registries registry.Set) *Judge {
	j := s.newJudge()
	j.only = &registries
	return j
}

func (s Session) newJudge() *Judge {
	return &Judge{
		session:    s,
		now:        s.Now(),
		projects:   map[string]projects{},
		registries: map[string]registry.Set{},
		tools:      map[string]manifest.Manifest{},
	}
}

// Of answers as the gate would in the server's own project. One that applies everywhere is judged Here.
func (j *Judge) Of(def discovery.Server) gate.Server {
	return j.in(cmp.Or(def.Project, j.session.Machine.Cwd), def)
}

// ApprovedVersions returns those of a package at which Of would find it allowed, the newest first.
func (j *Judge) ApprovedVersions(def discovery.Server) []string {
	return j.registriesIn(cmp.Or(def.Project, j.session.Machine.Cwd)).ApprovedVersions(def.Subject, j.now)
}

// Here answers as the gate would in the session's folder.
func (j *Judge) Here(def discovery.Server) gate.Server { return j.in(j.session.Machine.Cwd, def) }

func (j *Judge) in(dir string, def discovery.Server) gate.Server {
	server := j.session.In(dir).Defined(def)
	server.Standing = j.registriesIn(dir).Judge(server.Subject, j.now)
	return server
}

// Registries returns those that judge in the session's own folder.
func (j *Judge) Registries() registry.Set { return j.registriesIn(j.session.Machine.Cwd) }

func (j *Judge) registriesIn(dir string) registry.Set {
	if j.only != nil {
		return *j.only
	}
	in, seen := j.projects[dir]
	if !seen {
		in = j.session.In(dir).projects()
		j.projects[dir] = in
	}
	combination := in.own + "\x00" + strings.Join(in.outer, "\x00")
	registries, seen := j.registries[combination]
	if !seen {
		registries = j.session.load(in, registry.LoadLists)
		j.registries[combination] = registries
		j.note(registries.Err)
	}
	return registries
}

// PinnedTools returns the tool list that a server is held to. One that cannot be read is empty, and is among the Problems.
func (j *Judge) PinnedTools(s registry.Standing) manifest.Manifest {
	if !s.Status.Allowed() {
		return manifest.Manifest{}
	}
	tools, seen := j.tools[s.Entry.ToolsSHA256]
	if !seen {
		pinned, err := s.PinnedTools()
		j.note(err)
		if pinned != nil {
			tools = *pinned
		}
		j.tools[s.Entry.ToolsSHA256] = tools
	}
	return tools
}

// Problems returns what the judge has been unable to read so far.
func (j *Judge) Problems() []discovery.Problem { return j.problems }

func (j *Judge) note(err error) {
	if err == nil {
		return
	}
	for cause := range strings.SplitSeq(err.Error(), "\n") {
		problem := discovery.Problem{Cause: cause}
		if !slices.Contains(j.problems, problem) {
			j.problems = append(j.problems, problem)
		}
	}
}

// InRegistry says where a server stands in one registry alone, as a poll asks.
func InRegistry(r *registry.Registry, def discovery.Server, now time.Time) registry.Standing {
	return r.Alone().Judge(def.Subject, now)
}

// InRepository is InRegistry for a repository's own config and registry, as `check` asks.
// The answer must be the same on every machine, whether or not its user trusts the repository.
func InRepository(r *registry.Registry, def discovery.Server, now time.Time) registry.Standing {
	def.Untrusted = false
	return InRegistry(r, def, now)
}
