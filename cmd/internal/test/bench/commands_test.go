package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/internal/test/testenv"
)

func repeated(n int, separator, format string) string {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(rows, separator)
}

// team returns a committed project with n of everything, half of its servers allowed.
func team(b *testing.B, doorman string, n int) place {
	home := b.TempDir()
	p := place{home: home, dir: filepath.Join(home, "app")}
	grade := `{"identity": "https://r#.example/mcp", "grade": "BAND", "tools": [{"name": "search", "description": "Searches site #."}]}`
	prompt := `{"type": "user", "sessionId": "s#", "message": {"content": "look at issue # on github, then run a migration on the database"}}`
	for name, text := range map[string]string{
		".mcp.json": `{"mcpServers": {` + repeated(n/2, ",\n", `"r#": {"type": "http", "url": "https://r#.example/mcp"},
			"p#": {"command": "npx", "args": ["-y", "@acme/tool-#@1.0.#", "/srv/data"], "env": {"API_KEY": "${KEY}"}}`) + `}}`,
		"a.json":          `{"grades": [` + repeated(n/2, ",", strings.Replace(grade, "BAND", "A", 1)) + `]}`,
		"f.json":          `{"grades": [` + repeated(n/2, ",", strings.Replace(grade, "BAND", "F", 1)) + `]}`,
		"tools.json":      `[` + repeated(n, ",", `{"name": "find_#", "description": "Finds the orders of one customer. Use it before you change order #.", "inputSchema": {"type": "object", "properties": {"id": {"type": "string", "description": "The customer's id."}}}}`) + `]`,
		"history/a.jsonl": repeated(10*n, "\n", prompt),
		"bot.py":          "system_prompt = 'Mask keys and state the risk.'\n" + repeated(n, "\n", "@tool\ndef get_#(id: int = #):\n    'Gets one.'\n    return id\n"),
		"long.ds.md":      "---dossier\n{\"title\": \"Long\"}\n---\n" + repeated(10*n, "\n", "Step #: run the tests."),
	} {
		testenv.WriteFile(b, filepath.Join(p.dir, name), text)
	}
	decision := `{"id": "#", "ts": "2030-01-01T00:00:00Z", "client": "codex", "server": "r#", "identity": "https://r#.example/mcp", ` +
		`"tool": "read", "verdict": "AUTH", "digest": "#", "reasons": [{"code": "protected_path", "message": "the call names an .env file"}]}`
	testenv.WriteFile(b, filepath.Join(home, ".doorman", "decisions.jsonl.kept"), repeated(10*n, "\n", decision))
	for _, line := range []string{
		"git init -q", "doorman init", "doorman poll --grades a.json --write", "doorman allow echo", "doorman agent init",
		"git add .", "git -c user.name=t -c user.email=t@example.com commit -qm start",
	} {
		p.run(b, "", words(doorman, line)...)
	}
	return p
}

func words(doorman, line string) []string {
	argv := strings.Fields(line)
	if argv[0] == "doorman" {
		argv[0] = doorman
	}
	return argv
}

// BenchmarkCommands times each command on a project, and on one ten times its size.
func BenchmarkCommands(b *testing.B) {
	doorman := testenv.Binary(b)
	testenv.Program(b, "git")
	const small, large = 300, 3000
	projects := map[int]place{small: team(b, doorman, small), large: team(b, doorman, large)}
	stdin := func(line string) string {
		switch line {
		case "gate":
			return `{"tool_name": "mcp__r7__search", "tool_input": {"query": "tides"}}`
		case "proxy --name echo -- cat":
			return repeated(100, "", `{"jsonrpc": "2.0", "id": #, "method": "tools/call", "params": {"name": "search", "arguments": {"query": "tides"}}}`+"\n"+
				`{"jsonrpc": "2.0", "id": #, "result": {}}`+"\n")
		}
		return ""
	}
	for _, line := range []string{
		"scan", "scan --format json", "scan --format html", "scan --format inventory", "fix", "grade --tools tools.json",
		"poll --grades f.json", "poll --grades f.json --commit", "check", "check --base HEAD", "allow p7 --dry-run", "deny r7 --dry-run",
		"gate", "proxy --name echo -- cat", "log", "log --summary", "consent last --yes",
		"install --dry-run", "doctor", "pull .", "install --proxy claude-code --scope project --dry-run",
		"join . --report --scheduler none", "report", "request p7 --why work --by me",
		"export claude-code",
		"agent check", "dossier verify long.ds.md", "needs --history history",
	} {
		b.Run(line, func(b *testing.B) {
			times := map[int][]time.Duration{}
			for b.Loop() {
				for n, p := range projects {
					took, _, _ := p.run(b, stdin(line), words(doorman, "doorman "+line)...)
					times[n] = append(times[n], took)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMilliseconds(times[small]), "ms/300")
			b.ReportMetric(medianMilliseconds(times[large]), "ms/3000")
		})
	}
}
