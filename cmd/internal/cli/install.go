package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/enforce/doctor"
	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/cmd/internal/enforce/install"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

type installer struct {
	wiringFlags
	plugin bool
}

type installResult struct {
	wiringResult
	// Registry is the user's, if it had to be created.
	Registry string            `json:"created_registry,omitempty"`
	Blocked  []riskmap.Blocked `json:"blocked"`
	Proofs   []clientProof     `json:"proofs"`
	NPM      []doctor.Trace    `json:"npm_tool"`
}

type clientProof struct {
	Client   hook.Client   `json:"client"`
	Outcomes install.Proof `json:"outcomes"`
}

func installCommand(a *app) *cobra.Command {
	c := &installer{wiringFlags: wiringFlags{app: a}}
	cmd := &cobra.Command{
		Use:   "install [CLIENT...]",
		Short: "Wire the gate into clients, and prove that it works",
		Long: `Install adds the gate to the hook settings of the named clients: claude-code,
cursor, codex, gemini or windsurf. Without names it takes those that are on this
machine, or else Claude Code. It keeps the files' comments and other hooks,
replaces the hook of the npm tool clembot-doorman, and is safe to run again.

It creates your registry if you have none, and lists the servers that are now
blocked. Then it runs the installed command against scratch registries, and
exits 1 unless that passes and blocks as it should.

To log unknown servers before you block them, set mode = "monitor" under [gate]
in ~/.doorman/doorman.toml.`,
		Example: `  doorman install
  doorman install claude-code --plugin
  doorman install cursor codex --scope project --dry-run`,
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	c.add(cmd)
	cmd.Flags().BoolVar(&c.plugin, "plugin", false, "also copy the Claude Code plugin as plain files: /doorman, /vet, the subagent and the server")
	return cmd
}

func (c *installer) run(ctx context.Context, args []string) error {
	present := install.Present(c.machine)
	if len(present) == 0 || c.plugin && present[0] != hook.ClaudeCode {
		present = slices.Insert(present, 0, hook.ClaudeCode)
	}
	request, err := c.request(args, present)
	if err != nil {
		return err
	}
	request.Plugin = c.plugin
	if request.Binary, err = jobBinary(); err != nil {
		return err
	}
	result, err := c.install(ctx, request)
	if err != nil {
		return err
	}
	if *c.format == "json" {
		err = writeJSON(c.stdout, result)
	} else {
		c.render(result)
	}
	if err != nil {
		return err
	}
	return c.conclude(request, result)
}

func (c *installer) install(ctx context.Context, request install.Request) (installResult, error) {
	plan, err := install.Install(request)
	result := installResult{wiringResult: wiringResult{c.dryRun, plan.Steps}}
	if err != nil {
		return result, err
	}
	// A damaged registry would make the new hook block every call.
	if err := c.session().MachineRegistries().Err; err != nil {
		return result, fmt.Errorf("%w; nothing was changed", err)
	}
	if result.Blocked, err = c.wouldBlock(ctx, func(s discovery.Server) bool {
		_, here := host.Within(c.machine.Project(), s.Project)
		return slices.Contains(request.Clients, hook.Client(s.Client)) && (request.Scope == clients.User || here || s.Project == "")
	}); err != nil {
		return result, err
	}
	own := registry.User(c.machine)
	if !own.Exists() {
		result.Registry = own.Dir
	}
	if c.dryRun {
		return result, nil
	}
	if result.Registry != "" {
		if _, err := registry.Create(own); err != nil {
			return result, err
		}
	}
	if err := plan.Apply(); err != nil {
		return result, err
	}
	for _, client := range request.Clients {
		proof, err := install.ProveWired(ctx, c.machine, install.Target{Client: client, Scope: request.Scope})
		if err != nil {
			return result, unfinished(err)
		}
		result.Proofs = append(result.Proofs, clientProof{client, proof})
	}
	result.NPM = doctor.Traces(ctx, c.machine)
	return result, nil
}

func (c *installer) render(r installResult) {
	c.saySteps(r.Steps)
	if r.Registry != "" && c.dryRun {
		c.say("Would create an empty registry in %s", c.machine.Tilde(r.Registry))
	} else if r.Registry != "" {
		c.say("Created an empty registry in %s", c.machine.Tilde(r.Registry))
	}
	if len(r.Blocked) > 0 {
		c.say("")
		c.say("These servers of yours would now be blocked:")
		c.listBlocked(c.stdout, r.Blocked)
	}
	if slices.ContainsFunc(r.Blocked, func(b riskmap.Blocked) bool { return !b.Denied }) {
		c.say("Run `doorman allow --installed` to decide on each.")
	}
	for _, p := range r.Proofs {
		c.say("")
		c.say("Ran the installed command as %s does:", clients.Title(string(p.Client)))
		for _, o := range p.Outcomes {
			c.say("  %-6s  %s", map[bool]string{true: "ok", false: "FAILED"}[o.Proved], o.Claim)
		}
	}
	c.sayTraces(r.NPM)
}

// conclude says what stands between the wired hooks and a working gate.
func (c *installer) conclude(request install.Request, r installResult) error {
	registries := c.session().Registries()
	if registries.Err != nil {
		c.note("the gate blocks every server in this project until this is repaired: %v", registries.Err)
	}
	for _, layer := range registries.Layers {
		if layer.Ignored != "" && layer.Scope == registry.ScopeProject {
			c.note("the allows in %s do not count: %s", c.machine.Tilde(layer.Dir), layer.Ignored)
		}
	}
	if settings, err := c.session().SettingsFiles().Load(); err == nil && settings.Gate.Monitors() {
		c.note("monitor mode is on, so servers that are not denied still pass; `doorman log --verdict block` shows what enforcing would stop")
	}
	for _, client := range request.Clients {
		target := install.Target{Client: client, Scope: request.Scope}
		if target.Shared() {
			c.note("%s has no local settings file, so %s names this machine's doorman; do not commit that", clients.Title(string(client)), c.machine.Tilde(target.Files(c.machine)[0]))
		}
		if caveat := install.Caveat(client); caveat != "" {
			c.note("%s", caveat)
		}
		if off, found := doctor.OffSwitch(c.machine, client, request.Scope); found {
			c.note("%s will not run the hook: %s. %s", clients.Title(string(client)), off.Message, off.Fix)
		}
	}
	for _, p := range r.Proofs {
		if err := p.Outcomes.Failure(); err != nil {
			return exitError{exitFailed, fmt.Errorf("%s: %w; `doorman uninstall %s --scope %s` takes the hook out", p.Client, err, p.Client, request.Scope)}
		}
	}
	return nil
}
