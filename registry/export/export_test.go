package export_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/discovery/launch" //nolint:depguard // the test resolves command lines as the command does
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/export"
)

const (
	secret = "Zq7x" + "w2LmZ9tKc4VbN8dHs"
	allows = `
		"wiki": {"decision": "allow", "url": "https://wiki.example/mcp", "urls": ["https://wiki.example/mcp/?key=` + secret + `", "https://elsewhere.example/mcp"]},
		"root": {"decision": "allow", "url": "https://root.example"},
		"glob": {"decision": "allow", "url": "https://glob.example/a*b"},
		"wild": {"decision": "allow", "url": "https://wild.example/*/mcp"},
		"token": {"decision": "allow", "url": "https://token.example/` + secret + `/mcp"},
		"variable": {"decision": "allow", "url": "https://${HOST}/mcp"},
		"expired": {"decision": "allow", "url": "https://expired.example/mcp", "expires_at": "2020-01-01"},
		"banned": {"decision": "allow", "url": "https://banned.example/mcp"},
		"hosted": {"decision": "allow", "url": "https://apex.example/a/mcp"},
		"named": {"decision": "allow"},
		"notes.v1": {"decision": "allow", "package": "pkg:npm/notes", "versions": ["1.0.0", "1.1.0"],
			"command_lines": [["npx", "notes"], ["npx", "notes@0.9.0"], ["npx", "notes@1.0.0"], ["npx", "notes@1.1.0"], ["npx", "other"], []]},
		"redacted": {"decision": "allow", "package": "pkg:npm/redacted", "command_lines": [["npx", "redacted", "***"], ["npx", "redacted", "--token", "` + secret + `"], ["npx", "redacted", "${ARG}"]]},
		"mirror": {"decision": "allow", "package": "pkg:npm/mirror?repository_url=https://npm.example", "command_lines": [["npx", "mirror"]]},
		"bridged": {"decision": "allow", "url": "https://bridged.example/mcp", "command_lines": [["npx", "mcp-remote@0.0.5", "https://bridged.example/mcp"]]},
		"script": {"decision": "allow", "command": "node /srv/app/server.js", "command_lines": [["node", "server.js"], ["node", "/srv/app/server.js"]]},
		"bare": {"decision": "allow", "package": "pkg:npm/bare"}`
	denials = `
		"b": {"decision": "deny", "url": "https://banned.example/mcp"},
		"bridge": {"decision": "deny", "package": "pkg:npm/mcp-remote", "versions": ["0.0.5"]},
		"apex": {"decision": "deny", "url": "https://apex.example"},
		"shady": {"decision": "deny"}`
)

// A definition is a server in a user's config: a URL or a command line.
type definition struct{ name, target string }

func (d definition) remote() bool { return strings.HasPrefix(d.target, "http") }

var allowed = []definition{
	{"wiki", "https://wiki.example/mcp/"}, {"root", "https://root.example/"}, {"bridged", "https://bridged.example/mcp"},
	{"notes.v1", "npx notes@1.1.0"}, {"script", "node /srv/app/server.js"},
}

var notAllowed = []string{
	"https://elsewhere.example/mcp", "https://wiki.example/mcp2", "https://wikiXexample/mcp", "https://root.example/other", "https://glob.example/a/x/b",
	"https://wild.example/admin/mcp", "https://expired.example/mcp", "https://banned.example/mcp", "https://unknown.example/mcp",
	"https://apex.example/a/mcp",
	"npx notes", "npx notes@0.9.0", "npx notes@1x0x0", "npx other", "npx mirror", "npx evil", "node server.js", "npx mcp-remote@0.0.5 https://bridged.example/mcp",
}

func input(t *testing.T, allows, denials string, uses ...export.Use) export.Input {
	t.Helper()
	r, err := registry.Parse(registry.Location{}, func(name string) ([]byte, error) {
		if servers, ok := map[string]string{registry.AllowFile: allows, registry.DenyFile: denials}[name]; ok {
			return []byte(`{"version": 1, "servers": {` + servers + `}}`), nil
		}
		return nil, fs.ErrNotExist
	})
	if err != nil {
		t.Fatal(err)
	}
	resolve := func(argv []string) export.Resolved {
		l := launch.Bare(argv)
		return export.Resolved{Subject: l.Subject(""), Shown: l.CommandLine, Outline: l.Invocation.Arguments}
	}
	dir := textfile.Resolved(t.TempDir())
	machine := host.Machine{OS: runtime.GOOS, Home: "/nonexistent", Cwd: dir, Root: dir}
	return export.Input{Machine: machine, Registries: r.Alone(), Now: time.Now(), Uses: uses, Resolve: resolve}
}

