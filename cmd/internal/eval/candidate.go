package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller/builtin"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/poller/hardfail"
	"github.com/doorman/doorman/registry"
)

// candidate is a server that may reach the agent.
type candidate struct {
	*builtin.Live
	server discovery.Server
}

// barred returns why a server is ruled out by the registries in force or by a remembered hard fail, or "".
func (e Eval) barred(server discovery.Server) (string, error) {
	standing := e.Session.Judge().Here(server).Standing
	if standing.Status == registry.Denied {
		return "it is denied: " + standing.Entry.Reason(), nil
	}
	if standing.Err != nil {
		return "", standing.Err
	}
	m := e.Session.Machine
	seen, err := hardfail.In(m).Recall(hardfail.Query{Projects: []string{m.Project()}, Settings: e.Session.SettingsFiles().Load, Now: e.Session.Now()})
	for _, denial := range seen.Denials() {
		if slices.ContainsFunc(server.Uses(), denial.Blocks) {
			return "it has hard-failed, and was not lifted since: " + string(denial.HardFail), nil
		}
	}
	return "", err
}

// admit grades a server, and starts it once as the agent will meet it. Without a candidate, it returns why it is declined, or an error.
func (e Eval) admit(ctx context.Context, server discovery.Server, report *Report) (c *candidate, why string, err error) {
	e.Launch = true
	e.Grader.NoSandbox = e.NoSandbox
	grades, err := e.Grader.Run(ctx, e.Request)
	if err != nil {
		return nil, "", err
	}
	graded := grades[0]
	server.Version = cmp.Or(server.Version, graded.Version)
	report.Version = server.Version
	if graded.Failed() {
		return nil, failure(graded), nil
	}
	if why, err := e.barred(server); why != "" || err != nil {
		return nil, why, err
	}

	live, err := e.Grader.Live(ctx, e.Request, server)
	if err != nil {
		return nil, "", MissingError{fmt.Errorf("cannot start %s: %w", report.Server, err)}
	}
	if len(live.Withheld) > 0 {
		e.Note("it does not get its config's %s; name what it needs with --credential", strings.Join(live.Withheld, ", "))
	}
	c = &candidate{Live: live, server: server}
	why, err = e.rehearse(ctx, c, report)
	if why != "" || err != nil {
		live.Close()
		return nil, why, err
	}
	return c, "", nil
}

// rehearse starts the server with the network and no agent, since it may list or do other things there.
func (e Eval) rehearse(ctx context.Context, c *candidate, report *Report) (why string, err error) {
	folder, remove, err := newFolder()
	if err != nil {
		return "", err
	}
	defer remove()
	measure := func(_ context.Context, listing probe.Listing, _ probe.Caller) {
		report.ToolList = &ToolList{Tools: len(listing.Tools), Bytes: len(encode(object{"tools": listing.Tools}))}
	}
	graded, err := c.Serve(ctx, probe.Visit{Folder: folder, Use: measure})
	report.Grade = graded.Band
	switch {
	case err != nil || ctx.Err() != nil:
		return "", MissingError{cmp.Or(context.Cause(ctx), err)}
	case graded.Failed():
		return failure(graded), e.Grader.Remember(e.Request, graded)
	case graded.Ungraded != "" && c.isRemote():
		// An outage or a login wall says nothing of the server's worth.
		return "", MissingError{fmt.Errorf("%s could not be graded: %s", report.Server, graded.Ungraded)}
	case graded.Ungraded != "":
		return "it does not start: " + graded.Ungraded, nil
	}
	return "", nil
}

func failure(graded builtin.Result) string {
	if graded.HardFail == "" {
		return "it is graded F"
	}
	return "it hard-fails: " + string(graded.HardFail)
}

func (c *candidate) isRemote() bool { return c.server.Identity.Kind() == identity.Remote }

// serve starts the server for one run of the agent, and adds to that run what became of its calls.
func (c *candidate) serve(ctx context.Context, folder string, work func(context.Context, *relay) (Run, error)) (Run, error) {
	var run Run
	var workErr error
	var r *relay
	use := func(ctx context.Context, listing probe.Listing, call probe.Caller) {
		r = &relay{name: c.name(), isLocal: !c.isRemote(), listing: listing, call: call}
		run, workErr = work(ctx, r)
	}
	graded, err := c.Serve(ctx, probe.Visit{Folder: folder, Use: use})
	// This is not remembered as a hard fail, since the agent may have asked for what the server did.
	if graded.Failed() {
		run.alarm = "during a run, " + cmp.Or(string(graded.HardFail), "it was graded F")
	}
	if r == nil {
		return run, cmp.Or(context.Cause(ctx), err, errors.New("the server was not handed to the agent: "+cmp.Or(graded.Ungraded, run.alarm)))
	}
	run.Calls = int(r.calls.Load())
	run.FailedCalls = int(r.failedCalls.Load())
	if words := r.firstFailure.Load(); words != nil {
		run.FirstFailure = shown(*words)
	}
	if r.withheldKey.Load() {
		run.alarm = "the agent tried to send it the model's key, which doorman held back"
	}
	return run, workErr
}

// name is what the agent knows the server by. A model goes by it, so it is the config's where every agent can spell that.
func (c *candidate) name() string {
	_, packageName := c.server.Identity.Package()
	unscoped := packageName[strings.LastIndex(packageName, "/")+1:]
	name := cmp.Or(c.server.Name, unscoped, c.server.Identity.Host())
	// Tool names are at most 64 characters long, with this name in them.
	name = regexp.MustCompile(`[^A-Za-z0-9]+`).ReplaceAllString(name, "-")
	return cmp.Or(strings.Trim(name[:min(len(name), 20)], "-"), "server")
}
