package eval

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/poller/builtin/scratch"
	"github.com/doorman/doorman/poller/sandbox"
)

// work has the agent do the task once in a folder, with the server behind a relay or with none.
// With an error the run is unfinished, and holds what is known to have been spent.
func (a *agent) work(ctx context.Context, folder string, server *relay, budget float64) (Run, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	home, err := scratch.New(a.Session.Machine)
	if err != nil {
		return Run{}, fmt.Errorf("cannot prepare a scratch home: %w", err)
	}
	defer func() { _ = home.Remove() }()

	s := setup{home: home.Dir, getenv: a.Session.Machine.Getenv, model: a.Model, key: rand.Text(), budget: budget}
	routes := http.NewServeMux()
	address, hangUp, err := serve(ctx, routes)
	if err != nil {
		return Run{}, err
	}
	defer hangUp()
	if a.forwarder != nil {
		s.modelURL = address + "/model"
		s.keyVariable = a.forwarder.keyVariable
		routes.Handle("/model/", http.StripPrefix("/model", a.forwarder.handler(s.key, stop)))
	}
	if server != nil {
		// Anyone on this machine can reach the port, but only the agent knows the path.
		path := "/" + rand.Text() + "/mcp"
		s.server = &endpoint{name: server.name, url: address + path}
		if server.isLocal {
			s.server.stdio = []string{a.Session.Binary, "eval", "--bridge", filepath.Join(home.Dir, addressFile)}
		}
		server.keys = append(longEnough(a.keys), s.key)
		routes.Handle("POST "+path, server)
	}
	c := a.command(s)
	if server != nil {
		c.files[addressFile] = s.server.url
	}
	if err := a.furnish(home, c); err != nil {
		return Run{}, err
	}
	return a.start(ctx, folder, home, c.args)
}

// addressFile is where, in the agent's home, [Bridge] finds the relay.
const addressFile = "relay-address"

// longEnough leaves out dummy keys such as "test", which any call may hold.
func longEnough(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return len(key) < 8 })
}

// serve answers on loopback until it is told to hang up, which also cancels the requests under way.
func serve(ctx context.Context, handler http.Handler) (address string, hangUp func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	requests, cancel := context.WithCancel(ctx)
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return requests }}
	go func() { _ = server.Serve(listener) }()
	return "http://" + listener.Addr().String(), func() {
		cancel()
		_ = server.Close()
	}, nil
}

// furnish gives a scratch home the agent's files and variables.
func (a *agent) furnish(home scratch.Home, c command) error {
	m := a.Session.Machine
	direct := strings.TrimPrefix(cmp.Or(m.Getenv("NO_PROXY"), m.Getenv("no_proxy"))+",127.0.0.1", ",")
	for _, pair := range slices.Concat(a.code.Env, a.env, c.env, []string{"no_proxy=" + direct}) {
		name, value, _ := strings.Cut(pair, "=")
		home.Set(name, value)
	}
	for path, text := range c.files {
		if err := textfile.Write(filepath.Join(home.Dir, path), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// start runs the agent's program to its end, and reads its report.
func (a *agent) start(ctx context.Context, folder string, home scratch.Home, args []string) (Run, error) {
	prompt := []byte(a.Task.Prompt)
	run := func(ctx context.Context) (probe.Ran, error) {
		c := probe.Command{Argv: append([]string{a.path}, args...), Dir: folder, Home: home.Dir, Env: home.Environ()}
		return probe.Run(ctx, c, prompt, a.keys)
	}
	if a.code.Sandbox != nil {
		spec := a.code.Spec
		spec.Online = true
		spec.Writable = []string{folder, home.Dir}
		spec.Limits = sandbox.Limits{Memory: 4 << 30, Processes: 2048}
		box, err := a.code.Sandbox.New(ctx, spec)
		if err != nil {
			return Run{}, fmt.Errorf("cannot prepare the sandbox: %w", err)
		}
		defer box.Close()
		env := slices.DeleteFunc(home.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "PATH=") })
		c := sandbox.Command{Argv: append([]string{spec.Programs[0]}, args...), Dir: folder, Home: home.Dir, Env: env, Timeout: sandbox.NoTimeout}
		run = func(ctx context.Context) (probe.Ran, error) { return probe.RunInBox(ctx, box, c, prompt, a.keys) }
	}

	ctx, cancel := context.WithTimeoutCause(ctx, a.Timeout, fmt.Errorf("it passed the time limit of %s; --timeout raises that", a.Timeout))
	defer cancel()
	began := time.Now()
	ran, ending := run(ctx)
	r := Run{Seconds: time.Since(began).Round(10 * time.Millisecond).Seconds()}
	var failure error
	r.Usage, failure = a.parse(ran.Output)
	if ending != nil {
		r.Ending = a.masked(strings.TrimSuffix(fmt.Sprintf("%s %v: %s", a.Agent, ending, ran.LastWords), ": "))
	}
	switch {
	case ctx.Err() != nil:
		return r, context.Cause(ctx)
	case errors.Is(failure, errNoResult) && ending != nil:
		return r, errors.New(r.Ending)
	case errors.Is(failure, errCeiling):
		return r, failure
	case failure != nil:
		return r, fmt.Errorf("%s failed: %s", a.Agent, a.masked(failure.Error()))
	}
	return r, nil
}

// masked makes an agent's words fit to show.
func (a *agent) masked(text string) string {
	return shown(probe.Masked(text, longEnough(a.keys)))
}
