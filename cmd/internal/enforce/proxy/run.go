package proxy

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/doorman/doorman/cmd/internal/enforce"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
)

// Proxy is one server to run behind the gate.
type Proxy struct {
	Session standing.Session
	// Name is what name-only entries and rules know the server as. It may be "".
	Name           string
	Argv           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// ByHand is set when Stdin is a terminal, and so no client's.
	ByHand bool
	// Version is doorman's own.
	Version string
}

// ErrBlocked is the refusal to start a server. Its reason has been printed.
var ErrBlocked = errors.New("the server is blocked")

// Run starts the server, relays until it ends, and returns its exit code.
// It does not start a blocked one, but tells the client why until that hangs up.
func (p Proxy) Run() (int, error) {
	s := &session{dir: p.Session.Machine.Cwd, stderr: p.Stderr}
	s.at, s.server = p.Session.Proxied(p.Name, p.Argv)
	s.registries = &registry.Watch{Subject: s.server.Subject}
	note := enforce.IgnoredSettings(s.at)
	if note != "" {
		fmt.Fprintln(p.Stderr, note)
	}
	start := s.action("", gate.Arguments{})
	d := onlyBlocks(s.decide(start))
	enforce.Record(s.at, enforce.ProxyClient, start, d)

	// Taking SIGPIPE turns a client that is gone into a failed write. Ignoring it would pass on to the server.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if d.Verdict() != gate.Pass {
		fmt.Fprintln(p.Stderr, d.Explain(false))
		if !p.ByHand {
			refusal{session: s, decision: d, version: p.Version, note: note}.serve(p.Stdin, p.Stdout)
		}
		return 0, ErrBlocked
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	c, err := startChild(p.program(), p.Argv[1:], p.Stderr)
	if err != nil {
		return 0, fmt.Errorf("cannot start %s: %w", s.server.Identity, err)
	}
	defer c.output.Close()
	s.relay(p.Stdin, p.Stdout, c, signals)
	return c.exitCode(), nil
}

// program expands a leading ~, which some clients do only in the command's own place.
func (p Proxy) program() string {
	if strings.HasPrefix(p.Argv[0], "~/") {
		return p.Session.Machine.Abs(p.Argv[0])
	}
	return p.Argv[0]
}

// relay passes lines both ways until the server has exited.
func (s *session) relay(stdin io.Reader, stdout io.Writer, c *child, signals <-chan os.Signal) {
	clientDone, serverDone := make(chan struct{}), make(chan struct{})
	toClient, toServer := &lineWriter{w: stdout}, &lineWriter{w: c.input}
	go func() {
		defer close(clientDone)
		for l := range lines(stdin) {
			passed := s.fromClient(l, s.judgeRequest)
			if toClient.write(passed.back) != nil || toServer.write(passed.onward) != nil {
				return
			}
		}
	}()
	go func() {
		defer close(serverDone)
		for l := range lines(c) {
			passed := s.fromServer(l)
			if passed.back != nil {
				// A server that is not reading its input must not hold up its output.
				go func() { _ = toServer.write(passed.back) }()
			}
			if toClient.write(passed.onward) != nil {
				return
			}
		}
	}()
	// The server's last lines are relayed in full, unless the proxy itself was told to stop.
	var giveUp <-chan time.Time
	if c.supervise(signals, clientDone, serverDone, &s.unanswered) {
		giveUp = time.After(exitWait)
	}
	select {
	case <-serverDone:
	case <-giveUp:
	case <-signals:
	}
}
