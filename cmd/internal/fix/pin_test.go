package fix_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/cmd/internal/fix"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/poller/hardfail"
	"github.com/doorman/doorman/poller/images/imagetest"
	"github.com/doorman/doorman/registry"
)

func TestPins(t *testing.T) {
	for line, left := range map[string]string{
		"npx -y notes«→@2.1.0» /srv/notes":                             "",
		"npx notes@«latest→2.1.0»":                                     "",
		"npx notes@«^1→1.10.0»":                                        "",
		"npx notes@«beta→2.1.1-beta.1»":                                "",
		"npx -p notes«→@2.1.0» notes":                                  "",
		"cmd /c npx notes«→@2.1.0»":                                    "",
		"deno run -A npm:notes«→@2.1.0»":                               "",
		"sh -c cd␣notes␣&&␣npx␣notes«→@2.1.0»":                         "",
		"doorman proxy --installed --name notes -- npx notes«→@2.1.0»": "",
		"npx mcp-remote«→@0.9.0» https://wiki.example/mcp":             "",
		"uvx notes«→==2.1.0»":                                          "",
		"uvx notes@«latest→2.1.0»":                                     "",
		"uvx --from notes[cli]«<2→==1.10.0» notes":                     "",
		"uv run --with notes«→==2.1.0» server.py":                      "",
		"npx notes@1.0.0":                                              "",
		"npx fresh":                                                    "older than min_age (3d)",
		"npx missing":                                                  "does not have it",
		"npx notes@^7":                                                 "does not have it at such a version",
		"npx github:acme/notes":                                        "only npm and PyPI",
		"npx ${NAME:-notes}":                                           "no variable",
	} {
		t.Run(line, func(t *testing.T) { newLaptop(t).expect(".claude.json", command(line), left) })
	}
}

func TestPinsKeepEveryOtherByte(t *testing.T) {
	const goose = ".config/goose/config.yaml"
	for _, c := range []struct{ file, text, left string }{
		{file: ".cursor/mcp.json", text: "\ufeff// notes\r\n{\"mcpServers\":\t{\"notes\": {\"command\": \"npx\", /* notes */ \"args\": [\"notes«→@2.1.0»\",],},}}"},
		{file: ".cursor/mcp.json", text: server(`"command": "C:\\notes\\npx.cmd", "args": ["notes«→@2.1.0»", "a\/b"]`)},
		{file: ".cursor/mcp.json", text: server(`"command": "npx -y notes«→@2.1.0»"`)},
		{file: ".codex/config.toml", text: "# notes\n[mcp_servers.notes]\ncommand='uvx'\nargs = [\n  'notes«→==2.1.0»', # notes\n]\n"},
		{file: ".openclaw/openclaw.json", text: "{mcp: {servers: {notes: {command: 'npx', args: ['notes«→@2.1.0»']}}}}"},
		{file: ".config/opencode/opencode.json", text: `{"mcp": {"notes": {"type": "local", "command": ["npx", "notes«→@2.1.0»"]}}}`},
		{file: goose, text: "extensions:\n  a:\n    cmd: npx # notes\n    args:\n    - notes«→@2.1.0»\n  b: {cmd: uvx, args: [notes«→==2.1.0»]}\n"},
		{file: goose, text: "extensions:\n  a:\n    cmd: npx\n    args: &same [notes]\n  b:\n    cmd: uvx\n    args: *same\n", left: "YAML anchor"},
		{file: ".claude/agents/a.md", text: "---\nname: a\nmcpServers:\n  - notes:\n      command: npx\n      args: [notes«→@2.1.0»]\n---\nUse notes.\n"},
		{file: ".gemini/extensions/a/gemini-extension.json", text: command("npx notes"), left: "next update would undo"},
	} {
		t.Run(c.file, func(t *testing.T) { newLaptop(t).expect(c.file, c.text, c.left) })
	}
}

func TestProjectsOwnCopyIsNotPinned(t *testing.T) {
	l := newLaptop(t)
	l.write("app/package.json", `{"devDependencies": {"notes": "^1.0.0"}}`)
	l.expect("app/.mcp.json", command("npx notes mcp"), "package.json decides")
}

func (l *laptop) list(file, entry string) {
	if entry != "" {
		decision := strings.TrimSuffix(file, "list.json")
		l.write(".doorman/registry/"+file, fmt.Sprintf(`{"version": 1, "servers": {"n": {"decision": %q, %s}}}`, decision, entry))
	}
}

