package export

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/file/jsonedit"
)

// A matcher is an item of allowedMcpServers or deniedMcpServers. It has one field.
type matcher struct {
	URL     string   `json:"serverUrl,omitzero"`
	Command []string `json:"serverCommand,omitempty"`
	Name    string   `json:"serverName,omitzero"`
}

func (m matcher) key() string { return fmt.Sprintf("%q", m) }

func claudeCode(p *plan, existing []byte) ([]byte, error) {
	file := openSettings(existing)
	// Otherwise the allow lists of users and projects are added to this one.
	file.set("/allowManagedMcpServersOnly", true)
	return managed(p, file)
}

func copilot(p *plan, existing []byte) ([]byte, error) { return managed(p, openSettings(existing)) }

// managed writes the lists that Claude Code and Copilot share. The allow list is
// replaced, but a denial in the file may be an administrator's own, and stays.
func managed(p *plan, file *settings) ([]byte, error) {
	var wasAllowed, denied []jsontext.Value
	file.get("/allowedMcpServers", &wasAllowed)
	file.get("/deniedMcpServers", &denied)
	keyOf := func(item jsontext.Value) string {
		var m matcher
		_ = json.Unmarshal(item, &m)
		return m.key()
	}
	inFile := map[string]bool{}
	for _, item := range denied {
		inFile[keyOf(item)] = true
	}

	var allowed []matcher
	listed := map[string]bool{}
	for _, s := range p.allowed {
		for _, m := range matchers(s) {
			if inFile[m.key()] || inFile[matcher{Name: s.Key}.key()] {
				p.note("%s stays blocked by deniedMcpServers, from which an export removes nothing", s.Key)
			}
			if !listed[m.key()] {
				listed[m.key()], allowed = true, append(allowed, m)
			}
		}
	}
	for _, key := range p.nameOnly {
		p.leaveOutName(key)
	}
	if gone := slices.DeleteFunc(wasAllowed, func(item jsontext.Value) bool { return listed[keyOf(item)] }); len(gone) > 0 {
		p.note("removed from allowedMcpServers what the registry does not allow: %d of its items", len(gone))
	}
	file.set("/allowedMcpServers", allowed)

	var added []jsonedit.Member
	for _, s := range p.denied {
		all := matchers(s)
		if s.Identity.IsZero() {
			all = []matcher{{Name: s.Key}}
		}
		if len(all) == 0 {
			p.note("the denial of %s has no exact spelling for deniedMcpServers; it is blocked by not being allowed", s.Key)
		}
		for _, m := range all {
			if !inFile[m.key()] {
				inFile[m.key()], added = true, append(added, jsonedit.Member{Value: m})
			}
		}
	}
	file.add("/deniedMcpServers", added...)
	p.noteLimits()
	return file.text()
}

func matchers(s server) []matcher {
	var all []matcher
	for _, url := range s.urls {
		// A pattern with no path matches every path.
		if !pathless(url) {
			all = append(all, matcher{URL: url})
		}
	}
	for _, line := range s.commands {
		all = append(all, matcher{Command: line})
	}
	return all
}
