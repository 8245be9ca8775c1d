package agent

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/risk/policy"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
)

const serversPolicyFile = "policies/mcp_server_allowlist.yaml"

type serversPolicy struct {
	Commands        []string  `yaml:"allowed_commands"`
	Domains         []string  `yaml:"allowed_remote_domains"`
	SecretVariables []pattern `yaml:"secret_env_key_patterns"`
	RequirePinned   boolean   `yaml:"require_pinned_version"`
	RequireReview   boolean   `yaml:"require_trust_review"`
}

// ServersDetails are the details of the MCP gate.
type ServersDetails struct {
	ConfigFile string `json:"config_file"`
	// Findings are the violations, then the advisories, as a scan reports them.
	Findings []risk.Finding `json:"findings"`
}

func (w *Workspace) checkServers(r *Result) error {
	rules := serversPolicy{RequirePinned: true, RequireReview: true}
	if err := w.root.readPolicy(serversPolicyFile, &rules); err != nil {
		return err
	}
	if err := checkPatterns(w.root.path(serversPolicyFile), rules.SecretVariables...); err != nil {
		return err
	}
	where := w.profile.Servers
	if where.ConfigFile == "" && !where.RepoConfigs {
		return violationf("the profile names no MCP config; set mcp_servers.config_file or mcp_servers.repo_configs")
	}
	details := ServersDetails{ConfigFile: where.ConfigFile}
	if where.ConfigFile != "" {
		findings, err := w.checkNamedConfig(r, rules)
		if err != nil {
			return err
		}
		details.Findings = findings
	}
	if where.RepoConfigs {
		findings, err := w.checkRepoConfigs(r, rules)
		if err != nil {
			return err
		}
		details.Findings = append(details.Findings, findings...)
	}
	r.Details = details
	return nil
}

func (w *Workspace) checkNamedConfig(r *Result, rules serversPolicy) ([]risk.Finding, error) {
	inv, err := w.namedConfig()
	if err != nil {
		return nil, err
	}
	if len(inv.Servers) == 0 && len(inv.Problems()) == 0 {
		r.warn("%s defines no servers", w.profile.Servers.ConfigFile)
	}
	opts := w.vetOptions(w.root)
	opts.Reviewed = hasTrustReview
	opts.HowToReview = `Add "trust_review": {"reviewer", "date", "notes"} to its entry.`
	reportIgnored(inv, opts.Root, r.fail)
	return rules.apply(r, inv, opts), nil
}

func (w *Workspace) checkRepoConfigs(r *Result, rules serversPolicy) ([]risk.Finding, error) {
	inv, err := w.repoConfigs()
	if err != nil {
		return nil, err
	}
	log, err := w.readLog(serversLog)
	if err != nil {
		return nil, err
	}
	opts := w.vetOptions(w.repo)
	opts.Reviewed = func(s discovery.Server) bool { return hasTrustReview(s) || log.state(w.serverSignOff(s)) == signed }
	opts.HowToReview = "Have it reviewed, then run `doorman agent approve`."
	reportIgnored(inv, opts.Root, r.warn)
	return rules.apply(r, inv, opts), nil
}

// vetOptions are those for the configs in a folder.
func (w *Workspace) vetOptions(f folder) policy.Options {
	return policy.Options{Options: risk.Options{Machine: w.machine, Root: w.machine.Abs(f.Name())}}
}

func (w *Workspace) serverSignOff(s discovery.Server) logEntry {
	return logEntry{Server: w.vetOptions(w.repo).Portable(s), Profile: w.Profile}
}

// hasTrustReview wants a reviewer's name, since a bare true does not say who looked.
func hasTrustReview(s discovery.Server) bool {
	notNames := []string{"", "null", "true", "false"}
	return slices.ContainsFunc(s.Definition.Other, func(p discovery.Pair) bool {
		return p.Name == "trust_review.reviewer" && !slices.Contains(notNames, strings.TrimSpace(p.Value.Reveal()))
	})
}

func (rules serversPolicy) apply(r *Result, inv discovery.Inventory, opts policy.Options) []risk.Finding {
	opts.SecretVariable = func(name string) bool {
		return slices.ContainsFunc(rules.SecretVariables, func(p pattern) bool { return p.MatchString(name) })
	}
	verdict := policy.Vet(inv, config.Policy{
		// To Vet a nil list allows everything, but here a list that is left out allows nothing.
		AllowedCommands:      append([]string{}, rules.Commands...),
		AllowedRemoteDomains: append([]string{}, rules.Domains...),
		RequirePinned:        bool(rules.RequirePinned),
		ForbidLiteralSecrets: true,
		RequireReview:        bool(rules.RequireReview),
	}, opts)
	for _, f := range slices.SortedStableFunc(slices.Values(verdict.Violations), inFileOrder) {
		r.fail("%s", describe(opts.Root, f))
	}
	for _, f := range verdict.Advisories {
		// An unpinned package is only an advisory when the policy has chosen not to require pins.
		if f.Severity >= risk.Medium && !f.Breaks(risk.UnpinnedPackage) {
			r.warn("%s", describe(opts.Root, f))
		}
	}
	return slices.Concat(verdict.Violations, verdict.Advisories)
}

// reportIgnored lists the entries that were not vetted, because no client would start them.
func reportIgnored(inv discovery.Inventory, root string, report func(format string, args ...any)) {
	for _, c := range inv.Configs {
		for _, entry := range c.Ignored {
			report("[%s] %s (%s)", entry.Name, entry.Reason, position(root, c.Path, entry.Line))
		}
	}
}

func inFileOrder(a, b risk.Finding) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
}

func position(root, path string, line int) string {
	if rel, ok := host.Within(root, path); ok {
		path = filepath.ToSlash(rel)
	}
	if line == 0 {
		return path
	}
	return fmt.Sprintf("%s:%d", path, line)
}

func describe(root string, f risk.Finding) string {
	text := fmt.Sprintf("%s (%s, %s). %s", f.Message, f.Rule, position(root, f.Path, f.Line), f.Fix)
	if f.Server == "" {
		return text
	}
	return "[" + f.Server + "] " + text
}

// namedConfig reads the profile's config_file, which no client owns.
func (w *Workspace) namedConfig() (discovery.Inventory, error) {
	file, err := pathInside("configs", w.profile.Servers.ConfigFile)
	if err != nil {
		return discovery.Inventory{}, err
	}
	saved, err := w.root.readBytes(file)
	if isMissing(err) {
		return discovery.Inventory{}, violationf("%s does not exist; correct mcp_servers.config_file in the profile", w.root.path(file))
	}
	if err != nil {
		return discovery.Inventory{}, err
	}
	return discovery.FromBytes(w.machine, w.machine.Abs(w.root.path(file)), saved), nil
}

// repoConfigs reads the configs that clients would load from the repository.
func (w *Workspace) repoConfigs() (discovery.Inventory, error) {
	files := map[string][]byte{}
	err := w.repo.walk(isGenerated, func(name string) error {
		if !discovery.IsConfig(name) {
			return nil
		}
		saved, err := w.repo.readBytes(name)
		files[name] = saved
		return err
	})
	if err != nil {
		return discovery.Inventory{}, err
	}
	return discovery.FromFiles(w.machine, w.machine.Abs(w.repo.Name()), files), nil
}
