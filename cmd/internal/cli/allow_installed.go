package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/registry"
)

func (c *allow) runInstalled(ctx context.Context) error {
	at := c.location()
	// Whatever would refuse the answers is better heard before the questions.
	_, badExpiry := c.expiry()
	saved, damaged := c.open(at)
	_, otherDamaged := c.session().Others(at)
	if err := cmp.Or(badExpiry, damaged, otherDamaged); err != nil {
		return err
	}
	blocked, err := c.wouldBlock(ctx, func(s discovery.Server) bool {
		if at.Project == "" || c.dir != "" {
			return true
		}
		// A project's registry is shared, so it takes none of the user's personal servers.
		_, inside := host.Within(at.Project, s.Config)
		return inside && s.Project != ""
	})
	if err != nil {
		return err
	}
	out := c.stdout
	if *c.format == "json" {
		out = c.stderr
	}
	if len(blocked) == 0 {
		fmt.Fprintln(out, "The gate would block none of your servers.")
		return c.report(nil, nil)
	}
	fmt.Fprintln(out, "The gate would block these servers:")
	c.listBlocked(out, blocked)
	if c.onlyTeamAllows(at, c.session().Registries()) {
		c.note("the team registry is exclusive, so your allows have no effect here; ask for each with `%s`", registry.RequestCommand("SERVER"))
	}

	var named []standing.Named
	for _, b := range c.choose(blocked) {
		named = append(named, standing.NamedBy(standing.SeenFrom(c.machine, at, b.Definitions)))
	}
	if len(named) == 0 {
		fmt.Fprintln(out, "Nothing was allowed.")
		return c.report(nil, nil)
	}
	allowed, err := c.record(ctx, saved, named)
	if err != nil {
		return err
	}
	if err := c.reportAllowed(c.results("allow", at, allowed)); err != nil {
		return err
	}
	if len(allowed) > 0 {
		c.warnIfIneffective(c.session().Judge(), at, named[0])
	}
	return nil
}

// choose asks about each server that is not denied. The end of the input answers no to the rest.
func (c *allow) choose(blocked []riskmap.Blocked) (chosen []riskmap.Blocked) {
	blocked = slices.DeleteFunc(blocked, func(b riskmap.Blocked) bool { return b.Denied })
	if c.yes {
		return blocked
	}
	answers := bufio.NewScanner(c.stdin)
	for _, b := range blocked {
		answer, answered := c.ask(answers, fmt.Sprintf("Allow %s, risk %s? [y/N/q]", b.Identity.Labelled(b.Name), b.Risk))
		if !answered {
			c.note("no answer, so the rest stay blocked; --yes allows them without asking")
			break
		}
		switch {
		case isYes(answer):
			chosen = append(chosen, b)
		case answer == "q", answer == "quit":
			return chosen
		}
	}
	return chosen
}

// wouldBlock returns the chosen ones of the user's servers that the gate would block.
func (a *app) wouldBlock(ctx context.Context, chosen func(discovery.Server) bool) ([]riskmap.Blocked, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	inv, err := a.session().InUse(ctx)
	if err != nil {
		return nil, err
	}
	for _, problem := range inv.Problems() {
		a.note("some servers may be missing from the list: %v", problem)
	}
	return riskmap.WouldBlock(inv, riskmap.Options{Session: a.session(), Settings: settings}, chosen)
}

func (a *app) listBlocked(w io.Writer, blocked []riskmap.Blocked) {
	for _, b := range blocked {
		where := "in " + a.machine.Tilde(b.Configs[0])
		if more := len(b.Configs) - 1; more > 0 {
			where += fmt.Sprintf(" and %d more", more)
		}
		if b.Denied {
			where += "; denied, so it cannot be allowed"
		} else if b.Note != "" {
			where += "; " + b.Note
		}
		fmt.Fprintf(w, "  risk %-8s  %s\n", b.Risk, escape.Line(b.Identity.Labelled(b.Name)))
		for _, detail := range []string{where, b.Finding} {
			if detail != "" {
				fmt.Fprintf(w, "%17s%s\n", "", escape.Line(detail))
			}
		}
	}
}
