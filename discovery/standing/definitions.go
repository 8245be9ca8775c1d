package standing

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/internal/text/escape"
)

// ScanError is a search of the project that could not finish.
type ScanError struct{ error }

func (e ScanError) Unwrap() error { return e.error }

// UndefinedError is words that no readable config gives a meaning to.
type UndefinedError struct {
	text   string
	Unread []discovery.Problem
}

func (e UndefinedError) Error() string {
	return fmt.Sprintf("no config here defines %q; `doorman scan` lists the names and identities, and a URL starts with https://", e.text)
}

// Definitions returns the definitions to run for a person's words, one for each version that is in use.
// It looks in the session's project and the user's configs, and never guesses between two servers of one name.
func (s Session) Definitions(ctx context.Context, text string) ([]discovery.Server, error) {
	w, err := s.readHere(text)
	if err != nil {
		return nil, err
	}
	project, err := s.projectInventory(ctx)
	if err != nil {
		return nil, ScanError{err}
	}
	user := discovery.User(s.Machine)

	matches := filter(slices.Concat(project.Servers, user.Servers), w.mean)
	matches = preferring(matches, s.ofThisProject)
	matches = preferring(matches, func(server discovery.Server) bool { return !server.Disabled })
	if len(matches) == 0 {
		return nil, UndefinedError{secrets.Redact(text), slices.Concat(project.Problems(), user.Problems())}
	}
	// An identity stands for all of its versions, but a name for only one.
	differs := func(server discovery.Server) bool {
		return server.Identity != matches[0].Identity || w.name != "" && server.Version != matches[0].Version
	}
	if slices.ContainsFunc(matches, differs) {
		return nil, s.ambiguous(text, matches)
	}
	return oneOfEachVersion(matches), nil
}

// ofThisProject reports whether a server applies everywhere, or somewhere in the session's project.
func (s Session) ofThisProject(server discovery.Server) bool {
	project := s.Machine.Project()
	_, inside := host.Within(project, server.Project)
	return server.Project == "" || inside && project != s.Machine.Home
}

func (s Session) ambiguous(text string, matches []discovery.Server) error {
	var list strings.Builder
	for _, server := range matches {
		which := server.Identity.String()
		if server.Version != "" {
			which += "@" + server.Version
		}
		fmt.Fprintf(&list, "\n  %s  in %s", escape.Line(which), escape.Line(s.Origin(server)))
	}
	return fmt.Errorf("%q stands for more than one server; give the identity of the one you mean:%s", text, &list)
}

// oneOfEachVersion takes the user's own definition where a project has an equal one.
func oneOfEachVersion(servers []discovery.Server) []discovery.Server {
	byVersion := map[string][]discovery.Server{}
	for _, server := range servers {
		byVersion[server.Version] = append(byVersion[server.Version], server)
	}
	var chosen []discovery.Server
	for _, version := range slices.Sorted(maps.Keys(byVersion)) {
		equal := preferring(byVersion[version], func(server discovery.Server) bool { return server.UserNamed })
		chosen = append(chosen, equal[0])
	}
	return chosen
}

// preferring narrows servers to those that are wanted, if there are any.
func preferring(servers []discovery.Server, wanted func(discovery.Server) bool) []discovery.Server {
	if !slices.ContainsFunc(servers, wanted) {
		return servers
	}
	return filter(servers, wanted)
}
