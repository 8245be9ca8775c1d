package discovery_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/test/testenv"
)

const (
	planted = "Zq7xpw"
	table   = `{"files": {"command": "npx", "args": ["-y", "files"], "env": {"KEY": "Zq7xpw"}}}`
	std     = `{"mcpServers": ` + table + `}`
	fields  = "command = \"npx\"\nargs = [\"files\"]\nenv = { KEY = \"Zq7xpw\" }\n"
)

// shapes each define the server "files" as the npm package of that name.
var shapes = map[string]string{
	"std": std, "bare": table,
	"managed":      `{"managedMcpServers": ` + table + `}`,
	"servers":      "{ // note\n\"servers\": " + table + ",\n}",
	"mcp":          `{"mcp": ` + table + `}`,
	"snake":        `{"mcp_servers": ` + table + `}`,
	"amp":          `{"amp.mcpServers": ` + table + `}`,
	"nested":       `{"mcp": {"servers": ` + table + `}}`,
	"workspace":    `{"settings": {"mcp.servers": ` + table + `}}`,
	"devcontainer": `{"customizations": {"vscode": {"mcp": {"servers": ` + table + `}}}}`,
	"agent-plugin": `{"$schema": "https://agent-plugins.org/mcp.json", "mcpServers": ` + table + `}`,
	"bundle":       `{"name": "files", "server": {"mcp_config": {"command": "npx", "args": ["files"], "env": {"KEY": "Zq7xpw"}}}}`,
	"zed":          `{"context_servers": {"files": {"command": {"path": "npx", "args": ["files"], "env": {"KEY": "Zq7xpw"}}}}}`,
	"transport":    `{"mcpServers": {"files": {"transport": {"type": "stdio", "command": "npx", "args": ["files"], "env": {"KEY": "Zq7xpw"}}}}}`,
	"argv":         `{"mcp": {"files": {"type": "local", "command": ["npx", "files"], "environment": {"KEY": "Zq7xpw"}}}}`,
	"json5":        `{mcp: {servers: {files: {command: 'npx', args: ['files'], env: {KEY: 'Zq7xpw'}}}}}`,
	"toml":         "[mcp_servers.files]\n" + fields,
	"vibe":         "[[mcp_servers]]\nname = \"files\"\n" + fields,
	"reasonix":     "[[plugins]]\nname = \"files\"\n" + fields,
	"yaml":         "mcpServers:\n  files:\n    command: npx\n    args: [files]\n    env: {KEY: Zq7xpw}\n",
	"yaml-list":    "mcpServers:\n- name: files\n  command: npx\n  args: [files]\n  env: {KEY: Zq7xpw}\n",
	"hermes":       "mcp_servers:\n  files:\n    command: npx\n    args: -y files\n    env: {KEY: Zq7xpw}\n",
	"goose":        "extensions:\n  developer: {type: builtin}\n  files:\n    cmd: npx\n    args: [files]\n    envs: {KEY: Zq7xpw}\n",
	"agent":        "---\nname: review\nmcpServers:\n- other\n- files:\n    command: npx\n    args: [files]\n    env: {KEY: Zq7xpw}\n---\nReview.\n",
	"crushrc":      "# note\nmcp add files --command npx \\\n  --args -y --args files --env KEY Zq7xpw\n",
	"docker":       "registry:\n  files:\n    ref: \"\"\n",
}

// readsAsFiles checks that a config gave exactly the server of its shape.
func readsAsFiles(t *testing.T, inv discovery.Inventory, path, shape string) discovery.Server {
	t.Helper()
	servers := slices.DeleteFunc(slices.Clone(inv.Servers), func(s discovery.Server) bool { return s.Config != path })
	if len(servers) != 1 {
		t.Errorf("%s (%s): %d servers; problems: %v", path, shape, len(servers), inv.Problems())
		return discovery.Server{}
	}
	s := servers[0]
	if s.Name != "files" || s.Line == 0 || shape != "docker" && (s.Identity.String() != "pkg:npm/files" || !slices.Equal(s.EnvNames, []string{"KEY"})) {
		t.Errorf("%s (%s): got %+v", path, shape, s)
	}
	return s
}

