package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/diffs/job"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
)

type allow struct {
	decide
	tools, reasons []string
	installed, yes bool
}

func allowCommand(a *app) *cobra.Command {
	c := &allow{decide: decide{app: a}}
	cmd := &cobra.Command{
		Use:   "allow SERVER | --installed",
		Short: "Allow a server on your own word",
		Long: `Allow records your decision in your own registry, or with --scope project in the
project's. SERVER is a name from a config, a tool name, a URL, a purl, a pattern, or
the package or host of one of your servers. A name is bound to the server that it
stands for now, and to its pinned version if it has one.

With --installed it lists your servers that the gate would block, with their risk,
and asks about each. Without a terminal it reads the answers from stdin, one a line;
no answer is no.

--tool is a standing yes to the gate's prompts about one tool. --reason narrows it
to the prompts with that code, as a refusal or doorman log names it.

A server that is denied or hard-failed cannot be allowed; see doorman lift.`,
		Example: `  doorman allow wiki --why "run by the docs team" --expires 90d
  doorman allow pkg:npm/@acme/files@1.2.0 --scope project
  doorman allow 'https://*.corp.example/*'
  doorman allow wiki --tool delete_page --reason tool_critical
  doorman allow --installed`,
		Args: c.checkArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if c.installed {
				return c.runInstalled(cmd.Context())
			}
			return c.run(cmd.Context(), args[0])
		},
	}
	c.addFlags(cmd)
	c.addExpiry(cmd)
	cmd.Flags().StringArrayVar(&c.tools, "tool", nil, "let the tool `NAME` through the gate without a prompt")
	cmd.Flags().StringArrayVar(&c.reasons, "reason", nil, "with --tool, settle only the prompts with this reason `CODE`")
	cmd.Flags().BoolVar(&c.installed, "installed", false, "ask about each of your servers that the gate would block")
	cmd.Flags().BoolVar(&c.yes, "yes", false, "with --installed, allow all that are not denied, without asking")
	return cmd
}

func (c *allow) checkArgs(cmd *cobra.Command, args []string) error {
	for _, code := range c.reasons {
		if !slices.Contains(gate.Approvable(), gate.Code(code)) {
			return fmt.Errorf("--reason takes one of the codes %v, not %q; your own words go in --why", gate.Approvable(), code)
		}
	}
	switch {
	case len(c.reasons) > 0 && len(c.tools) == 0:
		return errors.New("--reason narrows the approval of a tool; name that with --tool")
	case c.installed && len(args)+len(c.tools) > 0:
		return errors.New("--installed goes through all of your servers; leave out the server and --tool")
	case c.installed:
		return nil
	case c.yes:
		return errors.New("--yes answers the questions of --installed; leave it out")
	}
	return oneServer(cmd, args)
}

func (c *allow) run(ctx context.Context, argument string) error {
	at := c.location()
	saved, err := c.open(at)
	if err != nil {
		return err
	}
	nearby, err := job.Nearby(ctx, c.session(), saved)
	if err != nil {
		return err
	}
	n, err := nearby.ToAllow(argument, saved)
	if err != nil {
		return c.sayWhich("allow", at, err)
	}
	allowed, err := c.record(ctx, saved, []standing.Named{n})
	if err != nil {
		return err
	}
	admitted, others := nearby.Admitted(n)
	results := c.results("allow", at, allowed)
	results[0].Covers = covered(admitted)
	if err := c.reportAllowed(results); err != nil {
		return err
	}
	if n.Typed && len(others) > 0 {
		c.note("%s has other arguments or code, and needs an allow of its own", others[0].Identity.Labelled(others[0].Name))
	}
	judge := c.session().Judge()
	if n.Identity.IsZero() {
		c.note("no config says which server %s is, so this allows the name alone; if a project defines it, run this again there", n.Name)
	} else if len(n.Versions) > 0 && allowed[0].Changed && !c.onlyTeamAllows(at, judge.Registries()) {
		c.note("the allow is for version %s; `doorman allow %s` allows any", strings.Join(n.Versions, ", "), escape.Shell(n.Identity.String()))
	}
	c.warnIfIneffective(judge, at, n)
	return nil
}

// record stops at a refusal, except that --installed goes on to the next server.
func (c *allow) record(ctx context.Context, saved *registry.Registry, named []standing.Named) ([]job.Decided, error) {
	expires, err := c.expiry()
	if err != nil {
		return nil, err
	}
	request := job.Allow{Edit: c.edit(saved, "allow"), Why: c.why, Expires: expires, Approvals: c.approvals(), Refused: c.refusal}
	if c.installed {
		request.Refused = func(n standing.Named, err error) error {
			c.note("%v", c.refusal(n, err))
			return nil
		}
	}
	return request.Run(ctx, named)
}

// approvals returns one for each tool and each reason.
func (c *allow) approvals() registry.Approvals {
	var all registry.Approvals
	for _, tool := range c.tools {
		if len(c.reasons) == 0 {
			all = append(all, registry.Approval{Tool: tool})
		}
		for _, reason := range c.reasons {
			all = append(all, registry.Approval{Tool: tool, Reason: reason})
		}
	}
	return all
}

func (c *allow) reportAllowed(results []decisionResult) error {
	var approved []string
	for _, approval := range c.approvals() {
		approved = append(approved, approval.String())
	}
	return c.report(results, func(r decisionResult) string {
		text := c.sentence(r, "allow", "Allowed")
		if len(approved) > 0 && r.Changed {
			text += " That approves " + strings.Join(approved, ", ") + "."
		}
		return text
	})
}

// warnIfIneffective says so when an allow will not let its server through in this folder.
func (c *allow) warnIfIneffective(judge *standing.Judge, at registry.Location, n standing.Named) {
	if warning := c.whyIneffective(judge, at, n); warning != "" {
		c.note("%s", warning)
	}
}

func (c *allow) whyIneffective(judge *standing.Judge, at registry.Location, n standing.Named) string {
	judged := judge.Here(n.Server()).Standing
	layers := judge.Registries().Layers
	layer := slices.IndexFunc(layers, func(l registry.Layer) bool { return l.Dir == at.Dir })
	teamOnly := c.onlyTeamAllows(at, judge.Registries())
	switch {
	case judged.Err != nil:
		return fmt.Sprintf("the gate blocks every call until this is repaired: %v", judged.Err)
	case judged.Status == registry.Denied:
		return fmt.Sprintf("this has no effect here: %s is denied (%s)", judged.Entry.Key, judged.Entry.Reason())
	case judged.Status.Allowed() && len(c.tools) == 0:
		return ""
	case teamOnly && judged.Status.Allowed():
		return "this has no effect here: the team registry is exclusive; ask whoever keeps it to approve the tool"
	case teamOnly:
		request := registry.RequestCommand(escape.Shell(cmp.Or(n.Name, n.Identity.WithVersion(n.Server().Version))))
		return "this has no effect here: the team registry is exclusive; ask the team with `" + request + "`"
	case layer >= 0 && layers[layer].Ignored != "":
		return "this has no effect here: " + layers[layer].Ignored
	case judged.Status.Allowed():
		return ""
	case c.dryRun:
		// The allow was not written, so the rest cannot be told.
		return ""
	case layer < 0:
		return notInForce
	case judged.Status == registry.UntrustedName:
		return "this has no effect here: a name alone does not admit what an untrusted project defines"
	}
	return ""
}

// onlyTeamAllows reports whether the team's exclusive list switches off the allows of a registry that is in force here.
func (c *allow) onlyTeamAllows(at registry.Location, inForce registry.Set) bool {
	return inForce.TeamOnly() && c.session().InForce(at)
}
