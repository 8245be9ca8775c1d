package export

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/file/jsonedit"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// noServer keeps mcp.allowed from being empty, which Gemini CLI reads as no limit. It is excluded too.
const noServer = "doorman-allows-none"

// A definition is an item of mcpServers.
type definition struct {
	HTTP    string   `json:"httpUrl,omitzero"`
	SSE     string   `json:"url,omitzero"`
	Command string   `json:"command,omitzero"`
	Args    []string `json:"args,omitempty"`
	// Rest is what an administrator added, such as headers.
	Rest jsontext.Value `json:",embed"`
}

// gemini writes the system settings. Its lists match only names, so each name
// is also defined there, where no user or project can point it elsewhere.
func gemini(p *plan, existing []byte) ([]byte, error) {
	file := openSettings(existing)
	var defined map[string]definition
	var excluded []string
	file.get("/mcpServers", &defined)
	file.get("/mcp/excluded", &excluded)

	allowed, definitions := p.geminiAllows(defined)
	exclusions := p.geminiExclusions(allowed, excluded)
	if len(allowed) == 0 {
		allowed = []string{noServer}
	} else {
		p.note("Gemini CLI matches only names, so each allowed name is also defined in mcpServers, for every user; " +
			"add the headers and env that a server needs there")
	}
	file.set("/mcp/allowed", allowed)
	file.add("/mcp/excluded", exclusions...)
	file.setAll("/mcpServers", definitions...)
	p.noteLimits()
	return file.text()
}

// geminiAllows returns the sorted names to allow, and the definitions to write. One in the file that is allowed stays as it is.
func (p *plan) geminiAllows(defined map[string]definition) (allowed []string, definitions []jsonedit.Member) {
	for _, s := range p.byName() {
		old := defined[s.Key]
		switch {
		case p.admitsDefinition(s.Key, old):
			allowed = append(allowed, s.Key)
		case len(old.Rest) > 0:
			p.note("left out %s: the file's own definition of it is not what the registry allows", s.Key)
		default:
			allowed = append(allowed, s.Key)
			definitions = append(definitions, jsonedit.Member{Name: s.Key, Value: p.define(s)})
		}
	}
	for _, key := range p.nameOnly {
		if p.admitsDefinition(key, defined[key]) {
			allowed = append(allowed, key)
		} else {
			p.leaveOutName(key)
		}
	}
	return registry.Union(allowed), definitions
}

// geminiExclusions returns the names to add to those that are excluded already. allowed is sorted.
func (p *plan) geminiExclusions(allowed, excluded []string) (added []jsonedit.Member) {
	isAllowed := func(name string) bool {
		_, found := slices.BinarySearch(allowed, name)
		return found
	}
	listed := map[string]bool{}
	for _, name := range excluded {
		if isAllowed(name) {
			p.note("%s stays blocked by mcp.excluded, from which an export removes nothing", name)
		}
		listed[name] = true
	}
	exclude := func(name string) {
		if !isAllowed(name) && !listed[name] {
			listed[name] = true
			added = append(added, jsonedit.Member{Value: name})
		}
	}
	for _, s := range p.denied {
		exclude(s.Key)
	}
	if len(allowed) == 0 {
		exclude(noServer)
	}
	return added
}

func (p *plan) define(s server) definition {
	switch {
	case len(s.urls) > 0 && strings.HasSuffix(s.Identity.String(), "/sse"):
		return definition{SSE: s.urls[len(s.urls)-1]}
	case len(s.urls) > 0:
		return definition{HTTP: s.urls[len(s.urls)-1]}
	case len(s.commands) > 1:
		p.note("%s has %d command lines, and a name can stand for only one", s.Key, len(s.commands))
	}
	line := s.commands[len(s.commands)-1]
	return definition{Command: line[0], Args: line[1:]}
}

// admitsDefinition reports whether the registry allows whichever of its addresses and command the client takes.
// An empty definition is not admitted.
func (p *plan) admitsDefinition(name string, d definition) bool {
	var subjects []identity.Subject
	for _, url := range strings.Fields(d.HTTP + " " + d.SSE) {
		id, _ := identity.FromURL(url)
		subjects = append(subjects, identity.Subject{Use: identity.Use{Identity: id}})
	}
	if d.Command != "" {
		subject, _ := p.Resolve(append([]string{d.Command}, d.Args...))
		subjects = append(subjects, subject)
	}
	for _, subject := range subjects {
		subject.Name = name
		if !p.admits(subject) {
			return false
		}
	}
	return len(subjects) > 0
}
