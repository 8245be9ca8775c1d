package export

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/file/jsonedit"
	"github.com/doorman/doorman/internal/identity"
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

	var allowed []string
	var definitions []jsonedit.Member
	for _, s := range p.byName() {
		switch old, ok := defined[s.Key]; {
		case ok && p.admitsDefinition(s.Key, old):
		case len(old.Rest) > 0:
			p.note("left out %s: the file's own definition of it is not what the registry allows", s.Key)
			continue
		default:
			definitions = append(definitions, jsonedit.Member{Name: s.Key, Value: p.define(s)})
		}
		allowed = append(allowed, s.Key)
	}
	for _, key := range p.nameOnly {
		if old, ok := defined[key]; ok && p.admitsDefinition(key, old) {
			allowed = append(allowed, key)
		} else {
			p.leaveOutName(key)
		}
	}
	slices.Sort(allowed)
	allowed = slices.Compact(allowed)

	listed := map[string]bool{}
	for _, name := range excluded {
		if _, ok := slices.BinarySearch(allowed, name); ok {
			p.note("%s stays blocked by mcp.excluded, from which an export removes nothing", name)
		}
		listed[name] = true
	}
	var added []jsonedit.Member
	exclude := func(name string) {
		if _, ok := slices.BinarySearch(allowed, name); !ok && !listed[name] {
			listed[name], added = true, append(added, jsonedit.Member{Value: name})
		}
	}
	for _, s := range p.denied {
		exclude(s.Key)
	}
	if len(allowed) == 0 {
		exclude(noServer)
		allowed = []string{noServer}
	} else {
		p.note("Gemini CLI matches only names, so each allowed name is also defined in mcpServers, for every user; add the headers and env that a server needs there")
	}
	file.set("/mcp/allowed", allowed)
	file.add("/mcp/excluded", added...)
	file.setAll("/mcpServers", definitions...)
	p.noteLimits()
	return file.text()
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
	return len(subjects) > 0 && !slices.ContainsFunc(subjects, func(s identity.Subject) bool {
		s.Name = name
		return !p.admits(s)
	})
}