func TestPinsFollowTheRegistry(t *testing.T) {
	const all = `"package": "pkg:npm/notes"`
	only := func(versions string) string { return all + `, "versions": [` + versions + `]` }
	for _, c := range []struct{ allow, deny, line, left string }{
		{allow: only(`"1.10.0", "1.9.0"`), line: "npx notes«→@1.10.0»"},
		{allow: only(`"2.1.0"`), line: "npx notes@«^1→2.1.0»"},
		{allow: only(`"1.9.0", "1.10.0"`), line: "npx notes@«1.9.0→1.10.0»"},
		{allow: only(`"1.9.0"`), line: "npx notes@2.1.0"},
		{allow: only(`"1.9.0", "1.10.0"`), deny: only(`"1.10.0"`), line: "npx notes«→@1.9.0»"},
		{allow: only(`"1.9.0"`), deny: only(`"1.0.0"`), line: "npx notes@«1.0.0→1.9.0»"},
		{allow: only(`"1.0.0; rm -rf ~"`), line: "npx notes«→@2.1.0»"},
		{allow: all + `, "graded_version": "1.9.0"`, line: "npx notes«→@1.9.0»"},
		{allow: all, line: "npx notes«→@2.1.0»"},
		{allow: all, line: "npx notes@1.0.0"},
		{deny: only(`"2.1.0"`), line: "npx notes«→@1.10.0»"},
		{deny: all, line: "npx notes", left: "remove it instead"},
	} {
		t.Run(c.line, func(t *testing.T) {
			l := newLaptop(t)
			l.list(registry.AllowFile, c.allow)
			l.list(registry.DenyFile, c.deny)
			l.expect(".claude.json", command(c.line), c.left)
		})
	}
}

func TestNothingIsPinnedPastADamagedRegistry(t *testing.T) {
	l := newLaptop(t)
	l.write(".doorman/registry/"+registry.DenyFile, "{")
	l.write(".claude.json", command("npx notes"))
	result, err := fix.Run(t.Context(), l.request())
	if err != nil || len(result.Files) > 0 || !strings.Contains(fmt.Sprint(result.Left), "cannot be read") {
		t.Errorf("got %v, %v", result, err)
	}
}

func TestRememberedHardFailIsNotPinned(t *testing.T) {
	l := newLaptop(t)
	testenv.Must(t, hardfail.In(l.Machine).Remember(hardfail.Record{
		Identity: identity.FromPackage("npm", "notes", nil), Versions: []string{"2.1.0"}, SeenAt: time.Now(),
		Evidence: registry.Evidence{HardFail: "malware", Source: "osv"},
	}))
	l.expect(".claude.json", command("npx notes«→@1.10.0»"), "")
}

func TestImagesArePinnedByDigest(t *testing.T) {
	images := imagetest.Start(t)
	digest := images.Push(t, "acme/notes:main", imagetest.Image{})
	image := images.Host + "/acme/notes"
	newLaptop(t).expect(".claude.json", command("docker run --name notes -i "+image+":main«→@"+digest+"» stdio"), "")

	l := newLaptop(t)
	id := identity.FromPackage("docker", image, nil)
	l.list(registry.AllowFile, fmt.Sprintf(`"package": %q, "versions": ["main"]`, id))
	l.expect(".claude.json", command("docker run "+image+":main"), "the gate would block")
	l.list(registry.AllowFile, fmt.Sprintf(`"package": %q, "versions": ["1.2.0", "1.10.0"]`, id))
	l.expect(".claude.json", command("docker run "+image+":«1.2.0→1.10.0»"), "")
}

func TestRealUVRunsWhatIsPinned(t *testing.T) {
	uv := testenv.Program(t, "uv")
	for _, args := range []string{"notes«→==2.1.0»", "notes@«latest→2.1.0»", "notes[cli]«→==2.1.0»", "--from notes«>1→==2.1.0» notes"} {
		l := newLaptop(t)
		l.expect(".claude.json", command("uv tool run "+args), "")
		_, pinned := sides("tool run " + args)
		run := exec.CommandContext(t.Context(), uv, strings.Fields(pinned)...)
		run.Env = []string{"HOME=" + l.Home, "PATH=/usr/bin:/bin:/usr/local/bin", "UV_DEFAULT_INDEX=" + l.Getenv("UV_DEFAULT_INDEX"), "UV_NO_CONFIG=1"}
		if out, err := run.CombinedOutput(); err != nil || !strings.HasSuffix(string(out), "2.1.0\n") {
			t.Errorf("uv %s: %v\n%s", pinned, err, out)
		}
	}
}