func merge(t *testing.T, client string, in export.Input, existing string) ([]byte, string, error) {
	t.Helper()
	if err := os.WriteFile(in.Machine.Abs("list"), []byte(existing), 0o600); err != nil {
		t.Fatal(err)
	}
	format, _ := export.FormatOf(client)
	merged, err := format.Merge(in, "list")
	return merged.Text, strings.Join(merged.Notes, "\n"), err
}

func run(t *testing.T, client, allows, existing string) ([]byte, string, error) {
	t.Helper()
	return merge(t, client, input(t, allows, denials), existing)
}

// vendors follow each vendor's documented matching, and return what the client would start for a definition, or "".
var vendors = map[string]func(*testing.T, []byte, definition) string{"claude-code": managedStarts, "copilot": managedStarts, "codex": codexStarts, "gemini": geminiStarts}

func managedStarts(t *testing.T, text []byte, d definition) string {
	type item struct {
		ServerURL, ServerName string
		ServerCommand         []string
	}
	var file struct{ AllowedMcpServers, DeniedMcpServers []item }
	if err := json.Unmarshal(text, &file, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	exact := func(i item) bool {
		pattern := i.ServerURL
		if u, _ := url.Parse(pattern); pattern != "" && u != nil && u.Path == "" {
			pattern += "/*"
		}
		return regexp.MustCompile("^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+"$").MatchString(d.target) || slices.Equal(i.ServerCommand, strings.Fields(d.target))
	}
	named := func(i item) bool { return i.ServerName == d.name }
	strict := slices.ContainsFunc(file.AllowedMcpServers, func(i item) bool { return d.remote() && i.ServerURL != "" || !d.remote() && i.ServerCommand != nil })
	switch {
	case slices.ContainsFunc(file.DeniedMcpServers, exact) || slices.ContainsFunc(file.DeniedMcpServers, named):
	case file.AllowedMcpServers == nil || slices.ContainsFunc(file.AllowedMcpServers, exact) || !strict && slices.ContainsFunc(file.AllowedMcpServers, named):
		return d.target
	}
	return ""
}

func codexStarts(t *testing.T, text []byte, d definition) string {
	var file struct {
		Servers map[string]struct{ Identity struct{ URL, Command any } } `toml:"mcp_servers"`
	}
	meta, err := toml.Decode(string(text), &file)
	if err != nil {
		t.Fatal(err)
	}
	matches := func(matcher any, value string) bool {
		m, _ := matcher.(map[string]any)
		return matcher == value || m["match"] == "exact" && m["value"] == value ||
			m["match"] == "regex" && regexp.MustCompile(fmt.Sprintf(`\A(?:%s)\z`, m["expression"])).MatchString(value)
	}
	id, argv := file.Servers[d.name].Identity, strings.Fields(d.target)
	command, _ := id.Command.(map[string]any)
	args, _ := command["args"].([]any)
	if !meta.IsDefined("mcp_servers") || d.remote() && matches(id.URL, d.target) || id.Command == argv[0] ||
		command["executable"] == argv[0] && slices.EqualFunc(args, argv[1:], matches) {
		return d.target
	}
	return ""
}

func geminiStarts(t *testing.T, text []byte, d definition) string {
	var file struct {
		MCP        struct{ Allowed, Excluded []string }
		McpServers map[string]struct {
			HTTPURL, Command string
			Args             []string
		}
	}
	if err := json.Unmarshal(text, &file, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	if slices.Contains(file.MCP.Excluded, d.name) || len(file.MCP.Allowed) > 0 && !slices.Contains(file.MCP.Allowed, d.name) {
		return ""
	}
	if system, wins := file.McpServers[d.name]; wins {
		return strings.Join(append([]string{system.HTTPURL + system.Command}, system.Args...), " ")
	}
	return d.target
}

func TestListsAdmitWhatIsAllowedAndNothingElse(t *testing.T) {
	leftOut := strings.Fields("glob wild token variable expired banned hosted named redacted mirror bare")
	names := append(strings.Fields("wiki root notes.v1 bridged script stranger doorman-allows-none"), leftOut...)
	for client, starts := range vendors {
		t.Run(client, func(t *testing.T) {
			text, notes, err := run(t, client, allows, "")
			empty, _, emptyErr := run(t, client, "", "")
			if err != nil || emptyErr != nil || strings.Contains(string(text)+notes, secret) {
				t.Fatalf("%v, %v, or a secret in:\n%s\n%s", err, emptyErr, text, notes)
			}
			for _, d := range allowed {
				if got := starts(t, text, d); strings.TrimSuffix(got, "/") != strings.TrimSuffix(d.target, "/") {
					t.Errorf("%v starts %q", d, got)
				}
			}
			for _, name := range names {
				if client == "gemini" && strings.Contains(notes, name+" is allowed by its name alone") {
					continue
				}
				for _, target := range notAllowed {
					if d := (definition{name, target}); slices.Contains(notAllowed, starts(t, text, d)) || starts(t, empty, d) != "" {
						t.Errorf("%v starts", d)
					}
				}
			}
			for _, key := range leftOut {
				if !strings.Contains(notes, "left out "+key+":") {
					t.Errorf("nothing is said of %s in:\n%s", key, notes)
				}
			}
			if again, _, err := run(t, client, allows, string(text)); err != nil || string(again) != string(text) {
				t.Errorf("a second export gave %v and:\n%s", err, again)
			}
		})
	}
}

func TestMergeKeepsTheRestOfTheFile(t *testing.T) {
	for _, c := range []struct {
		client, existing string
		kept, gone       []string
	}{
		{"claude-code", "{\r\n\t\"deniedMcpServers\": [{\"serverName\": \"ours\"}, // why\r\n\t],\r\n\t\"allowManagedMcpServersOnly\": false\r\n}",
			[]string{`{"serverName": "ours"}, // why` + "\r\n", "Only\": true", "shady"}, []string{"false", "{\n"}},
		{"copilot", "// only a comment", []string{"// only a comment\n{"}, []string{"allowManaged"}},
		{"gemini", `{"mcp": {"allowed": ["any"], "serverCommand": "x"}, "mcpServers": {
			"wiki": {"httpUrl": "https://wiki.example/mcp", "headers": {"A": "$B"}}, "named": {"command": "ours"}, "notes.v1": {"command": "npx", "args": ["notes@0.9.0"]}}}`,
			[]string{`"serverCommand": "x"`, `"headers": {"A": "$B"}`, "\"named\",\n", "notes@1.1.0"}, []string{`"any"`, "0.9.0"}},
		{"codex", "[mcp_servers.a.identity.command]\r\nexecutable = 'npx'\r\nargs = [\r\n  {match = 'exact', value = 'old'},\r\n]\r\n[rules] # a, b\r\nx = 1\r\n",
			[]string{"[rules] # a, b\r\nx = 1\r\n"}, []string{"old", "]\n"}},
	} {
		text, _, err := run(t, c.client, allows, c.existing)
		has := func(part string) bool { return strings.Contains(string(text), part) }
		if err != nil || slices.ContainsFunc(c.gone, has) || slices.ContainsFunc(c.kept, func(part string) bool { return !has(part) }) {
			t.Errorf("%s: %v\n%s", c.client, err, text)
		}
	}
}

func TestMergeRefusesWhatItWouldGetWrong(t *testing.T) {
	for existing, client := range map[string]string{
		`[]`: "claude-code", `{"allowedMcpServers": {"overridable": []}}`: "copilot", `{"allowedMcpServers": [], "allowedMcpServers": []}`: "copilot",
		`{"mcp": true}`: "gemini", "mcp_servers = {a = {identity = {command = 'npx'}}}": "codex", "x = '''\n[mcp_servers]\ny\n[z]\n'''": "codex",
	} {
		if text, _, err := run(t, client, allows, existing); err == nil {
			t.Errorf("%s merged into %s:\n%s", client, existing, text)
		}
	}
}
