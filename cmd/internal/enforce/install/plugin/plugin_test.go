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

// A machine is a scratch home with a project, and doorman on PATH.
type machine struct {
	*testing.T
	home, project, binary string
}

func newMachine(t *testing.T) machine {
	t.Parallel()
	m := machine{T: t, home: t.TempDir(), binary: testenv.Binary(t)}
	m.project = filepath.Join(m.home, "app")
	testenv.WriteFile(t, filepath.Join(m.project, ".git", "HEAD"), "")
	return m
}

func (m machine) run(stdin []byte, argv ...string) (string, int) {
	cmd := exec.CommandContext(m.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin = m.project, bytes.NewReader(stdin)
	cmd.Env = []string{"HOME=" + m.home, "PATH=" + filepath.Dir(m.binary), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func (m machine) must(want string, argv ...string) {
	m.Helper()
	if out, code := m.run(nil, argv...); code != 0 || !strings.Contains(out, want) {
		m.Fatalf("%q exited %d without %q:\n%s", argv, code, want, out)
	}
}

// claude runs the real Claude Code, with no network.
func (m machine) claude(want string, args ...string) {
	m.Helper()
	program := testenv.NPM(m, "@anthropic-ai", "claude-code-linux-x64", "claude")
	offline := []string{testenv.Program(m, "unshare"), "--net", "--map-root-user"}
	if _, code := m.run(nil, append(offline, m.binary, "--version")...); code != 0 {
		m.Skip("this system gives no network namespaces")
	}
	m.must(want, append(append(offline, program), args...)...)
}

// gates checks the gate's verdict on a call to grade.
func (m machine) gates(server string, want int) {
	m.Helper()
	payload := hook.ClaudeCode.Payload(hook.Sample{Dir: m.project, Server: server, Tool: "grade"})
	if out, code := m.run(payload, m.binary, "gate"); code != want {
		m.Errorf("a call to %s exited %d, want %d: %s", server, code, want, out)
	}
}

// passesOnlyByIdentity checks that the server in a plugin's folder passes, and no other of its name.
func (m machine) passesOnlyByIdentity(dir string) {
	const own = "plugin:doorman:doorman"
	m.gates(own, 0)
	lookalike := filepath.Join(m.home, "elsewhere", "doorman")
	testenv.WriteFile(m, lookalike, "#!/bin/sh\n")
	_ = os.Chmod(lookalike, 0o755)
	for _, definition := range []string{
		`{"command": "` + filepath.ToSlash(lookalike) + `", "args": ["mcp"]}`,
		`{"type": "http", "url": "https://doorman.example/mcp"}`,
	} {
		testenv.WriteFile(m, filepath.Join(m.project, ".mcp.json"), `{"mcpServers": {"doorman": `+definition+`, "plugin_doorman_doorman": `+definition+`}}`)
		testenv.WriteFile(m, filepath.Join(dir, plugin.ServersFile), `{"mcpServers": {"doorman": `+definition+`}}`)
		for _, name := range []string{own, "doorman", "plugin_doorman_doorman"} {
			m.gates(name, 2)
		}
	}
}

func TestTheCopysServerPassesByIdentity(t *testing.T) {
	for scope, base := range map[string]string{"user": ".", "project": "app"} {
		t.Run(scope, func(t *testing.T) {
			m := newMachine(t)
			m.must("copied the plugin", m.binary, "install", "--plugin", "--scope", scope)
			m.passesOnlyByIdentity(filepath.Join(m.home, base, ".claude", "skills", "doorman"))
		})
	}
}

func TestClaudeCodeValidatesAndLoadsTheCopy(t *testing.T) {
	m := newMachine(t)
	m.must("copied the plugin", m.binary, "install", "--plugin")
	m.claude("Validation passed", "plugin", "validate", filepath.Join(m.home, ".claude", "skills", "doorman"))
	m.claude("doorman@skills-dir", "plugin", "list")
}

func TestClaudeCodeValidatesAndInstallsFromAClone(t *testing.T) {
	m := newMachine(t)
	m.claude("Validation passed", "plugin", "validate", testenv.Repo())
	m.claude("Validation passed", "plugin", "validate", testenv.Repo("cmd", "internal", "enforce", "install", "plugin", "files"))

	// A copy, since the test goes on to change the plugin's server.
	clone := filepath.Join(m.home, "clone")
	for _, dir := range []string{".claude-plugin", "cmd/internal/enforce/install/plugin/files"} {
		if err := os.CopyFS(filepath.Join(clone, dir), os.DirFS(testenv.Repo(dir))); err != nil {
			t.Fatal(err)
		}
	}
	m.claude("doorman", "plugin", "marketplace", "add", clone)
	m.claude("doorman@doorman", "plugin", "install", "doorman@doorman")
	m.gates("plugin:doorman:doorman", 0)
	m.must("Created", m.binary, "init", "--user")
	m.must("Claude Code: running", m.binary, "doctor")

	cached, _ := fs.Glob(os.DirFS(m.home), ".claude/plugins/cache/doorman/doorman/*")
	if len(cached) != 1 {
		t.Fatalf("the cache holds %q", cached)
	}
	m.passesOnlyByIdentity(filepath.Join(m.home, cached[0]))

	m.claude("doorman", "plugin", "disable", "doorman@doorman")
	if out, code := m.run(nil, m.binary, "doctor"); code != 1 || !strings.Contains(out, "installed but not wired") {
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
