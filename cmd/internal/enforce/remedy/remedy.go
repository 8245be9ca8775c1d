// Package remedy turns the log's decisions into the commands by which a person acts on them.
package remedy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
)

// Command is the arguments of a doorman command.
type Command []string

func (c Command) String() string {
	return escape.Join(slices.Concat(Command{"doorman"}, c), escape.Shell)
}

// Why a decision has no command.
var (
	ErrTeamOnly = errors.New("only the team can allow a server or approve a tool here")
	errNoServer = errors.New("that decision is about no server")
	errDenied   = errors.New("the server is denied, so it cannot be allowed")
	errNoAllow  = errors.New("no allow would change that decision")
)

// Adviser words commands for a session's folder, by the configs and the registries as they are now.
type Adviser struct {
	nearby standing.Nearby
	// names are those of the nearby servers.
	names map[string]bool
	judge *standing.Judge
}

// NewAdviser scans for the servers that a command's words could mean.
func NewAdviser(ctx context.Context, s standing.Session) (Adviser, error) {
	nearby, err := s.Nearby(ctx, registry.Empty(registry.User(s.Machine)), nil)
	a := Adviser{nearby: nearby, names: map[string]bool{}, judge: s.Judge()}
	for _, server := range nearby.Servers() {
		a.names[server.Name] = true
	}
	return a, err
}

// Allow returns the narrowest allow that takes away reasons of a decision: of its server if that is what it lacks, else of its tool.
func (a Adviser) Allow(r decisionlog.Record) (Command, error) {
	var narrowed Command
	for _, code := range r.Codes() {
		if isApprovable(r, code) {
			narrowed = append(narrowed, "--reason", string(code))
		}
	}
	lacksAllow := slices.ContainsFunc(r.Codes(), func(code gate.Code) bool { return isAllowable(r, code) })
	now := a.judged(r).Standing
	switch {
	case r.ServerLabel() == "":
		return nil, errNoServer
	case now.Status == registry.Denied:
		return nil, errDenied
	case !lacksAllow && narrowed == nil:
		return nil, errNoAllow
	case now.TeamOnly:
		return nil, ErrTeamOnly
	case lacksAllow:
		return Command{"allow", a.handle(r, r.Version)}, nil
	}
	return slices.Concat(Command{"allow", a.handle(r, r.Version), "--tool", r.Tool}, narrowed), nil
}

// Deny returns the denial of a decision's server, at every version.
func (a Adviser) Deny(r decisionlog.Record) (Command, error) {
	if r.ServerLabel() == "" {
		return nil, errNoServer
	}
	return Command{"deny", a.handle(r, "")}, nil
}

// Request returns the request to the team for a decision's server.
func (a Adviser) Request(r decisionlog.Record, why string) (Command, error) {
	if r.ServerLabel() == "" {
		return nil, errNoServer
	}
	return Command{"request", a.handle(r, r.Version), "--why", why}, nil
}

// isAllowable reports whether an allow of a decision's server takes away its reason with a code.
func isAllowable(r decisionlog.Record, code gate.Code) bool {
	switch code {
	case gate.ServerUnknown, gate.AllowExpired, gate.VersionUnapproved, gate.RegistryMissing:
		return true
	case gate.IdentityChanged, gate.ProjectUntrusted:
		return r.Identity != ""
	}
	return false
}

// isApprovable is the same for an approval of its tool.
func isApprovable(r decisionlog.Record, code gate.Code) bool {
	return r.ServerLabel() != "" && r.Tool != "" && !r.Resources && slices.Contains(gate.Approvable(), code)
}

// judged returns a decision's server as it stands now, in the decision's folder.
func (a Adviser) judged(r decisionlog.Record) gate.Server {
	m := a.nearby.Session.Machine
	def := discovery.Server{Subject: identity.Subject{Name: r.Server, Use: r.Use()}, Project: m.Abs(r.Folder)}
	def.Alias = discovery.InToolNames(r.Server)
	def.Untrusted = slices.Contains(r.Codes(), gate.ProjectUntrusted) && !a.nearby.Session.In(def.Project).Trusted()
	return a.judge.Of(def)
}

// handle returns the word for a decision's server. That is its name only if the name still stands for it, here.
func (a Adviser) handle(r decisionlog.Record, version string) string {
	if r.Identity == "" {
		if registry.ValidKey(r.Server) != nil {
			return discovery.InToolNames(r.Server)
		}
		return r.Server
	}
	if a.isStillNamed(r) {
		return r.Server
	}
	return cmp.Or(r.Use().Identity.WithVersion(version), r.Identity)
}

func (a Adviser) isStillNamed(r decisionlog.Record) bool {
	if !a.names[r.Server] || strings.HasPrefix(r.Server, "-") {
		return false
	}
	named, err := a.nearby.ToAllow(r.Server, registry.Empty(registry.User(a.nearby.Session.Machine)))
	return err == nil && decisionlog.Shown(named.Identity.String()) == r.Identity && strings.Join(named.Versions, " ") == r.Version
}
