package launch

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// Qualifiers beyond those of package identity.
const (
	// qualifierLauncher is a launcher or wrapper that is one of the project's own files.
	qualifierLauncher = "launcher"
	// qualifierCode is a digest of code or commands written in the definition itself.
	qualifierCode = "code"
	// qualifierTarget is the server behind a bridge that has qualifiers of its own.
	qualifierTarget = "target"
)

// change adds values to a qualifier's sorted set.
func (p *process) change(key string, values ...string) {
	if p.changes[key] != "" {
		values = append(strings.Split(p.changes[key], ","), values...)
	}
	if len(values) > 0 {
		p.changes[key] = strings.Join(slices.Compact(slices.Sorted(slices.Values(values))), ",")
	}
}

// code makes words that run as code part of the identity, without showing them.
func (p *process) code(words ...string) {
	if len(words) > 0 {
		p.change(qualifierCode, identity.Digest(strings.Join(words, "\x00")))
	}
}

// set notes a variable if it changes the code that runs.
func (p *process) set(name, value string) {
	name, value = strings.ToUpper(name), Fallbacks(value)
	switch {
	case name == "PATH" && !p.searchesProject(value):
	case name == "PATH" || loader(name) || choosesRegistry(name):
		p.env[name] = value
	}
}

// assign is set for a NAME=value word. It reports whether the word is one.
func (p *process) assign(word string) bool {
	name, value, ok := strings.Cut(word, "=")
	if ok = ok && variableName(name); ok {
		p.set(name, value)
	}
	return ok
}

// searchesProject reports whether a search path lets the project supply programs.
func (p *process) searchesProject(search string) bool {
	separator := ":"
	if strings.ContainsAny(search, `;\`) {
		separator = ";"
	}
	search = strings.ReplaceAll(search, "env:", "")
	return slices.ContainsFunc(strings.Split(search, separator), func(dir string) bool {
		return dir != "" && p.planted(path.Join(dir, "program")+"/.")
	})
}

// loader reports whether a variable makes a runtime or launcher load other code.
func loader(name string) bool {
	switch name {
	case "NODE_OPTIONS", "NODE_PATH", "BUN_OPTIONS", "LD_PRELOAD", "LD_AUDIT", "LD_LIBRARY_PATH", "DYLD_INSERT_LIBRARIES", "DYLD_LIBRARY_PATH",
		"PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "BASH_ENV", "ZDOTDIR", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS",
		"RUBYOPT", "RUBYLIB", "PERL5OPT", "PERL5LIB", "DOTNET_STARTUP_HOOKS", "UV_CONFIG_FILE", "UV_OVERRIDE", "PIP_CONFIG_FILE",
		"NPM_CONFIG_NODE_OPTIONS", "NPM_CONFIG_SCRIPT_SHELL", "NPM_CONFIG_PACKAGE", "NPM_CONFIG_CALL", "NPM_CONFIG_USERCONFIG", "NPM_CONFIG_GLOBALCONFIG":
		return true
	}
	return false
}

func choosesRegistry(name string) bool {
	return slices.Contains(npmRegistryVariables, name) || slices.Contains(pythonIndexVariables, name) || name == "GOPROXY" ||
		strings.HasPrefix(name, "NPM_CONFIG_@") && strings.HasSuffix(name, ":REGISTRY")
}

func (p *process) qualifiers() identity.Qualifiers {
	all := p.fork()
	for _, name := range slices.Sorted(maps.Keys(p.env)) {
		if p.env[name] != "" && !choosesRegistry(name) {
			all.change(identity.QualifierLoader, name+":"+identity.Digest(p.env[name]))
		}
	}
	return all.changes
}

// registry spells the addresses that are not one of public without credentials, as one set.
func registry(addresses []string, public ...string) string {
	var others []string
	for _, address := range addresses {
		id, _ := Address(address)
		switch {
		case address == "" || slices.Contains(public, id.String()):
		case !id.IsZero():
			others = append(others, id.String())
		case reference(address):
			others = append(others, address)
		default:
			others = append(others, "~"+identity.Digest(address))
		}
	}
	slices.Sort(others)
	return strings.Join(slices.Compact(others), ",")
}
