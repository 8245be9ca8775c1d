package export

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/doorman/doorman/registry"
)

const codexTable = "mcp_servers"

// codex writes requirements.toml, where a server must match both a table's name and its identity.
func codex(p *plan, existing []byte) ([]byte, error) {
	// An empty table admits nothing, where an absent one admits everything.
	var tables strings.Builder
	fmt.Fprintf(&tables, "[%s]\n", codexTable)
	for _, s := range p.byName() {
		fmt.Fprintf(&tables, "\n[%s.%s.identity]\n%s\n", codexTable, tomlKey(s.Key), p.codexIdentity(s))
		if s.Key == s.Identity.Slug() {
			p.note("Codex starts %s only under the name %s", s.Identity, s.Key)
		}
	}
	for _, key := range p.nameOnly {
		p.leaveOutName(key)
	}
	if len(p.denied) > 0 {
		p.note("Codex has no deny list; denied servers are blocked by not being allowed")
	}
	p.noteLimits()
	return replaceTables(existing, tables.String())
}

func (p *plan) codexIdentity(s server) string {
	if len(s.urls) > 0 && len(s.commands) > 0 {
		p.note("left out the bridges to %s: a name stands for either a URL or a command", s.Key)
	}
	if len(s.urls) == 1 {
		return "url = " + quote(s.urls[0])
	}
	if len(s.urls) > 1 {
		return "url = " + oneOf(s.urls)
	}
	return p.codexCommand(s)
}

// codexCommand matches a server's first command line, and those that differ from it in one and the same
// argument. Codex matches arguments one by one, so choices in two of them would admit every combination.
func (p *plan) codexCommand(s server) string {
	first := s.commands[0]
	choices := make([][]string, len(first))
	varying := 0 // the index of that argument, once there is one
	for _, line := range s.commands {
		at, ok := soleDifference(first, line)
		variesElsewhere := at != 0 && varying != 0 && at != varying
		if !ok || variesElsewhere {
			p.note("left out a command line of %s: a name stands for only one", s.Key)
			continue
		}
		varying = max(varying, at)
		for i, word := range line {
			choices[i] = append(choices[i], word)
		}
	}
	var args []string
	for _, words := range choices[1:] {
		args = append(args, oneOf(registry.Union(words)))
	}
	// As a plain string, command would ignore the arguments and so admit any package.
	return fmt.Sprintf("command = { executable = %s, args = [%s] }", quote(first[0]), strings.Join(args, ", "))
}

// soleDifference returns the one argument in which two lines differ, or 0 if they are the same.
func soleDifference(a, b []string) (at int, ok bool) {
	if len(a) != len(b) || a[0] != b[0] {
		return 0, false
	}
	for i := range a {
		if a[i] != b[i] {
			return i, slices.Equal(a[i+1:], b[i+1:])
		}
	}
	return 0, true
}

// oneOf is a matcher for exactly these values. Codex anchors an expression at both ends.
func oneOf(values []string) string {
	if len(values) == 1 {
		return `{ match = "exact", value = ` + quote(values[0]) + " }"
	}
	escaped := make([]string, len(values))
	for i, value := range values {
		escaped[i] = regexp.QuoteMeta(value)
	}
	return `{ match = "regex", expression = ` + quote(strings.Join(escaped, "|")) + " }"
}