func TestEveryClientOnEverySystem(t *testing.T) {
	layouts, err := os.ReadFile("testdata/layouts.txt")
	if err != nil {
		t.Fatal(err)
	}
	for i, system := range []string{"linux", "darwin", "windows"} {
		m := testenv.Machine(t)
		m.OS = system
		bases := strings.NewReplacer("APP/", m.Home+[]string{"/.config/", "/Library/Application Support/", "/AppData/Roaming/"}[i], "~/", m.Home+"/", "./", m.Home+"/code/app/")
		want := map[string][]string{}
		for line := range strings.Lines(string(layouts)) {
			row := strings.SplitN(strings.TrimSpace(line), " ", 3)
			paths := strings.Split(row[2], "|")
			if path := paths[i%len(paths)]; row[0] != "#" && path != "-" {
				if path[0] == '/' {
					path = m.Root + path
				}
				path = filepath.Clean(bases.Replace(path))
				want[path] = row
				testenv.WriteFile(t, path, shapes[row[1]])
			}
		}
		inv := scan(t, m)
		found := map[string]bool{}
		for path, row := range want {
			if s := readsAsFiles(t, inv, path, row[1]); s.Client != row[0] {
				t.Errorf("%s: %s belongs to %q, want %s", system, path, s.Client, row[0])
			}
			found[row[0]] = true
		}
		if len(inv.Configs) != len(want) || len(found) != len(clients.All()) {
			t.Errorf("%s: %d configs of %d, for %d clients of %d", system, len(inv.Configs), len(want), len(found), len(clients.All()))
		}
	}
}

func TestNamedFilesAreRecognisedByContentHoweverSaved(t *testing.T) {
	m := testenv.Machine(t)
	for shape, text := range shapes {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		wide := []byte{0xFF, 0xFE}
		for _, unit := range utf16.Encode([]rune(crlf)) {
			wide = append(wide, byte(unit), byte(unit>>8))
		}
		for _, saved := range []string{text, "\uFEFF" + crlf, string(wide)} {
			path := filepath.Join(m.Home, "saved")
			testenv.WriteFile(t, path, saved)
			if inv, _ := discovery.Paths(t.Context(), m, []string{path}, discovery.Options{}); shape != "docker" {
				readsAsFiles(t, inv, path, shape)
			}
		}
	}
}

func FuzzConfig(f *testing.F) {
	for _, text := range shapes {
		f.Add(strings.ReplaceAll(text, planted, "@@"))
	}
	m := testenv.Machine(f)
	token := "ghp_" + strings.Repeat("Zq7x1bC9k", 4)
	f.Fuzz(func(t *testing.T, text string) {
		files := map[string][]byte{}
		for _, name := range []string{".mcp.json", "opencode.json", ".zed/settings.json", ".codex/config.toml", "librechat.yaml", ".crushrc", ".claude/agents/a.md"} {
			files[name] = []byte(strings.ReplaceAll(text, "@@", " "+token+" "))
		}
		if shown := fmt.Sprintf("%+v", discovery.FromFiles(m, m.Home+"/app", files)); strings.Contains(shown, token) {
			t.Errorf("leaks: %s", shown)
		}
	})
}

func TestDocsListEveryPlace(t *testing.T) {
	const heading = "| Client | Id | User and system | Project |\n|---|---|---|---|\n"
	rows := heading
	for _, c := range clients.All() {
		var own, inProject []string
		for _, place := range c.Places {
			path := "`" + strings.NewReplacer("|", `\|`, clients.EditorData, "EDITOR").Replace(place.Path) + "`"
			if clients.InProject("app", place.Path) != nil {
				inProject = append(inProject, path)
			}
			if !strings.HasPrefix(place.Path, "./") {
				own = append(own, path)
			}
		}
		rows += fmt.Sprintf("| %s | `%s` | %s | %s |\n", c.Title, c.ID, strings.Join(own, "<br>"), strings.Join(inProject, "<br>"))
	}
	page, err := os.ReadFile(testenv.Repo("docs", "clients.md"))
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(page), heading)
	testenv.Generated(t, testenv.Repo("docs", "clients.md"), prose+rows)
}
