package builtin

// This file lists servers with the tokens that package login gets.

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin/login"
	"github.com/doorman/doorman/poller/builtin/probe"
)

// LoginServer returns the remote server that a person means by a URL or a configured name, as Run reads those.
func (g Grader) LoginServer(ctx context.Context, session standing.Session, words string) (login.Server, error) {
	if isURL(words) {
		id, err := identity.FromURL(words)
		if err != nil {
			return login.Server{}, err
		}
		return g.loginServerAt(id, strings.TrimSpace(words), true)
	}
	definitions, err := session.Definitions(ctx, words)
	if err != nil {
		return login.Server{}, err
	}
	server := definitions[0]
	if server.Identity.Kind() != identity.Remote {
		return login.Server{}, fmt.Errorf("%s is not a remote server, so it has no login", escape.Line(server.Name))
	}
	address := addressesOf(poller.Target{Identity: server.Identity, URLs: []string{server.URL}})[0]
	return g.loginServerAt(server.Identity, address, server.UserNamed)
}

func (g Grader) loginServerAt(id identity.Identity, address string, userNamed bool) (login.Server, error) {
	parsed, err := contactable(id, address)
	if errors.Is(err, errURLSecret) {
		err = fmt.Errorf("%w; pass the full URL", err)
	}
	if err != nil {
		return login.Server{}, fmt.Errorf("%s: %w", id, err)
	}
	return g.loginServer(id, parsed, userNamed), nil
}

func (g Grader) loginServer(id identity.Identity, address *url.URL, userNamed bool) login.Server {
	endpoint := probe.Endpoint{URL: address.String(), UserNamed: userNamed, Network: g.Network.On(g.Machine)}
	return login.Server{Identity: id, Endpoint: endpoint, Machine: g.Machine, Timeout: g.Timeout, Now: g.now}
}

func isClient(c config.Credential) bool { return c.ClientID != "" }

// runLogin is the advice to log in. An identity with a token's digest in it is no address to type.
func runLogin(id identity.Identity) string {
	if id.HasToken() {
		return "run `doorman login` with its full URL"
	}
	return "run `doorman login " + escape.Shell(id.String()) + "`"
}

// listAsClient lists a server with a token that it gets for a [[credential]]'s client.
func (g Grader) listAsClient(ctx context.Context, s *subject, server login.Server, c config.Credential) (probe.Listing, error) {
	token, err := server.ClientToken(ctx, login.Client{ID: c.ClientID, Secret: g.secret(c), Issuer: c.Issuer, Scopes: c.Scopes})
	if _, ok := errors.AsType[login.IssuerNotNamedError](err); ok {
		s.advice = "if the client belongs there, name that issuer in the [[credential]]"
	}
	if err != nil {
		return probe.Listing{}, fmt.Errorf("logging in with %s: %w", c.Env, err)
	}
	l, err := g.listWithToken(ctx, s, server.Endpoint, login.Token{Access: token, Secrets: []string{token}})
	if errors.Is(err, probe.ErrLogin) {
		err = fmt.Errorf("%w, and refused the token that was got with %s%s", err, c.Env, wantedScopes(err))
	}
	return l, err
}

// listLoggedIn lists a server with the user's saved login, which it refreshes once if the server turns it down.
func (g Grader) listLoggedIn(ctx context.Context, s *subject, server login.Server) (probe.Listing, error) {
	var l probe.Listing
	token, err := server.Token(ctx)
	if err == nil {
		l, err = g.listWithToken(ctx, s, server.Endpoint, token)
	}
	if status, _ := probe.Status(err); status == http.StatusUnauthorized {
		token, err = server.Refresh(ctx, token)
		if err == nil {
			l, err = g.listWithToken(ctx, s, server.Endpoint, token)
		}
	}
	status, _ := probe.Status(err)
	_, ended := errors.AsType[login.EndedError](err)
	switch {
	case ended:
		s.advice = runLogin(s.identity)
	case status == http.StatusForbidden && wantedScopes(err) != "":
		s.advice = runLogin(s.identity) + " with --scope"
		err = fmt.Errorf("%w, and refused yours%s", err, wantedScopes(err))
	case errors.Is(err, probe.ErrLogin):
		s.advice = runLogin(s.identity)
		err = fmt.Errorf("%w, and refused yours", err)
	case status == http.StatusInternalServerError:
		// Servers built on the TypeScript SDK's example answer so to a token that they do not know.
		s.advice = "if it no longer knows your login, " + runLogin(s.identity)
	}
	return l, err
}

// wantedScopes completes a refusal with the scopes that the server asked for, if any.
func wantedScopes(refusal error) string {
	scopes := login.ChallengeIn(refusal).Scopes
	if len(scopes) == 0 {
		return ""
	}
	return "; it wants the scopes " + strings.Join(scopes, " ")
}

func (g Grader) listWithToken(ctx context.Context, s *subject, e probe.Endpoint, token login.Token) (probe.Listing, error) {
	// A project may spell /mine as /theirs/../mine, which a host might route to the other tenant.
	address, err := url.Parse(e.URL)
	if err != nil || slices.Contains(strings.Split(address.Path, "/"), "..") {
		return probe.Listing{}, errors.New("its URL has a .. in its path, so it was sent no token")
	}
	s.conceal(token.Secrets...)
	e.Header = e.Header.Clone()
	e.Header.Set("Authorization", "Bearer "+token.Access)
	return probe.Remote(ctx, e, g.probeOptions(s))
}
