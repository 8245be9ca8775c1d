package launch

import (
	"maps"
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
	// qualifierSubdirectory is the folder of a repository that a Python package is built from.
	qualifierSubdirectory = "subdirectory"
)

// qualify adds values to a qualifier, which holds a set of them.
func (p *process) qualify(key string, values ...string) {
	if earlier := p.qualifiers[key]; earlier != "" {
		values = append(strings.Split(earlier, ","), values...)
	}
	if len(values) > 0 {
		p.qualifiers[key] = joinSet(values)
	}
}

// qualifyByCode makes words that run as code part of the identity, without showing them. With none it does nothing.
func (p *process) qualifyByCode(words ...string) {
	if len(words) == 0 {
		return
	}
	p.qualify(qualifierCode, digestOf(words))
	p.code = words
	for _, word := range words {
		p.qualifyByRelativePaths(word)
		p.qualifyByVariables(word)
	}
}

func digestOf(words []string) string { return identity.Digest(strings.Join(words, "\x00")) }

// allQualifiers returns a copy of the qualifiers so far, with those for the variables that load code.
func (p *process) allQualifiers() identity.Qualifiers {
	all := p.fork()
	for _, name := range slices.Sorted(maps.Keys(p.env)) {
		// A registry's variable counts only where a launcher reads it.
		if value := p.env[name]; value != "" && !choosesRegistry(name) {
			all.qualify(identity.QualifierLoader, name+":"+identity.Digest(value))
		}
	}
	return all.qualifiers
}

// joinSet writes values in order and once each, with commas between them.
func joinSet(values []string) string {
	sorted := slices.Sorted(slices.Values(values))
	return strings.Join(slices.Compact(sorted), ",")
}
