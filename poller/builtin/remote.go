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

	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin/login"
	"github.com/doorman/doorman/poller/builtin/probe"
)

// permits says what grading one remote server may use.
type permits struct {
	privateAddress bool
	savedLogin     bool
}

// URL grades a remote server. A private or loopback address is contacted, and a saved login
// used, only if the user named it, and not an agent. A server that cannot be graded gives
// an ungraded result; the error is for an address that is no URL.
func (g Grader) URL(ctx context.Context, address string, userNamed bool) (Result, error) {
	id, err := identity.FromURL(address)
	if err != nil {
		return Result{}, err
	}
	return g.remote(ctx, id, strings.TrimSpace(address), permits{privateAddress: userNamed, savedLogin: userNamed}), nil
}

// Target grades one remote target, at the first of its spellings that answers. If none does, the first says why.
func (g Grader) Target(ctx context.Context, t poller.Target) Result {
	addresses := addressesOf(t)
	may := permits{privateAddress: t.UserNamed, savedLogin: true}
	start := time.Now()
	result := g.remote(ctx, t.Identity, addresses[0], may)
	// Each try may wait for a whole time-out, so there are at most two, and none after one that did.
	hung := time.Since(start) >= cmp.Or(g.Timeout, probe.DefaultTimeout)
	if result.Ungraded != "" && len(addresses) > 1 && !hung {
		second := g.remote(ctx, t.Identity, addresses[1], may)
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
func (g Grader) remote(ctx context.Context, id identity.Identity, address string, may permits) Result {
	s := subject{identity: id}
	s.url, _ = identity.Spelling(address)
	parsed, err := contactable(id, address)
	switch {
	case errors.Is(err, errPlaintext):
		s.plaintext = true
	case errors.Is(err, errURLSecret):
		s.failure = fmt.Errorf("%w; pass the full URL to `doorman grade`", err)
	case err != nil:
		s.failure = err
	default:
		s.listing, s.failure = g.list(ctx, &s, parsed, may)
	}
	return g.assess(s)
}

var (
	errPlaintext = errors.New("its traffic would not be encrypted; use its https address")
	errURLSecret = errors.New("its URL holds a token or a variable, which doorman never takes from a config")
)

// contactable parses the address of the server id, or says why it must not be contacted there.
func contactable(id identity.Identity, address string) (*url.URL, error) {
	unresolved := strings.ContainsAny(id.Host(), "${")
	parsed, err := url.Parse(address)
	switch {
	case id.Plaintext() && !unresolved:
		return nil, errPlaintext
	case address == "" || unresolved || strings.Contains(address, "${"):
		return nil, errURLSecret
	case err != nil || !sameServer(id, parsed):
		return nil, errors.New("its URL is not in a form that every client reads alike")
	}
	return parsed, nil
}

// sameServer reports whether Go would contact the server that the grade is going to name.
func sameServer(id identity.Identity, parsed *url.URL) bool {
	contacted, err := identity.FromURL(parsed.String())
	return err == nil && contacted == id
}

// list reads a server with the first of these that there is: a credential
// for the Authorization header, an OAuth client's secret, and the user's login.
func (g Grader) list(ctx context.Context, s *subject, address *url.URL, may permits) (probe.Listing, error) {
	s.conceal(secretsIn(address)...)
	server := g.loginServer(s.identity, address, may.privateAddress)
	loggedIn := may.savedLogin && server.LoggedIn()
	if loggedIn {
		// A team's settings name a client whose secret only CI has.
		lacksSecret := func(c config.Credential) bool { return isClient(c) && g.secret(c) == "" }
		g.Settings.Credentials = slices.DeleteFunc(slices.Clone(g.Settings.Credentials), lacksSecret)
	}
	credentials, err := g.credentials(s)
	if err != nil {
		return probe.Listing{}, err
	}
	server.Endpoint.Header = g.header(slices.DeleteFunc(slices.Clone(credentials), isClient))
	authorized := server.Endpoint.Header.Get("Authorization") != ""
	client := slices.IndexFunc(credentials, isClient)

	var l probe.Listing
	switch {
	case !authorized && client >= 0:
		l, err = g.listAsClient(ctx, s, server, credentials[client])
	case !authorized && loggedIn:
		l, err = g.listLoggedIn(ctx, s, server)
	default:
		l, err = g.listWithHeaders(ctx, s, server, credentials, may)
	}
	if errors.Is(err, probe.ErrNotNamed) {
		err = fmt.Errorf("%w; pass its URL to `doorman grade` if you trust it", err)
	}
	return l, err
}

// listWithHeaders lists a server without OAuth, and at a login wall says how to get past it.
func (g Grader) listWithHeaders(
	ctx context.Context, s *subject, server login.Server, credentials []config.Credential, may permits,
) (probe.Listing, error) {
	l, err := probe.Remote(ctx, server.Endpoint, g.probeOptions(s))
	if !errors.Is(err, probe.ErrLogin) {
		return l, err
	}
	if len(credentials) > 0 {
		err = fmt.Errorf("%w, and refused the credential in %s", err, credentials[0].Env)
	}
	offersOAuth := server.Endpoint.Header.Get("Authorization") == "" && server.OffersOAuth(ctx, err)
	switch {
	case offersOAuth && !may.savedLogin:
		s.advice = "no login is used for an agent; a person can run `doorman login` and `doorman grade`"
	case offersOAuth:
		s.advice = runLogin(s.identity)
	case len(credentials) == 0:
		s.advice = "name a variable that holds its token in a [[credential]] of doorman.toml"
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
