package builtin

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/poller/builtin/scratch"
	"github.com/doorman/doorman/registry"
)

// This file fills in the variables of a definition that is launched.

// variables returns the only ones that are expanded in a definition: the folders that clients supply, and its credentials.
func (g Grader) variables(server discovery.Server, workspace string, credentials []config.Credential) map[string]string {
	configDir := filepath.Dir(server.Config)
	known := map[string]string{
		"HOME":               g.Machine.Home,
		"USERPROFILE":        g.Machine.Home,
		"userHome":           g.Machine.Home,
		"workspaceFolder":    workspace,
		"workspaceRoot":      workspace,
		"CLAUDE_PROJECT_DIR": workspace,
		"PWD":                workspace,
		"CLAUDE_PLUGIN_ROOT": strings.TrimSuffix(configDir, ".claude-plugin"),
		"extensionPath":      configDir,
		"pathSeparator":      string(filepath.Separator),
	}
	for _, c := range credentials {
		known[c.Env] = g.secret(c)
	}
	return known
}

// expand fills in ~ and the ${variables} that are known, and the defaults of those that are not.
func expand(text string, known map[string]string) string {
	if text == "~" || strings.HasPrefix(text, "~/") {
		text = known["HOME"] + text[1:]
	}
	variable := regexp.MustCompile(`\$\{(?:env:)?(\w+)(:-[^}]*)?\}`)
	return variable.ReplaceAllStringFunc(text, func(reference string) string {
		parts := variable.FindStringSubmatch(reference)
		if value, ok := known[parts[1]]; ok {
			return value
		}
		if fallback, ok := strings.CutPrefix(parts[2], ":-"); ok {
			return fallback
		}
		return reference
	})
}

func expandAll(words []string, known map[string]string) []string {
	for i, word := range words {
		words[i] = expand(word, known)
	}
	return words
}

// settings returns the variables of a server that an agent is to call: its credentials, and those of its
// config that hold no secret and need none of the user's variables. withheld names the config's others.
func (l localLaunch) settings(known map[string]string) (values map[string]string, withheld []string) {
	values = map[string]string{}
	for _, pair := range l.server.Definition.Env {
		_, isSecret := secrets.InValue(pair.Name, pair.Value.Reveal())
		value := expand(pair.Value.Reveal(), known)
		if !isSecret && !secrets.Reference(value) && !isSystemVariable(pair.Name) {
			values[pair.Name] = value
		}
	}
	for _, c := range l.credentials {
		values[c.Env] = known[c.Env]
	}
	for _, name := range registry.Union(l.server.EnvNames, l.server.Invocation.Variables...) {
		if _, given := values[name]; !given && !isSystemVariable(name) {
			withheld = append(withheld, name)
		}
	}
	return values, withheld
}

// isSystemVariable reports one that a box or a scratch home has its own value for.
func isSystemVariable(name string) bool {
	return name == "PATH" || name == "HOME" || scratch.RegistryVariable(name)
}

func pairsOf(values map[string]string) []string {
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, name+"="+value)
	}
	return pairs
}
