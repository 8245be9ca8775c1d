package export

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/doorman/doorman/internal/file/textfile"
)

const codexTable = "mcp_servers"

// codex writes requirements.toml, where a server must match both a table's name and its identity.
func codex(p *plan, existing []byte) ([]byte, error) {
	// An empty table admits nothing, where an absent one admits everything.
	tables := "[" + codexTable + "]\n"
	var b strings.Builder
	for _, s := range p.byName() {
		name := s.Key
		if strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" || name == "" {
			name = quote(name)
		}
		fmt.Fprintf(&b, "\n[%s.%s.identity]\n%s\n", codexTable, name, p.codexIdentity(s))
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
	return replaceTables(existing, tables+b.String())
}

func (p *plan) codexIdentity(s server) string {
	if len(s.urls) > 0 && len(s.commands) > 0 {
		p.note("left out the bridges to %s: a name stands for either a URL or a command", s.Key)
	}
	switch len(s.urls) {
	case 0:
	case 1:
		return "url = " + quote(s.urls[0])
	default:
		return "url = " + oneOf(s.urls)
	}
	// Arguments are matched one by one, so lines can share a table only if they differ in the same one.
	first, varying := s.commands[0], 0
	choices := make([][]string, len(first))
	for _, line := range s.commands {
		if at, ok := soleDifference(first, line); ok && (at == 0 || varying == 0 || at == varying) {
			varying = max(varying, at)
			for i, word := range line {
				choices[i] = append(choices[i], word)
			}
		} else {
			p.note("left out a command line of %s: a name stands for only one", s.Key)
		}
	}
	var args []string
	for _, words := range choices[1:] {
		args = append(args, oneOf(slices.Compact(slices.Sorted(slices.Values(words)))))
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

func quote(text string) string {
	line, _ := toml.Marshal(map[string]string{"k": text})
	return strings.TrimSpace(strings.TrimPrefix(string(line), "k = "))
}

// replaceTables puts tables in the place of a file's mcp_servers, and keeps every other line and all comments.
func replaceTables(existing []byte, tables string) ([]byte, error) {
	newline := textfile.Newline(existing)
	header := regexp.MustCompile(`^\s*\[\[?\s*["']?([\w-]+)[^#]*\]\s*(#.*)?\s*$`)
	var kept strings.Builder
	inside, gap := false, ""
	for line := range strings.Lines(string(existing)) {
		if match := header.FindStringSubmatch(line); match != nil {
			inside = match[1] == codexTable
		}
		switch text := strings.TrimSpace(line); {
		case inside && text == "":
			if kept.Len() > 0 && !strings.HasSuffix(kept.String(), newline+newline) {
				gap = newline
			}
		case !inside || text[0] == '#':
			kept.WriteString(gap + line)
			gap = ""
		}
	}
	text := strings.TrimRight(kept.String(), "\r\n")
	if text != "" {
		text += newline + newline
	}
	text += strings.ReplaceAll(tables, "\n", newline)

	// Lines are not TOML's syntax, so the result is read back and compared.
	want, got := map[string]any{}, map[string]any{}
	err := toml.Unmarshal(existing, &want)
	delete(want, codexTable)
	if errors.Join(err, toml.Unmarshal([]byte(tables), &want), toml.Unmarshal([]byte(text), &got)) != nil || !reflect.DeepEqual(want, got) {
		return nil, errors.New("its " + codexTable + " cannot be told from the rest; remove them, or write them as [" + codexTable + ".NAME] tables")
	}
	return []byte(text), nil
}
