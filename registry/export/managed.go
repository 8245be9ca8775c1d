package export

import (
	"fmt"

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

// key stands for a matcher in a map.
func (m matcher) key() string { return fmt.Sprintf("%q", m) }

// keyOf returns the key of an item in the file, whatever its shape.
func keyOf(item jsontext.Value) string {
	var m matcher
	_ = json.Unmarshal(item, &m)
	return m.key()
}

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
	var wasAllowed, wasDenied []jsontext.Value
	file.get("/allowedMcpServers", &wasAllowed)
	file.get("/deniedMcpServers", &wasDenied)
	denied := map[string]bool{}
	for _, item := range wasDenied {
		denied[keyOf(item)] = true
	}
	file.set("/allowedMcpServers", p.managedAllows(wasAllowed, denied))
	file.add("/deniedMcpServers", p.managedDenials(denied)...)
	p.noteLimits()
	return file.text()
}

// managedAllows returns the new allow list. denied holds the keys of the file's own denials.
func (p *plan) managedAllows(wasAllowed []jsontext.Value, denied map[string]bool) []matcher {
	var allowed []matcher
	listed := map[string]bool{}
	for _, s := range p.allowed {
		for _, m := range matchers(s) {
			if denied[m.key()] || denied[matcher{Name: s.Key}.key()] {
				p.note("%s stays blocked by deniedMcpServers, from which an export removes nothing", s.Key)
			}
			if !listed[m.key()] {
				listed[m.key()] = true
				allowed = append(allowed, m)
			}
		}
	}
	for _, key := range p.nameOnly {
		p.leaveOutName(key)
	}
	removed := 0
	for _, item := range wasAllowed {
		if !listed[keyOf(item)] {
			removed++
		}
	}
	if removed > 0 {
		p.note("removed from allowedMcpServers what the registry does not allow: %d of its items", removed)
	}
	return allowed
}

// managedDenials returns the denials whose keys are not in denied yet, and adds them there.
func (p *plan) managedDenials(denied map[string]bool) (added []jsonedit.Member) {
	for _, s := range p.denied {
		all := matchers(s)
		if s.Identity.IsZero() {
			all = []matcher{{Name: s.Key}}
		}
		if len(all) == 0 {
			p.note("the denial of %s has no exact spelling for deniedMcpServers; it is blocked by not being allowed", s.Key)
		}
		for _, m := range all {
			if !denied[m.key()] {
				denied[m.key()] = true
				added = append(added, jsonedit.Member{Value: m})
			}
		}
	}
	return added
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
