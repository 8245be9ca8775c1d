package discovery

import (
	"bytes"
	"path/filepath"

	"github.com/doorman/doorman/discovery/clients"
)

// guess returns how to read a file that the user named and that no client is
// known to read: the first syntax in which it has servers, else the likeliest one.
func (r *reader) guess(path string) source {
	content, _ := r.read(path)
	formats := candidateFormats(path, content)
	src := source{Place: clients.Place{Client: clients.Unknown, Scope: clients.Project}, path: path, project: filepath.Dir(path)}
	for _, format := range formats {
		src.Format = format
		if f := r.open(src); f != nil && f.entries() != nil {
			return src
		}
	}
	src.Format = formats[0]
	return src
}

// candidateFormats returns the formats to try, the likeliest first.
func candidateFormats(path string, content []byte) []*clients.Format {
	syntax, _ := clients.SyntaxOf(filepath.ToSlash(path))
	formats := []*clients.Format{clients.Guess(syntax), {Shape: clients.Bundle}, clients.Guess(clients.JSON5)}
	// YAML reads much broken JSON as something else, which would hide the fault.
	if bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) {
		return formats
	}
	agent := clients.Guess(clients.Frontmatter)
	agent.Marker = "mcpServers"
	return append(formats, clients.Guess(clients.TOML), agent, clients.Guess(clients.YAML), clients.Guess(clients.Shell))
}
