package trial

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/poller/sandbox"
)

// Limits on the attempts to start one server.
const (
	maxStarts   = 10
	maxTimeouts = 2
)

// starter starts one server in its box.
type starter struct {
	box     *sandbox.Box
	program program
	dummies Dummies
	// credentials are real NAME=value pairs, which take the place of dummies.
	credentials []string
	options     probe.Options
}

// attempt is one start of a server.
type attempt struct {
	invocation launch.Invocation
	listing    probe.Listing
	err        error
	// unread is set if it listed its tools, but not all its prompts and resources.
	unread bool
}

// lacksNativeCode reports a server that wants a compiled module, which its install script could not download.
func (a attempt) lacksNativeCode() bool {
	return a.err != nil && regexp.MustCompile(`\.node\b|bindings file`).MatchString(a.err.Error())
}

// answered reports whether the server showed anything, if only a part of its lists.
func (a attempt) answered() bool {
	return len(a.listing.Tools)+len(a.listing.Prompts)+len(a.listing.Resources)+len(a.listing.Templates) > 0
}

func (s starter) start(ctx context.Context, invocation launch.Invocation) attempt {
	a := attempt{invocation: invocation}
	command, err := s.program.start(s.dummies.arguments(invocation.Arguments))
	if err != nil {
		a.err = err
		return a
	}
	command.Elsewhere = s.dummies.Other
	command.Env = slices.Clone(command.Env)
	for _, name := range invocation.Variables {
		if value, wanted := s.dummies.Variable(name); wanted {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	command.Env = append(command.Env, s.credentials...)
	a.listing, a.err = probe.InBox(ctx, s.box, command, s.options)
	// A server's prompts and resources often come from a database or a service, which the box has not.
	if a.listing.ToolsRead && len(a.listing.Tools) > 0 {
		a.unread = a.err != nil || len(a.listing.Refused) > 0
		a.listing.Refused = nil
		a.err = nil
	}
	return a
}

// startSomehow starts a server as its configs do, and then in the other ways that
// servers take, until one answers. If none does, the first says why.
func (s starter) startSomehow(ctx context.Context, configured launch.Invocation) attempt {
	var first attempt
	ways := waysToStart(configured)
	timeouts := 0
	for starts := 0; len(ways) > 0 && starts < maxStarts && timeouts < maxTimeouts && ctx.Err() == nil; starts++ {
		a := s.start(ctx, ways[0])
		if a.lacksNativeCode() && s.program.compile != nil {
			// This can take minutes, so it waits until a server needs it.
			for _, command := range s.program.compile {
				_, _ = s.box.Run(ctx, command)
			}
			s.program.compile = nil
			a = s.start(ctx, ways[0])
		}
		if a.answered() {
			return a
		}
		if starts == 0 {
			first = a
		}
		if errors.Is(a.err, probe.ErrTimeout) {
			timeouts++
		}
		asked := s.variablesAskedFor(a)
		if len(asked) == 0 {
			ways = ways[1:]
		}
		for i := range ways {
			ways[i] = ways[i].With(asked...)
		}
	}
	return first
}

// stdioWords are the arguments with which many a program becomes an MCP server.
func stdioWords() [][]string { return [][]string{{"mcp"}, {"--stdio"}, {"stdio"}} }

// waysToStart returns an invocation and what to try after it, each once.
func waysToStart(configured launch.Invocation) []launch.Invocation {
	// A flag may want a value that cannot be made up, or a browser, or a port.
	subcommands := configured.Arguments
	if i := slices.IndexFunc(subcommands, func(word string) bool { return strings.ContainsAny(word[:1], "-<") }); i >= 0 {
		subcommands = subcommands[:i]
	}
	var ways []launch.Invocation
	for _, args := range slices.Concat([][]string{configured.Arguments, subcommands}, stdioWords(), [][]string{{launch.SomeURL}}) {
		if !slices.ContainsFunc(ways, func(way launch.Invocation) bool { return slices.Equal(way.Arguments, args) }) {
			way := configured
			way.Arguments = args
			ways = append(ways, way)
		}
	}
	return ways
}

// variablesAskedFor returns the variables that a server's last words name, and that it was not given.
func (s starter) variablesAskedFor(a attempt) []string {
	if a.err == nil {
		return nil
	}
	named := regexp.MustCompile(`\b[A-Z][A-Z0-9]*(_[A-Z0-9]+)+\b`).FindAllString(a.err.Error(), -1)
	return slices.DeleteFunc(launch.Invocation{}.With(named...).Variables, func(name string) bool {
		_, wanted := s.dummies.Variable(name)
		isErrorCode := strings.HasPrefix(name, "ERR_") || strings.HasSuffix(name, "_NOT_FOUND") || name == "EAI_AGAIN"
		return !wanted || isErrorCode || slices.Contains(a.invocation.Variables, name)
	})
}
