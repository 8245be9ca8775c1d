package launch

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
)

// loaderVariables make a runtime or a launcher load other code.
var loaderVariables = []string{
	"NODE_OPTIONS", "NODE_PATH", "BUN_OPTIONS",
	"NPM_CONFIG_NODE_OPTIONS", "NPM_CONFIG_SCRIPT_SHELL", "NPM_CONFIG_PACKAGE", "NPM_CONFIG_CALL",
	"NPM_CONFIG_USERCONFIG", "NPM_CONFIG_GLOBALCONFIG",
	"PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "UV_CONFIG_FILE", "UV_OVERRIDE", "PIP_CONFIG_FILE",
	"LD_PRELOAD", "LD_AUDIT", "LD_LIBRARY_PATH", "DYLD_INSERT_LIBRARIES", "DYLD_LIBRARY_PATH",
	"BASH_ENV", "ZDOTDIR",
	"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS",
	"RUBYOPT", "RUBYLIB", "PERL5OPT", "PERL5LIB", "DOTNET_STARTUP_HOOKS",
}

// choosesRegistry reports whether a variable says where some launcher downloads from.
func choosesRegistry(name string) bool {
	forNpmScope := strings.HasPrefix(name, "NPM_CONFIG_@") && strings.HasSuffix(name, ":REGISTRY")
	return forNpmScope || name == npmRegistryVariable || name == goProxyVariable ||
		slices.Contains(otherNpmRegistryVariables, name) || slices.Contains(pythonIndexVariables, name)
}

// setVariable keeps a variable, and notes it apart if it changes the code that runs.
func (p *process) setVariable(name, value string) {
	value = WithFallbacks(value)
	p.variables[name] = value
	name = strings.ToUpper(name)
	findsProjectPrograms := name == "PATH" && p.searchesProject(value)
	if findsProjectPrograms || slices.Contains(loaderVariables, name) || choosesRegistry(name) {
		p.env[name] = value
	}
}

// assign applies a NAME=value word, and reports whether the word is one.
func (p *process) assign(word string) bool {
	name, value, hasValue := strings.Cut(word, "=")
	if !hasValue || !isVariableName(name) {
		return false
	}
	p.setVariable(name, value)
	return true
}

// takeAssignments applies the NAME=value words before a command, and returns that command.
func (p *process) takeAssignments(words []string) (argv []string) {
	for len(words) > 0 && p.assign(words[0]) {
		words = words[1:]
	}
	return words
}

// searchesProject reports whether a value of PATH lets the project supply programs.
func (p *process) searchesProject(searchPath string) bool {
	separator := ":"
	if strings.ContainsAny(searchPath, `;\`) {
		separator = ";"
	}
	// The colon in ${env:PATH} is no separator.
	searchPath = strings.ReplaceAll(searchPath, "env:", "")
	return slices.ContainsFunc(strings.Split(searchPath, separator), func(dir string) bool {
		// The "/." keeps it a path when dir is ".", which Join drops.
		return dir != "" && p.suppliedByProject(path.Join(dir, "program")+"/.")
	})
}

// qualifyByVariables adds the values that the definition itself gives to the variables in some code, as in sh -c 'npx $PACKAGE'.
func (p *process) qualifyByVariables(code string) {
	for _, name := range secrets.Variables(code) {
		value, isSet := p.variables[name]
		if _, isSecret := secrets.InValue(name, value); !isSet || isSecret || secrets.SecretName(name) {
			continue
		}
		if p.usesNewerRule() {
			p.qualify(identity.QualifierArguments, digestOf([]string{name, value}))
		} else {
			p.former.Unrecorded = true
		}
	}
}

// qualifyByTargetVariables adds the servers that a bridge is given in its variables instead of its arguments.
func (p *process) qualifyByTargetVariables(style argumentStyle) {
	for name, value := range p.variables {
		if !isServerAddress(name, value, style) {
			continue
		}
		if p.usesNewerRule() {
			// A variable's value is never shown.
			p.qualify(identity.QualifierArguments, digestOf([]string{secretFreeAddress(value)}))
			p.suspectAddress(value)
		} else {
			p.former.Unrecorded = true
		}
	}
}

// isServerAddress tells the address of an MCP server from that of an API or a proxy, which is a setting.
func isServerAddress(name, value string, style argumentStyle) bool {
	if !isWebAddress(value) || endsInOneOf(name, []string{"proxy"}) {
		return false
	}
	address, err := url.Parse(value)
	hasEndpoint := err == nil && endsInOneOf(address.Path, []string{"mcp", "sse"})
	words := nameWords(name)
	saysTarget := func(word string) bool {
		return slices.Contains([]string{"remote", "server", "target", "upstream"}, word)
	}
	isNamed := slices.Contains(words, "mcp") && slices.ContainsFunc(words, saysTarget)
	return hasEndpoint || isNamed || style == servers
}
