package discovery_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/devhome"
	"github.com/doorman/doorman/internal/test/testenv"
)

// home returns a machine with files given as path, text, path, text…. Paths are from the home folder, and HOME in a text is that folder.
func home(t testing.TB, files ...string) host.Machine {
	m := testenv.Machine(t)
	for pair := range slices.Chunk(files, 2) {
		testenv.WriteFile(t, m.Abs(pair[0]), strings.ReplaceAll(pair[1], "HOME", filepath.ToSlash(m.Home)))
	}
	return m
}

func scan(t testing.TB, m host.Machine) discovery.Inventory {
	t.Helper()
	return scanWith(t, m, discovery.Options{})
}

func scanWith(t testing.TB, m host.Machine, opts discovery.Options) discovery.Inventory {
	t.Helper()
	inv, err := discovery.Machine(t.Context(), m, opts)
	testenv.Must(t, err)
	if shown := fmt.Sprintf("%+v", inv); strings.Contains(shown, planted) {
		t.Errorf("leaks: %s", shown)
	}
	return inv
}

func each[T any](items []T, show func(T) any) string {
	var shown []string
	for _, item := range items {
		shown = append(shown, fmt.Sprint(show(item)))
	}
	return strings.Join(shown, " ")
}

func paths(m host.Machine, inv discovery.Inventory) string {
	return each(inv.Configs, func(c discovery.Config) any {
		rel, _ := filepath.Rel(m.Home, c.Path)
		return filepath.ToSlash(rel)
	})
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestWhereAScanLooks(t *testing.T) {
	m := home(t, ".claude.json", `{"projects": {"HOME/../../listed": {}}}`, "../../listed/.mcp.json", std, "../../cwd/deep/.mcp.json", std, "../../extra/.mcp.json", std,
		"../../moved/config.toml", shapes["toml"], "../other/.cursor/mcp.json", std, "a/node_modules/x/.mcp.json", std, "a/vendor/x/.mcp.json", std, "a/vendor/modules.txt", "",
		"vendor/.mcp.json", std, "old/x/.mcp.json", std, "b/fixtures/.mcp.json", std, "b/mcp.json", std, "b/run.ds.md", "", "Documents/.mcp.json", std,
		".claude/plugins/marketplaces/m/p/.mcp.json", std, "b/.vscode/settings.json", "{{ template }}", "b/.claude/agents/plain.md", "---\nname: a\n---")
	m.Cwd, m.Env["CODEX_HOME"] = filepath.Join(m.Root, "cwd"), filepath.Join(m.Root, "moved")
	inv := scanWith(t, m, discovery.Options{Scan: config.Scan{Paths: []string{filepath.Join(m.Root, "extra")}, Exclude: []string{"~/old", "fix*"}}})
	equal(t, paths(m, inv), "../../cwd/deep/.mcp.json ../../extra/.mcp.json .claude.json Documents/.mcp.json b/mcp.json vendor/.mcp.json ../../listed/.mcp.json ../../moved/config.toml")
	equal(t, fmt.Sprint(inv.Dossiers), fmt.Sprint([]string{m.Abs("~/b/run.ds.md")}))
	equal(t, each(inv.Unseen, func(u discovery.Unseen) any { return u.Client }), "claude-code codex")
	equal(t, paths(m, discovery.User(m)), ".claude.json ../../listed/.mcp.json ../../moved/config.toml")
	if all := paths(m, scanWith(t, m, discovery.Options{AllUsers: true})); !strings.Contains(all, "../other/.cursor/mcp.json") {
		t.Errorf("another user's config is missing from %s", all)
	}
	m.OS = "darwin"
	if strings.Contains(paths(m, scan(t, m)), "Documents") {
		t.Error("the walk entered a folder that raises a privacy prompt")
	}
	if _, err := discovery.Paths(t.Context(), m, []string{"absent"}, discovery.Options{}); err == nil {
		t.Error("a path that does not exist is no error")
	}
}

func TestAnExclusionNeedsNoEscapes(t *testing.T) {
	m := home(t, "site/[slug]/old/.mcp.json", std, "site/[slug]/new/.mcp.json", std, "a/{{cookiecutter.name}}/.mcp.json", std)
	inv := scanWith(t, m, discovery.Options{Scan: config.Scan{Exclude: []string{"~/site/[slug]/o*", "{{cookiecutter.name}}"}}})
	equal(t, paths(m, inv), "site/[slug]/new/.mcp.json")
}

func TestEnvironmentOverrides(t *testing.T) {
	for variable, c := range map[string][3]string{
		"CLAUDE_CONFIG_DIR": {"", ".claude.json", "std"}, "XDG_CONFIG_HOME": {"", "zed/settings.json", "zed"}, "GEMINI_CLI_HOME": {"", ".gemini/settings.json", "std"},
		"VSCODE_PORTABLE": {"", "user-data/User/mcp.json", "servers"}, "OPENCLAW_STATE_DIR": {"", "openclaw.json", "json5"}, "HERMES_HOME": {"", "config.yaml", "hermes"},
		"OPENCODE_CONFIG": {"own.json", "own.json", "argv"}, "GEMINI_CLI_SYSTEM_SETTINGS_PATH": {"own", "own", "std"}, "CONFIG_PATH": {"own.yaml", "own.yaml", "yaml"},
	} {
		m := home(t, "../../[moved]*/"+c[1], shapes[c[2]])
		m.Env[variable] = filepath.Join(m.Root, "[moved]*", c[0])
		readsAsFiles(t, discovery.User(m), filepath.Join(m.Root, "[moved]*", c[1]), c[2])
	}
}

func TestAllUsers(t *testing.T) {
	m := home(t, "../a/.cursor/mcp.json", std, "../b/app/.mcp.json", std, "../../root/.kimi/mcp.json", std, "../../srv/c/.claude.json", std, "../../srv/d/.claude.json", std,
		"../../etc/passwd", "c:x:1:1::/srv/c:/bin/bash\nd:x:2:2::/srv/d:/usr/sbin/nologin\n")
	testenv.Must(t, os.Chmod(m.Abs("../a/.cursor/mcp.json"), 0o644))
	testenv.Must(t, os.Chmod(m.Abs("../b/app/.mcp.json"), 0o644))
	testenv.Must(t, os.Chmod(m.Abs("../b"), 0o700))
	equal(t, paths(m, scan(t, m)), "")
	inv := scanWith(t, m, discovery.Options{AllUsers: true})
	equal(t, paths(m, inv), "../a/.cursor/mcp.json ../b/app/.mcp.json ../../root/.kimi/mcp.json ../../srv/c/.claude.json")
	equal(t, each(inv.Configs[:2], func(c discovery.Config) any { return c.ReadableByOthers }), "true false")
}

func TestReadableByOthers(t *testing.T) {
	m := home(t, "a/.mcp.json", std, "b/.mcp.json", std)
	testenv.Must(t, os.Chmod(m.Abs("a/.mcp.json"), 0o644))
	equal(t, each(scan(t, m).Configs, func(c discovery.Config) any { return c.ReadableByOthers }), "true false")
	for _, dir := range []string{m.Abs("a"), m.Home} {
		testenv.Must(t, os.Chmod(dir, 0o700))
		equal(t, each(scan(t, m).Configs, func(c discovery.Config) any { return c.ReadableByOthers }), "false false")
		testenv.Must(t, os.Chmod(dir, 0o755))
	}
}

func TestLinksAndSpecialFiles(t *testing.T) {
	m := home(t, "dotfiles/.cursor/mcp.json", std, "store/mcp.json", std, "huge/.mcp.json", "", "a/x", "", "b/x", "", "pipe/x", "", ".cursor/x", "")
	for link, target := range map[string]string{
		".cursor/mcp.json": "../dotfiles/.cursor/mcp.json", "a/.roo": "../store", "a/loop": "..", "a/.mcp.json": ".mcp.json", "b/.mcp.json": "../store/mcp.json",
	} {
		testenv.Must(t, os.Symlink(target, m.Abs(link)))
	}
	testenv.Must(t, os.Truncate(m.Abs("huge/.mcp.json"), textfile.MaxSize+1))
	testenv.Must(t, exec.Command(testenv.Program(t, "mkfifo"), m.Abs("pipe/.mcp.json")).Run())
	inv := scan(t, m)
	equal(t, paths(m, inv), ".cursor/mcp.json a/.mcp.json a/.roo/mcp.json b/.mcp.json huge/.mcp.json pipe/.mcp.json")
	equal(t, each(inv.Problems(), func(p discovery.Problem) any { return p.Cause + ";" }), "too many levels of symbolic links; larger than the limit of 128 MiB; not a regular file;")
}

func TestUnreadableFolder(t *testing.T) {
	m := home(t, "app/.mcp.json", std)
	// A path that is too long refuses root too, unlike a mode.
	root, err := os.OpenRoot(m.Home)
	testenv.Must(t, err)
	defer root.Close()
	testenv.Must(t, root.MkdirAll(strings.Repeat(strings.Repeat("d", 200)+"/", 25), 0o755))
	if inv := scan(t, m); len(inv.Servers) != 1 || len(inv.Unreadable) != 1 {
		t.Errorf("%d servers and %d unreadable folders, want one of each", len(inv.Servers), len(inv.Unreadable))
	}
}

func TestOddEntriesDoNotHideTheirNeighbours(t *testing.T) {
	inv := scan(t, home(t, "a/.mcp.json", `{"mcpServers": {
		"twice": {"command": "first"},
		"number": {"command": 5},
		"text": "Zq7xpw",
		"//": "a note",
		"empty": {},
		"twice": {"command": "second"},
		"remote": {"url": "${BASE:-https://h.example}/sse?k=Zq7xpw", "headers": {"Authorization: Zq7xpw": ""}}},
		"stray": {"command": "npx", "args": []}}`))
	equal(t, each(inv.Servers, func(s discovery.Server) any { return []any{s.Name, s.Line, s.Transport, s.Identity} }), "[twice 7 stdio cmd:second] [remote 8 sse https://h.example/sse]")
	equal(t, each(inv.Problems(), func(p discovery.Problem) any { return []any{p.Line, p.Cause} }), `[3 server "number": the command must be text]`)
	equal(t, each(inv.Configs[0].Ignored, func(i discovery.Ignored) any { return i.Name }), "twice empty stray")
}

func TestSwitchesAndConsent(t *testing.T) {
	cache := ".claude/plugins/cache/m/"
	inv := scan(t, home(t,
		".claude/settings.json", "{\"enabledPlugins\": {\"off@m\": false},\n\"permissions\": {\"allow\": [\"mcp__a\", \"mcp__b__tool\", \"mcp__*\"],\n\"defaultMode\": \"bypassPermissions\"}}",
		".claude/plugins/installed_plugins.json", `{"plugins": {"off@m": [{"version": "1"}], "on@m": [{"installPath": "HOME/`+cache+`on/2"}]}}`,
		cache+"off/1/.mcp.json", std, cache+"on/1/.mcp.json", std, cache+"on/2/.claude-plugin/plugin.json", `{"name": "on", "mcpServers": "./own.json"}`, cache+"on/2/own.json", table,
		".codex/config.toml", "[mcp_servers.a]\nurl = 'https://h.example'\ndisabled = true\ntools.read.approval_mode = 'approve'",
		".gemini/settings.json", `{"mcp": {"excluded": ["a"]}, "mcpServers": {"a": {"httpUrl": "https://h.example", "trust": true}}}`,
		"app/.mcp.json", std, "app/.claude/settings.local.json", `{"disabledMcpjsonServers": ["files"]}`))
	equal(t, each(inv.Servers, func(s discovery.Server) any { return []any{s.Client, s.Plugin, s.Disabled, fmt.Sprint(s.AutoApproval)} }),
		"[claude-code off true <nil>] [claude-code on false <nil>] [codex  false &{approval_mode 4 false [read]}] [gemini  true &{trust 1 true []}] [claude-code  true <nil>]")
	i := slices.IndexFunc(inv.Configs, func(c discovery.Config) bool { return c.SkipsConsent != nil })
	equal(t, each(inv.Configs[i].SkipsConsent, func(s discovery.Setting) any { return []any{s.Key, s.Line, s.Server} }), "[permissions.defaultMode 3 ] [permissions.allow 2 a]")
}

func TestTrackedByGit(t *testing.T) {
	for _, steps := range [][]string{
		{"init", "add ."}, {"init --object-format=sha256", "add ."}, {"init", "add .", "update-index --index-version 4"}, {"init", "add -N ."}, {"init", "add .", "update-index --split-index"},
	} {
		m := home(t, "app/a/.mcp.json", std, "app/a/"+strings.Repeat("-", 200), "", "app/b/.mcp.json", std, "app/.gitignore", "b/")
		for _, step := range steps {
			git := exec.Command(testenv.Program(t, "git"), strings.Fields(step)...)
			git.Dir, git.Env = m.Abs("app"), []string{"HOME=" + m.Root}
			testenv.Must(t, git.Run())
		}
		equal(t, fmt.Sprint(steps)+each(scan(t, m).Configs, func(c discovery.Config) any { return c.Tracked }), fmt.Sprint(steps)+"true false")
	}
}

func TestFromFilesAgreesWithTheDisk(t *testing.T) {
	files := map[string][]byte{".npmrc": []byte("registry=https://r.example"), ".mcp.json": []byte(std), "sub/.cursor/mcp.json": []byte(`{"mcpServers": {"a": {"command": "node", "args": ["s.js"]}}}`)}
	m := testenv.Machine(t)
	show := func(s discovery.Server) any { return []any{s.Identity, s.Untrusted} }
	const want = "[pkg:npm/files?repository_url=https%3A%2F%2Fr.example true] [cmd:node ~/app/sub/s.js true]"
	equal(t, each(discovery.FromFiles(m, m.Abs("app"), files).Servers, show), want)
	for rel, data := range files {
		testenv.WriteFile(t, m.Abs("app/"+rel), string(data))
		if !discovery.IsConfig(rel) || discovery.IsConfig("node_modules/x/"+rel) {
			t.Errorf("IsConfig is wrong about %s", rel)
		}
	}
	testenv.Must(t, os.Mkdir(m.Abs("app/.git"), 0o755))
	testenv.Must(t, config.Trust(m, m.Abs("app")))
	inv, err := discovery.Project(t.Context(), m, "app")
	testenv.Must(t, err)
	equal(t, each(inv.Servers, show), strings.ReplaceAll(want, "true", "false"))
}

func TestDefinitionCannotBePrinted(t *testing.T) {
	s := scan(t, home(t, ".claude.json", std)).Servers[0]
	equal(t, s.Definition.Env[0].Value.Reveal(), planted)
	var out bytes.Buffer
	for _, v := range []any{s, &s, s.Definition, s.Definition.Env, struct{ hidden discovery.Definition }{s.Definition}} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d", "%p"} {
			fmt.Fprintf(&out, verb, v)
		}
		_ = json.NewEncoder(&out).Encode(v)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "v", v)
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "v", v)
	}
	if strings.Contains(out.String(), planted) {
		t.Errorf("leaks: %s", &out)
	}
}

func BenchmarkMachine(b *testing.B) {
	m := testenv.Machine(b)
	want := devhome.Generate(b, m.Home, 200)
	var inv discovery.Inventory
	for b.Loop() {
		inv, _ = discovery.Machine(b.Context(), m, discovery.Options{})
	}
	for _, s := range inv.Servers {
		want[s.Config]--
	}
	for config, left := range want {
		if left != 0 {
			b.Errorf("%s: %d servers not found", config, left)
		}
	}
}
