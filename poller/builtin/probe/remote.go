package probe

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Endpoint is a remote server and what may be done to reach it.
type Endpoint struct {
	URL string
	// Header holds the credentials that the user named for this server.
	Header http.Header
	// UserNamed allows private and loopback addresses.
	UserNamed bool
	Network   Network
}

// Remote lists a server over streamable HTTP or, failing that, legacy SSE.
func Remote(ctx context.Context, e Endpoint, o Options) (Listing, error) {
	server, err := url.Parse(e.URL)
	if err != nil {
		return Listing{}, errors.New("the URL is not valid")
	}
	if server.Scheme != "http" && server.Scheme != "https" {
		return Listing{}, fmt.Errorf("the %s transport is not supported; the grader speaks streamable HTTP, SSE and stdio", server.Scheme)
	}
	r := remote{Endpoint: e, Options: o, server: server}
	l, err := r.list(ctx)
	// A 404 after the handshake means that the server forgot the session.
	status, ok := errors.AsType[*statusError](err)
	notFound := ok && status.code == http.StatusNotFound
	if notFound && l.Protocol != "" && len(l.Tools) == 0 {
		return r.list(ctx)
	}
	return l, err
}

type remote struct {
	Endpoint
	Options
	server *url.URL
}

// The transports over HTTP, as a Listing names them.
const (
	streamableHTTP = "http"
	legacySSE      = "sse"
)

// httpSession is a session over HTTP.
type httpSession struct {
	*session
	origin    *origin
	transport string
	close     func()
}

func (r remote) list(ctx context.Context) (Listing, error) {
	opening, cancel := within(ctx, r.timeout())
	defer cancel()
	base, err := guard{Network: r.Network, server: r.server, userNamed: r.UserNamed}.transport(opening)
	if err != nil {
		return Listing{}, err
	}
	defer base.CloseIdleConnections()

	// A legacy server may leave server/discover unanswered, so it gets only part of the wait.
	quick, cancel := within(opening, r.timeout()/6)
	defer cancel()
	s, err := r.connect(quick, base, streamableHTTP, (*session).discover)
	_, unreachable := errors.AsType[*reachError](err)
	if err != nil && !unreachable {
		s, err = r.connect(opening, base, streamableHTTP, (*session).open)
	}
	if status, ok := errors.AsType[*statusError](err); ok && status.code < http.StatusInternalServerError {
		s, err = r.connectSSE(opening, base, err)
	}
	if err != nil {
		return Listing{}, err
	}
	defer s.close()
	ctx, stop := s.origin.watch(ctx)
	defer stop()
	l, err := s.listAndVisit(ctx)
	l.Transport = s.transport
	return l, err
}

// connectSSE tries legacy SSE after streamable HTTP was refused. If that fails too, it returns whichever error says more.
func (r remote) connectSSE(ctx context.Context, base http.RoundTripper, refusal error) (httpSession, error) {
	s, err := r.connect(ctx, base, legacySSE, (*session).open)
	switch {
	case err == nil:
		return s, nil
	case errors.Is(refusal, ErrLogin):
		return s, refusal
	case s.origin.streamed.Load() || errors.Is(err, ErrLogin):
		return s, err
	}
	return s, refusal
}

// handshake is one way to open a session.
type handshake func(*session, context.Context) error

// connect opens a session. On an error there is nothing to close.
func (r remote) connect(ctx context.Context, base http.RoundTripper, transport string, open handshake) (httpSession, error) {
	o := newOrigin(base, r.server, r.Header)
	s := httpSession{origin: o, transport: transport}
	ctx, stop := o.watch(ctx)
	defer stop()
	conn, err := r.sdkTransport(transport, o).Connect(ctx)
	if err != nil {
		return s, cause(ctx, withoutURL(err))
	}
	s.close = func() { _ = conn.Close() }
	s.session = &session{
		wire:    httpWire{conn: conn, origin: o},
		timeout: r.timeout(),
		secrets: r.Secrets,
		visit:   r.Visit,
		agreed:  func(protocol string) { o.protocol.Store(&protocol) },
	}
	if err := open(s.session, ctx); err != nil {
		s.close()
		return s, err
	}
	return s, nil
}

func (r remote) sdkTransport(transport string, o *origin) mcp.Transport {
	client := &http.Client{Transport: o, CheckRedirect: o.checkRedirect}
	// The origin enforces the size limit, and says so, before the SDK would.
	const maxEvent = 2 * MaxMessage
	if transport == legacySSE {
		return &mcp.SSEClientTransport{Endpoint: r.URL, HTTPClient: client, MaxEventSize: maxEvent}
	}
	return &mcp.StreamableClientTransport{
		Endpoint: r.URL, HTTPClient: client, DisableStandaloneSSE: true, MaxRetries: 2, MaxEventSize: maxEvent,
	}
}
