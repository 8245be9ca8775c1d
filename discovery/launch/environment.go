package launch

import (
	"path"
	"slices"
	"strings"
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
