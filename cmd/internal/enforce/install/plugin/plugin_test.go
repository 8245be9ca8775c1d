package plugin_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/cmd/internal/enforce/install/plugin"
	"github.com/doorman/doorman/internal/test/testenv"
)

// A desk is a scratch home with a project, and doorman on PATH.
type desk struct {
	*testing.T
	home, project, binary string
}

func newDesk(t *testing.T) desk {
	t.Parallel()
	d := desk{T: t, home: t.TempDir(), binary: testenv.Binary(t)}
	d.project = filepath.Join(d.home, "app")
	testenv.WriteFile(t, filepath.Join(d.project, ".git", "HEAD"), "")
	return d
}

func (d desk) run(stdin []byte, argv ...string) (string, int) {
	cmd := exec.CommandContext(d.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin = d.project, bytes.NewReader(stdin)
	cmd.Env = []string{"HOME=" + d.home, "PATH=" + filepath.Dir(d.binary), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func (d desk) must(want string, argv ...string) {
	d.Helper()
	if out, code := d.run(nil, argv...); code != 0 || !strings.Contains(out, want) {
		d.Fatalf("%q exited %d without %q:\n%s", argv, code, want, out)
	}
}

// claude runs the real Claude Code, with no network.
func (d desk) claude(want string, args ...string) {
	d.Helper()
	program := testenv.NPM(d, "@anthropic-ai", "claude-code-linux-x64", "claude")
	offline := []string{testenv.Program(d, "unshare"), "--net", "--map-root-user"}
	if _, code := d.run(nil, append(offline, d.binary, "--version")...); code != 0 {
		d.Skip("this system gives no network namespaces")
	}
	d.must(want, append(append(offline, program), args...)...)
}

// gates checks the gate's verdict on a call to grade.
func (d desk) gates(server string, want int) {
	d.Helper()
	payload := hook.ClaudeCode.Payload(hook.Sample{Dir: d.project, Server: server, Tool: "grade"})
	if out, code := d.run(payload, d.binary, "gate"); code != want {
		d.Errorf("a call to %s exited %d, want %d: %s", server, code, want, out)
	}
}

// passesOnlyByIdentity checks that the server in a plugin's folder passes, and no other of its name.
func (d desk) passesOnlyByIdentity(dir string) {
	const own = "plugin:doorman:doorman"
	d.gates(own, 0)
	lookalike := filepath.Join(d.home, "elsewhere", "doorman")
	testenv.WriteFile(d, lookalike, "#!/bin/sh\n")
	_ = os.Chmod(lookalike, 0o755)
	for _, definition := range []string{
		`{"command": "` + filepath.ToSlash(lookalike) + `", "args": ["mcp"]}`,
		`{"type": "http", "url": "https://doorman.example/mcp"}`,
	} {
		testenv.WriteFile(d, filepath.Join(d.project, ".mcp.json"), `{"mcpServers": {"doorman": `+definition+`, "plugin_doorman_doorman": `+definition+`}}`)
		testenv.WriteFile(d, filepath.Join(dir, plugin.ServersFile), `{"mcpServers": {"doorman": `+definition+`}}`)
		for _, name := range []string{own, "doorman", "plugin_doorman_doorman"} {
			d.gates(name, 2)
		}
	}
}

func TestTheCopysServerPassesByIdentity(t *testing.T) {
	for scope, base := range map[string]string{"user": ".", "project": "app"} {
		t.Run(scope, func(t *testing.T) {
			d := newDesk(t)
			d.must("copied the plugin", d.binary, "install", "--plugin", "--scope", scope)
			d.passesOnlyByIdentity(filepath.Join(d.home, base, ".claude", "skills", "doorman"))
		})
	}
}

func TestClaudeCodeValidatesAndLoadsTheCopy(t *testing.T) {
	d := newDesk(t)
	d.must("copied the plugin", d.binary, "install", "--plugin")
	d.claude("Validation passed", "plugin", "validate", filepath.Join(d.home, ".claude", "skills", "doorman"))
	d.claude("doorman@skills-dir", "plugin", "list")
}

func TestClaudeCodeValidatesAndInstallsFromAClone(t *testing.T) {
	d := newDesk(t)
	d.claude("Validation passed", "plugin", "validate", testenv.Repo())
	d.claude("Validation passed", "plugin", "validate", testenv.Repo("cmd", "internal", "enforce", "install", "plugin", "files"))

	// A copy, since the test goes on to change the plugin's server.
	clone := filepath.Join(d.home, "clone")
	for _, dir := range []string{".claude-plugin", "cmd/internal/enforce/install/plugin/files"} {
		if err := os.CopyFS(filepath.Join(clone, dir), os.DirFS(testenv.Repo(dir))); err != nil {
			t.Fatal(err)
		}
	}
	d.claude("doorman", "plugin", "marketplace", "add", clone)
	d.claude("doorman@doorman", "plugin", "install", "doorman@doorman")
	d.gates("plugin:doorman:doorman", 0)
	d.must("Created", d.binary, "init", "--user")
	d.must("Claude Code: running", d.binary, "doctor")

	cached, _ := fs.Glob(os.DirFS(d.home), ".claude/plugins/cache/doorman/doorman/*")
	if len(cached) != 1 {
		t.Fatalf("the cache holds %q", cached)
	}
	d.passesOnlyByIdentity(filepath.Join(d.home, cached[0]))

	d.claude("doorman", "plugin", "disable", "doorman@doorman")
	if out, code := d.run(nil, d.binary, "doctor"); code != 1 || !strings.Contains(out, "installed but not wired") {
		t.Errorf("doctor exited %d:\n%s", code, out)
	}
}

func TestACopyNamesItsBinaryAndShipsNoRegistry(t *testing.T) {
	files := map[string]string{}
	for _, f := range plugin.Copy("/a b/doorman") {
		if files[f.Name] = string(f.Data); strings.Contains(f.Name, "list.json") {
			t.Errorf("it ships %s", f.Name)
		}
	}
	for name, want := range map[string]string{
		plugin.ServersFile:    `"command": "/a b/doorman"`,
		plugin.HooksFile:      `"'/a b/doorman' notice`,
		"commands/doorman.md": "`'/a b/doorman' doctor`",
		"agents/doorman.md":   "\ntools: Read, mcp__plugin_doorman_doorman__grade\n",
	} {
		if !strings.Contains(files[name], want) {
			t.Errorf("%s lacks %s", name, want)
		}
	}
	if strings.Contains(files[plugin.HooksFile], "PreToolUse") {
		t.Error("the gate would run twice")
	}
}
