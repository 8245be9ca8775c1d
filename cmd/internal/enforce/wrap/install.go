package wrap

import (
	"fmt"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/host"
)

// Install plans the wrapping of the clients' stdio servers. Each of their servers gets a step.
func Install(r Request) (Plan, error) {
	if !launch.RunsDoorman([]string{r.Binary, "proxy"}, "proxy") {
		return Plan{}, fmt.Errorf("a scan knows the proxy by the name doorman, and this program is %s; rename it and run this again", r.Binary)
	}
	var p Plan
	err := r.eachFile(func(f discovery.File) error {
		if !r.inScope(f) && r.Scope == clients.Project {
			return nil
		}
		obstacle := whyNotEdited(f)
		if obstacle == "" && !r.inScope(f) {
			obstacle = "it is in the project's config, which --scope project edits"
		}
		c, err := open(f)
		if err != nil && obstacle == "" {
			return err
		}
		if err != nil {
			p.Unread = append(p.Unread, err)
		}
		if err := p.add(c, func(e discovery.Entry) choice { return r.choose(c, e, obstacle) }); err != nil {
			return err
		}
		for _, entry := range c.Ignored {
			step := Step{Client: f.Client, Action: Skip, Path: f.Path, Line: entry.Line, Server: entry.Name, Reason: entry.Reason}
			p.Steps = append(p.Steps, step)
		}
		return nil
	})
	return p, err
}

// choose decides on one entry. obstacle is why its file is not edited, or "".
func (r Request) choose(c config, e discovery.Entry, obstacle string) choice {
	_, isProxied := e.Definition.ProxyLine()
	switch {
	case e.Transport != discovery.Stdio:
		return skip("it is a remote server")
	case IsOwn(e.Server):
		return skip("it is doorman's own server")
	case IsInstalled(e.Server) && e.Definition.Command.Reveal() != r.Binary && obstacle == "" && c.isPlaced(e):
		return choice{action: Repoint, edit: repoint(e, r.Binary)}
	case isProxied:
		return choice{action: Unchanged}
	case obstacle != "":
		return skip(obstacle)
	}
	if reason := c.whyNotWrapped(r.Machine, e); reason != "" {
		return skip(reason)
	}
	if _, inside := host.Within(e.Project, r.Binary); inside && e.Project != r.Machine.Home {
		return skip("doorman lies inside its project, which would change its identity; install doorman elsewhere")
	}
	return choice{action: Wrap, edit: c.wrap(e, r.Binary)}
}

// Warnings are what a person still has to know or do once the plan is carried out.
func (r Request) Warnings(p Plan) (warnings []string) {
	for _, err := range p.Unread {
		warnings = append(warnings, fmt.Sprintf("some servers may be missing from the list: %v", err))
	}
	for _, w := range p.writes {
		if r.Scope == clients.Project {
			warnings = append(warnings, r.Machine.Tilde(w.Path)+" names this machine's doorman; do not commit that")
		}
	}
	for _, variable := range registryVariables(r.Machine)[1:] {
		if r.Machine.Getenv(variable) != "" && p.Writes() {
			warnings = append(warnings, "most clients do not pass $"+variable+" on to the proxy; set it in each server's env")
		}
	}
	return warnings
}

// Gated returns a test of whether a server is behind the proxy once the plan is carried out.
func (p Plan) Gated() func(discovery.Server) bool {
	type place struct{ path, name string }
	gated := map[place]bool{}
	for _, step := range p.Steps {
		if step.Action != Skip {
			gated[place{step.Path, step.Server}] = true
		}
	}
	return func(s discovery.Server) bool { return gated[place{s.Config, s.Name}] }
}
