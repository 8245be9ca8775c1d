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

func (w *Workspace) vetServers(r *Result) error {
	rules := serversPolicy{RequirePinned: true, RequireReview: true}
	if err := w.root.policy(serversPolicyFile, &rules); err != nil {
		return err
	}
	if err := checkPatterns(w.root.path(serversPolicyFile), rules.SecretVariables...); err != nil {
		return err
	}
	where := w.profile.Servers
	if where.ConfigFile == "" && !where.RepoConfigs {
		return cannotJudge("the profile names no MCP config; set mcp_servers.config_file or mcp_servers.repo_configs")
	}
	details := ServersDetails{ConfigFile: where.ConfigFile}
	if where.ConfigFile != "" {
		inv, err := w.namedConfig()
		if err != nil {
			return err
		}
		if len(inv.Servers)+len(inv.Problems()) == 0 {
			r.warn("%s defines no servers", where.ConfigFile)
		}
		opts := w.vetting(w.root)
		opts.Reviewed, opts.HowToReview = hasTrustReview, `Add "trust_review": {"reviewer", "date", "notes"} to its entry.`
		reportIgnored(inv, opts.Root, r.fail)
		details.Findings = rules.judge(r, inv, opts)
	}
	if where.RepoConfigs {
		inv, err := w.repoConfigs()
		if err != nil {
			return err
		}
		log, err := w.readLog(serversLog)
		if err != nil {
			return err
		}
		opts := w.vetting(w.repo)
		opts.Reviewed = func(s discovery.Server) bool { return hasTrustReview(s) || log.state(w.serverSignOff(s)) == signed }
		opts.HowToReview = "Have it reviewed, then run `doorman agent approve`."
		reportIgnored(inv, opts.Root, r.warn)
		details.Findings = append(details.Findings, rules.judge(r, inv, opts)...)
	}
	r.Details = details
	return nil
}

func (w *Workspace) vetting(f folder) policy.Options {
	return policy.Options{Options: risk.Options{Machine: w.machine, Root: w.machine.Abs(f.Name())}}
}

func (w *Workspace) serverSignOff(s discovery.Server) logEntry {
	return logEntry{Server: w.vetting(w.repo).Portable(s), Profile: w.Profile}
}

// hasTrustReview wants a name: a bare true says that nobody in particular looked.
func hasTrustReview(s discovery.Server) bool {
	return slices.ContainsFunc(s.Definition.Other, func(p discovery.Pair) bool {
		return p.Name == "trust_review.reviewer" && !slices.Contains([]string{"", "null", "true", "false"}, strings.TrimSpace(p.Value.Reveal()))
	})
}

func (rules serversPolicy) judge(r *Result, inv discovery.Inventory, opts policy.Options) []risk.Finding {
	opts.SecretVariable = func(name string) bool {
		return slices.ContainsFunc(rules.SecretVariables, func(p pattern) bool { return p.MatchString(name) })
	}
	verdict := policy.Vet(inv, config.Policy{
		// Here a list that is left out allows nothing.
		AllowedCommands: append([]string{}, rules.Commands...), AllowedRemoteDomains: append([]string{}, rules.Domains...),
		RequirePinned: bool(rules.RequirePinned), ForbidLiteralSecrets: true, RequireReview: bool(rules.RequireReview),
	}, opts)
	for _, f := range slices.SortedStableFunc(slices.Values(verdict.Violations), inFileOrder) {
		r.fail("%s", describe(opts.Root, f))
	}
	for _, f := range verdict.Advisories {
		// A policy that asks for no pins has decided that already.
		if f.Severity >= risk.Medium && f.Rule != "unpinned-package" {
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
	return strings.TrimSuffix(fmt.Sprintf("%s:%d", path, line), ":0")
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
	file, err := inside("configs", w.profile.Servers.ConfigFile)
	if err != nil {
		return discovery.Inventory{}, err
	}
	saved, err := w.root.bytes(file)
	if missing(err) {
		err = cannotJudge("%s does not exist; correct mcp_servers.config_file in the profile", w.root.path(file))
	}
	if err != nil {
		return discovery.Inventory{}, err
	}
	return discovery.FromBytes(w.machine, w.machine.Abs(w.root.path(file)), saved), nil
}

// repoConfigs reads the configs that clients would load from the repository.
func (w *Workspace) repoConfigs() (discovery.Inventory, error) {
	files := map[string][]byte{}
	err := w.repo.walk(true, func(name string) (err error) {
		if discovery.IsConfig(name) {
			files[name], err = w.repo.bytes(name)
		}
		return err
	})
	return discovery.FromFiles(w.machine, w.vetting(w.repo).Root, files), err
}
