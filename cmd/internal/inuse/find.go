package inuse

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/internal/text/escape"
)

// Definition is the server that a name or an identity stands for.
type Definition struct {
	discovery.Server
	// UserNamed is set when the user's own config defines it, and not only a project's.
	UserNamed bool
}

// ScanError is a search of the project that could not finish.
type ScanError struct{ error }

func (e ScanError) Unwrap() error { return e.error }

// UndefinedError is a name that no readable config defines.
type UndefinedError struct {
	name   string
	Unread []discovery.Problem
}

func (e UndefinedError) Error() string {
	return fmt.Sprintf("no config here defines %q; `doorman scan` lists the names and identities, and a URL starts with https://", e.name)
}

// Find looks in the current project and the user's configs. It never guesses between
// two servers of one name. An identity stands for each version of it that is in use.
func Find(ctx context.Context, m host.Machine, text string) ([]Definition, error) {
	project := m.Project()
	inv := discovery.User(m)
	if project != m.Home {
		own, err := discovery.Project(ctx, m, project)
		if err != nil {
			return nil, ScanError{err}
		}
		inv.Servers, inv.Configs = slices.Concat(own.Servers, inv.Servers), slices.Concat(own.Configs, inv.Configs)
	}
	id, _ := identity.Parse(text)
	// A project's registry, and so poll --list-local, spells a command relative to the project.
	resolved := id.AtHome(m.Home).ResolvedIn(m.Tilde(project))
	var version string
	if strings.HasPrefix(text, "pkg:") {
		_, version, _ = identity.ParsePurl(text)
	}
	matches := slices.DeleteFunc(slices.Clone(inv.Servers), func(s discovery.Server) bool {
		return s.Name != text && (id.IsZero() || s.Identity != id && s.Identity != resolved || version != "" && s.Version != version)
	})
	matches = preferring(matches, func(s discovery.Server) bool {
		_, inside := host.Within(project, s.Project)
		return s.Project == "" || inside && project != m.Home
	})
	matches = preferring(matches, func(s discovery.Server) bool { return !s.Disabled })
	if len(matches) == 0 {
		return nil, UndefinedError{secrets.Redact(text), inv.Problems()}
	}
	if slices.ContainsFunc(matches, func(s discovery.Server) bool {
		return s.Identity != matches[0].Identity || s.Name == text && s.Version != matches[0].Version
	}) {
		var list strings.Builder
		for _, s := range matches {
			fmt.Fprintf(&list, "\n  %s  in %s", escape.Line(strings.TrimSuffix(s.Identity.String()+"@"+s.Version, "@")), Place(m, s))
		}
		return nil, fmt.Errorf("%q stands for more than one server; give the identity of the one you mean:%s", text, &list)
	}
	// Of equal servers, the user's own definition is the one to run.
	own := func(s discovery.Server) bool {
		return !slices.ContainsFunc(inv.Configs, func(c discovery.Config) bool { return c.Path == s.Config && c.Project != "" })
	}
	byVersion := map[string][]discovery.Server{}
	for _, s := range matches {
		byVersion[s.Version] = append(byVersion[s.Version], s)
	}
	var found []Definition
	for _, version := range slices.Sorted(maps.Keys(byVersion)) {
		equal := byVersion[version]
		found = append(found, Definition{preferring(equal, own)[0], slices.ContainsFunc(equal, own)})
	}
	return found, nil
}

// preferring narrows servers to those that are wanted, if there are any.
func preferring(servers []discovery.Server, wanted func(discovery.Server) bool) []discovery.Server {
	if !slices.ContainsFunc(servers, wanted) {
		return servers
	}
	return slices.DeleteFunc(slices.Clone(servers), func(s discovery.Server) bool { return !wanted(s) })
}

// Place words where a server is defined.
func Place(m host.Machine, s discovery.Server) string {
	return escape.Line(fmt.Sprintf("%s:%d", m.Tilde(s.Config), s.Line))
}
