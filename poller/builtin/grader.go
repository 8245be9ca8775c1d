// Package builtin is doorman's own grader. It needs no account and no service:
// it lists what a server would show an agent, looks for injected instructions,
// and scores the rest by static checks. The layers that need a model are not measured.
//
// Package probe talks to servers, injection reads their text, trial runs packages in the sandbox,
// login gets OAuth tokens, and scratch prepares the environment of a server that is launched outside the sandbox.
package builtin

import (
	"fmt"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/poller/packages"
	"github.com/doorman/doorman/registry/manifest"
)

// Grader grades servers. For remote ones, only Machine and Settings need to be set.
type Grader struct {
	Machine host.Machine
	// Settings supplies [[credential]] and [[false_match]].
	Settings config.Config
	// Timeout bounds the wait for each reply; zero means 30 seconds.
	Timeout time.Duration
	// Packages is for grading packages, as is Note, which also shows the progress of many remote servers.
	Packages *packages.Store
	Note     func(format string, args ...any)
	// Prepared has it run no package, and Lifting has it run each anew.
	Prepared, Lifting bool
	// NoSandbox has a launched server run as the user, even where there is a sandbox.
	NoSandbox bool
	// Now and Network default to the real clock and network.
	Now     func() time.Time
	Network probe.Network

	// visit is set while a [Live] server is served.
	visit *probe.Visit
}

func (g Grader) probeOptions(s *subject) probe.Options {
	return probe.Options{Timeout: g.Timeout, Secrets: s.secrets, Visit: g.visit}
}

func (g Grader) secret(c config.Credential) string { return strings.TrimSpace(g.Machine.Getenv(c.Env)) }

// credentials returns those that the user named for a server, and has s conceal their values.
func (g Grader) credentials(s *subject) ([]config.Credential, error) {
	var named []config.Credential
	for _, c := range g.Settings.Credentials {
		// A package's credential is for that package with any arguments, but for none that it relays to.
		if !c.Identity.Matches(s.identity) && (!s.identity.HasOwnCode() || c.Identity != s.identity.AnyArguments()) {
			continue
		}
		words := strings.Fields(g.secret(c))
		if len(words) == 0 {
			return nil, fmt.Errorf("the variable %s, named as its credential, is not set", c.Env)
		}
		// In "Basic dXNlcg==" only the last word is secret.
		s.conceal(words[len(words)-1])
		named = append(named, c)
	}
	return named, nil
}

// Result is a grade with what else the report shows.
type Result struct {
	poller.Grade
	Transport string `json:"transport,omitempty"`
	Protocol  string `json:"protocol,omitempty"`
	// Unsandboxed says why a launched server ran as the user.
	Unsandboxed string `json:"unsandboxed,omitempty"`
	// Ratings has the riskiest tools first.
	Ratings   []Rating `json:"tool_tiers"`
	Prompts   int      `json:"prompt_count"`
	Resources int      `json:"resource_count"`
	Notes     []string `json:"usage_notes"`
}

// Rating is one tool's risk.
type Rating struct {
	Name         string                `json:"name"`
	Tier         manifest.Tier         `json:"tier"`
	Capabilities []manifest.Capability `json:"capabilities"`
}
