package standing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
)

// Defined returns the server that a config defines, as the gate meets it in this session. It is not judged yet.
func (s Session) Defined(def discovery.Server) gate.Server {
	server := gate.Server{Subject: def.Subject, Origin: s.Origin(def)}
	// A scan knows of `doorman trust`, but not of --config.
	if def.Untrusted && s.ConfigFile != "" && def.Project == s.Machine.Project() {
		server.Untrusted = !s.Trusted()
	}
	// With a PATH of its own, the definition could find another program named doorman.
	setsPath := slices.ContainsFunc(def.Definition.Env, func(v discovery.Pair) bool { return strings.EqualFold(v.Name, "PATH") })
	server.Own = !setsPath && s.isOwnServer(def.Definition.Argv(), def.Identity)
	return server
}

// Origin words where a server is defined, as ~/app/.mcp.json:3.
func (s Session) Origin(def discovery.Server) string {
	if def.Line == 0 {
		return s.Machine.Tilde(def.Config)
	}
	return fmt.Sprintf("%s:%d", s.Machine.Tilde(def.Config), def.Line)
}

// Launched returns the server that a command line starts. It is not judged yet.
func (s Session) Launched(name string, command launch.Command) gate.Server {
	subject := launch.Resolve(s.Machine, command).Subject(name)
	return gate.Server{Subject: subject, Own: s.isOwnServer(command.Argv, subject.Identity)}
}

// JudgeCall sets the Standing of the few servers that one call may be for.
// It reads only what the registries say of those, since it runs on every call.
func (s Session) JudgeCall(servers ...*gate.Server) {
	var subjects []identity.Subject
	for _, server := range servers {
		subjects = append(subjects, server.Subject)
	}
	registries := s.load(s.projects(), func(at registry.Location) (*registry.Registry, error) {
		return registry.LoadListsFor(at, subjects)
	})
	for _, server := range servers {
		server.Standing = registries.Judge(server.Subject, s.Now())
	}
}

// JudgeWatched is JudgeCall for a server that is judged many times.
func (s Session) JudgeWatched(w *registry.Watch) registry.Standing {
	return s.load(s.projects(), w.Load).Judge(w.Subject, s.Now())
}
