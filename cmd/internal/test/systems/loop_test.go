package systems

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/poller/packages/packagestest"
)

const token = "ghp" + "_q7Rw2LmZ9tKc4VbN8dHsJ3pYe6GuA1fX5nTo"

func TestThisSystem(t *testing.T) { thisSystem(t).loop() }

// loop is what a user does, in that order.
func (s *system) loop() {
	s.build("doorman", "build", "./cmd/doorman")
	s.write("app/.mcp.json", "\ufeff{\"mcpServers\": {\r\n"+
		`"wiki": {"type": "http", "url": "https://wiki.example/mcp", "headers": {"Authorization": "Bearer `+token+`"}},`+"\r\n"+
		`"notes": {"command": "npx", "args": ["-y", "notes"]}}}`+"\r\n")
	s.git("init", "--quiet")
	s.scan()
	s.fix()
	s.gate()
	s.install()
	s.proxy()
	s.poll()
}

func (s *system) scan() {
	report := s.doorman(0, "", "scan")
	s.has(report, "2 MCP servers", ".mcp.json:2  literal-secret", ".mcp.json:3  unpinned-package")
	if strings.Contains(report, token[4:]) {
		s.Errorf("the report shows the token:\n%s", report)
	}
}

func (s *system) fix() {
	npm := packagestest.Start()
	defer npm.Close()
	npm.Publish(packagestest.Package{Name: "notes", Version: "1.2.0", Published: time.Now().AddDate(0, -1, 0)})
	s.write(".npmrc", "registry="+npm.URL+"/npm/\r\n")
	before := s.read("app/.mcp.json")
	s.doorman(0, "", "fix", "--write")
	if after := s.read("app/.mcp.json"); after != strings.Replace(before, `"notes"]`, `"notes@1.2.0"]`, 1) {
		s.Errorf("fix left %q", after)
	}
}

func (s *system) gate() {
	call := func(tool, path string) string {
		return fmt.Sprintf(`{"tool_name": %q, "tool_input": {"file_path": %q}}`, tool, path)
	}
	s.has(s.doorman(0, "", "allow", "wiki"), "Allowed wiki (https://wiki.example/mcp) in ~/.doorman/registry")
	if said := s.doorman(0, call("mcp__wiki__read", "page.md"), "gate"); said != "" {
		s.Errorf("a pass says %q", said)
	}
	s.has(s.doorman(2, call("mcp__notes__read", "page.md"), "gate"), "server_unknown")
	s.has(s.doorman(0, call("Write", s.own(".doorman/registry/allowlist.json")), "gate"), `"ask"`, "own_controls")

	key := call("mcp__wiki__read", s.own(".ssh/id_ed25519"))
	s.has(s.doorman(0, key, "gate"), `"ask"`, "protected_path")
	s.doorman(0, "", "consent", "last", "--yes")
	if first, second := s.doorman(0, key, "gate"), s.doorman(0, key, "gate"); first != "" || second == "" {
		s.Errorf("after a consent, the gate says %q and then %q", first, second)
	}
}

func (s *system) install() {
	const settings = "{\r\n\t\"model\": \"opus\"\r\n}\r\n"
	s.write(".claude/settings.json", settings)
	// OpenCode starts the gate without a shell.
	s.has(s.doorman(0, "", "install", "opencode"), "ok      a denied server is blocked")
	code := 0
	if s.runner != nil {
		// Wine's PowerShell runs no command and exits 0, which the proof has to notice.
		code = 1
	}
	s.has(s.doorman(code, "", "install", "claude-code"), "wired the gate into ~/.claude/settings.json")
	s.has(s.read(".claude/settings.json"), "gate --client claude-code")
	if report := s.doorman(code, "", "doctor", "--dry-run"); strings.Contains(report, "Repair that file") {
		s.Errorf("doctor says:\n%s", report)
	}
	s.doorman(0, "", "uninstall")
	if left := s.read(".claude/settings.json"); left != settings {
		s.Errorf("uninstall left %q", left)
	}
}

// proxy stands before a real server, which a script starts, as npx.cmd is one.
func (s *system) proxy() {
	s.build("server", "build", "./cmd/doorman")
	config := map[string]string{
		"linux": ".config/Claude", "darwin": "Library/Application Support/Claude", "windows": "AppData/Roaming/Claude",
	}[s.os] + "/claude_desktop_config.json"
	s.write("my tools/start.cmd", "@\"%~dp0server.exe\" %*\r\n")
	s.write("my tools/start.sh", `exec "$(dirname "$0")/server" "$@"`)
	line := []string{"sh", s.own("my tools/start.sh"), "mcp"}
	if s.os == "windows" {
		line = []string{s.own("my tools/start.cmd"), "mcp"}
	}
	args := strings.ReplaceAll(fmt.Sprintf("%q", line[1:]), `" "`, `", "`)
	s.write(config, fmt.Sprintf(`{"mcpServers": {"local": {"command": %q, "args": %s}}}`, line[0], args))
	s.has(s.doorman(0, "", "install", "--proxy", "claude-desktop"), "local: put behind the proxy")

	proxied := append([]string{"proxy", "--installed", "--name", "local", "--"}, line...)
	const session = `{"jsonrpc": "2.0", "id": 1, "method": "initialize", ` +
		`"params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}
{"jsonrpc": "2.0", "method": "notifications/initialized"}
{"jsonrpc": "2.0", "id": 2, "method": "tools/list"}
{"jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": {"name": "read_dossier", "arguments": {"path": ".env"}}}
`
	s.has(s.doorman(2, session, proxied...), "doorman_blocked", "server_unknown")
	s.doorman(0, "", "allow", "local")
	s.has(s.doorman(0, session, proxied...), `"name":"registry_status"`, "protected_path")
}

func (s *system) poll() {
	s.write("app/.mcp.json", `{"mcpServers": {"wiki": {"type": "http", "url": "https://wiki.example/mcp"},
		"evil": {"type": "http", "url": "https://evil.example/mcp"}}}`)
	s.write("grades.json", `{"grades": [{"identity": "https://wiki.example/mcp", "grade": "A", "tools": [{"name": "read"}]},
		{"identity": "https://evil.example/mcp", "grade": "F", "hard_fail": "poisoned"}]}`)
	s.doorman(0, "", "init")
	s.git("add", ".")
	s.git("commit", "--quiet", "-m", "Start")
	s.has(s.doorman(0, "", "poll", "--grades", s.own("grades.json"), "--commit"), "1 revocation, 1 approval")
	s.git("fsck", "--strict")
	s.has(s.git("show", "doorman/revoke:registry/denylist.json"), `"evil"`)
	s.git("merge", "--quiet", "doorman/approve")
	s.has(s.git("ls-files"), "registry/manifests/")
	s.has(s.doorman(2, "", "allow", "evil"), "poisoned")
}
