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

	"golang.org/x/net/http/httpproxy"

	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin/probe"
)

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

// Target grades one remote target, at the first of its spellings that answers. If none does, the first says why.
func (g Grader) Target(ctx context.Context, t poller.Target) Result {
	addresses := addressesOf(t)
	result := g.remote(ctx, t.Identity, addresses[0], t.UserNamed)
	// Each try may wait for a whole time-out, so there are at most two.
	if result.Ungraded != "" && len(addresses) > 1 {
		second := g.remote(ctx, t.Identity, addresses[1], t.UserNamed)
		if second.Ungraded == "" {
			result = second
		}
	}
	if len(t.Names) > 0 {
		result.Name = t.Names[0]
	}
	return result
}

// addressesOf returns the addresses at which to try a target, at least one.
func addressesOf(t poller.Target) []string {
	if t.Identity.HasToken() {
		return []string{""}
	}
	// A spelling that a registry lists for another server must not earn this one its grade.
	own := slices.DeleteFunc(slices.Clone(t.URLs), func(address string) bool {
		id, err := identity.FromURL(address)
		return err != nil || id != t.Identity
	})
	if len(own) == 0 {
		return []string{t.Identity.String()}
	}
	return own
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
		s.failure = errors.New("its URL holds a token or a variable, which doorman never takes from a config; " +
			"pass the full URL to `doorman grade`")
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
	s.conceal(secretsIn(address)...)
	credentials, err := g.credentials(s)
	if err != nil {
		return probe.Listing{}, err
	}
	endpoint := probe.Endpoint{URL: address.String(), Header: g.header(credentials), UserNamed: userNamed, Network: g.network()}
	l, err := probe.Remote(ctx, endpoint, probe.Options{Timeout: g.Timeout, Secrets: s.secrets})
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

// secretsIn returns the parts of a URL that may be credentials, which a server could echo.
func secretsIn(address *url.URL) []string {
	password, _ := address.User.Password()
	found := []string{password}
	for name, values := range address.Query() {
		if secrets.SecretName(name) || secrets.TokenLike(values[0]) {
			found = append(found, values...)
		}
	}
	for label := range strings.SplitSeq(address.Hostname(), ".") {
		if secrets.TokenInHost(label) {
			found = append(found, label, strings.ToLower(label))
		}
	}
	for segment := range strings.SplitSeq(address.Path, "/") {
		if secrets.TokenInPath(strings.ToLower(address.Hostname()), segment) {
			found = append(found, segment)
		}
	}
	return found
}

func (g Grader) header(credentials []config.Credential) http.Header {
	header := http.Header{}
	for _, c := range credentials {
		name := cmp.Or(c.Header, "Authorization")
		value := g.secret(c)
		if strings.EqualFold(name, "Authorization") && !strings.Contains(value, " ") {
			value = "Bearer " + value
		}
		header.Set(name, value)
	}
	return header
}

// network is the grader's own, with the user's proxy unless it has one.
func (g Grader) network() probe.Network {
	network := g.Network
	if network.Proxy == nil {
		proxy := httpproxy.Config{
			HTTPSProxy: cmp.Or(g.Machine.Getenv("HTTPS_PROXY"), g.Machine.Getenv("https_proxy")),
			NoProxy:    cmp.Or(g.Machine.Getenv("NO_PROXY"), g.Machine.Getenv("no_proxy")),
		}
		network.Proxy = proxy.ProxyFunc()
	}
	return network
}
