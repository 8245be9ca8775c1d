// Package builtin is doorman's own grader. It needs no account and no service:
// it lists what a server would show an agent, looks for injected instructions,
// and scores the rest by static checks. The layers that need a model are not measured.
//
// Package probe talks to servers, injection reads their text, and scratch
// prepares the environment of a launched one.
package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/registry/manifest"
)

// Grader grades servers. Only Machine and Settings need to be set.
type Grader struct {
	Machine host.Machine
	// Settings supplies [[credential]] and [[false_match]].
	Settings config.Config
	// Timeout bounds the wait for each reply; zero means 30 seconds.
	Timeout time.Duration
	// Now and Network default to the real clock and network.
	Now     func() time.Time
	Network probe.Network
}

// URL grades a remote server. A private or loopback address is contacted only if
// the user named it. A server that cannot be graded gives an ungraded result;
// the error is for an address that is no URL.
func (g Grader) URL(ctx context.Context, address string, userNamed bool) (Result, error) {
	id, err := identity.FromURL(address)
	if err != nil {
		return Result{}, err
	}
	return g.remote(ctx, id, strings.TrimSpace(address), userNamed), nil
}

// remote grades the server id at address, which is "" if only a config's token leads to it.
func (g Grader) remote(ctx context.Context, id identity.Identity, address string, userNamed bool) Result {
	s := subject{identity: id}
	s.url, _ = identity.Spelling(address)
	unresolved := strings.ContainsAny(id.Host(), "${")
	parsed, err := url.Parse(address)
	switch {
	case id.Plaintext() && !unresolved:
		s.plaintext = true
	case address == "" || unresolved || strings.Contains(address, "${"):
		s.failure = errors.New("its URL holds a token or a variable, which doorman never takes from a config; pass the full URL to `doorman grade`")
	case err != nil || !sameServer(id, parsed):
		s.failure = errors.New("its URL is not in a form that every client reads alike")
	default:
		s.listing, s.failure = g.list(ctx, &s, parsed, userNamed)
	}
	return g.assess(s)
}

// sameServer reports whether Go would contact the server that the grade is going to name.
func sameServer(id identity.Identity, parsed *url.URL) bool {
	contacted, err := identity.FromURL(parsed.String())
	return err == nil && contacted == id
}

func (g Grader) list(ctx context.Context, s *subject, address *url.URL, userNamed bool) (probe.Listing, error) {
	e := probe.Endpoint{URL: address.String(), Header: http.Header{}, UserNamed: userNamed, Network: g.Network}
	if e.Network.Proxy == nil {
		env := func(name string) string {
			return cmp.Or(g.Machine.Getenv(name), g.Machine.Getenv(strings.ToLower(name)))
		}
		e.Network.Proxy = (&httpproxy.Config{HTTPSProxy: env("HTTPS_PROXY"), NoProxy: env("NO_PROXY")}).ProxyFunc()
	}
	password, _ := address.User.Password()
	s.conceal(password)
	for name, values := range address.Query() {
		if secrets.SecretName(name) || secrets.TokenLike(values[0]) {
			s.conceal(values...)
		}
	}
	s.conceal(slices.DeleteFunc(strings.Split(address.Path, "/"), func(segment string) bool { return !secrets.TokenLike(segment) })...)
	credentials, err := g.credentials(s)
	if err != nil {
		return probe.Listing{}, err
	}
	for _, c := range credentials {
		header, value := cmp.Or(c.Header, "Authorization"), g.secret(c)
		if strings.EqualFold(header, "Authorization") && !strings.Contains(value, " ") {
			value = "Bearer " + value
		}
		e.Header.Set(header, value)
	}
	l, err := probe.Remote(ctx, e, probe.Options{Timeout: g.Timeout, Secrets: s.secrets})
	switch {
	case errors.Is(err, probe.ErrLogin) && len(credentials) == 0:
		err = fmt.Errorf("%w; name a variable that holds its token in a [[credential]] of doorman.toml", err)
	case errors.Is(err, probe.ErrLogin):
		err = fmt.Errorf("%w, and refused the credential in %s", err, credentials[0].Env)
	case errors.Is(err, probe.ErrNotNamed):
		err = fmt.Errorf("%w; pass its URL to `doorman grade` if you trust it", err)
	}
	return l, err
}

func (g Grader) secret(c config.Credential) string { return strings.TrimSpace(g.Machine.Getenv(c.Env)) }

// credentials returns those that the user named for a server, and has s conceal their values.
func (g Grader) credentials(s *subject) ([]config.Credential, error) {
	var named []config.Credential
	for _, c := range g.Settings.Credentials {
		if !c.Identity.Matches(s.identity) {
			continue
		}
		words := strings.Fields(g.secret(c))
		if len(words) == 0 {
			return nil, fmt.Errorf("the variable %s, named as its credential, is not set", c.Env)
		}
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
