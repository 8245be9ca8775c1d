package fix_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/doorman/doorman/cmd/internal/fix"
	"github.com/doorman/doorman/internal/test/testenv"
)

func TestSecretsBecomeEachClientsReference(t *testing.T) {
	const (
		claude, cursor, codex = ".claude.json", ".cursor/mcp.json", ".codex/config.toml"
		openCode              = ".config/opencode/opencode.json"
		local                 = `"command": "notes", `
		remote                = `"type": "http", "url": "https://wiki.example/mcp", `
		table                 = "[mcp_servers.notes]\ncommand = 'notes'"
		remoteTable           = "[mcp_servers.notes]\nurl = 'https://wiki.example/mcp'"
	)
	// saved is the value of the first variable, if that is not the secret alone.
	for _, c := range []struct{ file, text, left, saved string }{
		{file: claude, text: server(local + `"env": {"API_KEY": "«SECRET→${MCP_API_KEY}»"}`)},
		{file: claude, text: server(local + `"env": {"DB_PASSWORD": "«a\"b'c\\d\n→${MCP_DB_PASSWORD}»"}`), saved: "a\"b'c\\d\n"},
		{file: claude, text: server(local + `"env": {"DB_PASSWORD": «81726354→"${MCP_DB_PASSWORD}"»}`), saved: "81726354"},
		{file: claude, text: server(local + `"env": {"DB_URL": "«postgres://a:SECRET@db/a→${MCP_DB_URL}»"}`), saved: "postgres://a:SECRET@db/a"},
		{file: claude, text: server(local + `"env": {"DB_URL": "postgres://a:«SECRET→${MCP_DB_URL}»@${DB}/a"}`)},
		{file: claude, text: server(local + `"env": {"API_KEY": "${KEY:-SECRET}"}`), left: "cannot be told apart"},
		{file: claude, text: server(remote + `"headers": {"Authorization": "Bearer «SECRET→${MCP_NOTES_TOKEN}»"}`)},
		{file: claude, text: server(`"type": "http", "url": "https://wiki.example/mcp?a=b&key=«SECRET→${MCP_NOTES_TOKEN}»&token=«ANOTHER→${MCP_NOTES_TOKEN_2}»"`)},
		{file: claude, text: server(`"type": "http", "url": "https://wiki.example/SECRET/mcp"`), left: "cannot be told apart"},
		{file: claude, text: server(remote + `"oauth": {"clientSecret": "SECRET"}`), left: "not known to expand"},
		{file: claude, text: command("npx notes«→@2.1.0» --api-key «SECRET→${MCP_NOTES_TOKEN}» /srv")},
		{file: claude, text: command("notes --password=«SECRET;a→${MCP_NOTES_PASSWORD}»"), saved: "SECRET;a"},
		{file: claude, text: command("npx notes@1.0.0 postgres://a:«SECRET→${MCP_NOTES_PASSWORD}»@db/a")},
		{file: claude, text: command("docker run -e API_KEY=«SECRET→${MCP_API_KEY}» acme/notes:1.0.0")},
		{file: claude, text: command("npx mcp-remote@0.9.0 https://wiki.example/mcp --header Authorization:␣Bearer␣«SECRET→${MCP_NOTES_TOKEN}»")},
		{file: claude, text: command("sh -c API_KEY=«SECRET→${MCP_API_KEY}»␣npx␣notes«→@2.1.0»")},
		{file: cursor, text: server(remote + `"auth": {"client_secret": "«SECRET→${env:MCP_NOTES_TOKEN}»"}`)},
		{file: ".gemini/settings.json", text: server(local + `"env": {"API_KEY": "«SECRET→${MCP_API_KEY}»"}`)},
		{file: ".gemini/settings.json", text: server(local + `"env": {"DB_PASSWORD": "pa$s1word"}`), left: "would change"},
		{file: "app/.vscode/mcp.json", text: `{"servers": {"a": {` + local + `"env": {"API_KEY": "«SECRET→${env:MCP_API_KEY}»"}}}}`},
		{file: openCode, text: `{"mcp": {"a": {"command": ["notes"], "environment": {"API_KEY": "«SECRET→{env:MCP_API_KEY}»"}}}}`},
		{file: openCode, text: `{"mcp": {"a": {"command": ["notes"], "environment": {"DB_PASSWORD": "pa\"s1word"}}}}`, left: "would change"},
		{file: ".hermes/config.yaml", text: "mcp_servers:\n  a:\n    command: notes\n    env: {API_KEY: «SECRET→\"${MCP_API_KEY}\"»} # mine\n"},
		{file: ".config/Claude/claude_desktop_config.json", text: server(local + `"env": {"API_KEY": "SECRET"}`), left: "not known to expand"},
		{file: "app/.roo/mcp.json", text: server(local + `"env": {"API_KEY": "SECRET"}`), left: "not known to expand"},
		{file: codex, text: table + "«→\nenv_vars = [\"API_KEY\"]»\n\n[mcp_servers.notes.env]«\nAPI_KEY = 'SECRET'→»\nMODE = 'a'\n"},
		{file: codex, text: table + "\nenv_vars = [«→\"B_TOKEN\", \"A_TOKEN\", »'HOME']\nenv = { «A_TOKEN = 'SECRET', B_TOKEN = 'ANOTHER', →»MODE = 'a' }\n"},
		{file: codex, text: table + "«\nenv.API_KEY = 'SECRET'→\nenv_vars = [\"API_KEY\"]»\n"},
		{file: codex, text: table + "\nenv = { OPENAI_API_KEY = 'SECRET' }\n", left: "other programs would then heed"},
		{file: codex, text: table + "\nenv = { PROMPT_COMMAND = 'login --token SECRET' }\n", left: "other programs would then heed"},
		{file: "clone/" + codex, text: table + "\nenv = { API_KEY = 'SECRET' }\n", left: "a project may not choose"},
		{file: codex, text: table + "\nargs = ['--api-key', 'SECRET']\n", left: "only a server's variables and headers"},
		{file: codex, text: remoteTable + "«→\nbearer_token_env_var = \"MCP_NOTES_TOKEN\"»\nhttp_headers = { «Authorization = 'Bearer SECRET' →»}\n"},
		{file: codex, text: remoteTable + "\nenv_http_headers = { A = 'A'«→, X-Api-Key = \"MCP_NOTES_TOKEN\"» }\nhttp_headers = { B = 'b'«, X-Api-Key = 'SECRET'→» }\n"},
	} {
		t.Run(c.file, func(t *testing.T) {
			l := newLaptop(t)
			variables := l.expect(c.file, c.text, c.left).Variables()
			if c.left != "" {
				return
			}
			if want := fill(cmp.Or(c.saved, secret)); len(variables) == 0 || l.loaded(variables[0]) != want {
				t.Errorf("%v is not %q in:\n%s", variables, want, l.read("secrets"))
			}
		})
	}
}

func TestFileOfTwoClientsKeepsItsSecret(t *testing.T) {
	l := newLaptop(t)
	l.write(".cursor/mcp.json", "")
	testenv.Must(t, os.Symlink(l.path(".cursor/mcp.json"), l.path(".claude.json")))
	l.expect(".cursor/mcp.json", command("npx notes«→@2.1.0» --api-key SECRET"), "several clients")
}

func TestVariablesKeepTheirValues(t *testing.T) {
	l := newLaptop(t)
	const mine = "# mine\nexport MCP_API_KEY=\"$(echo mine)\"\nMCP_API_KEY_3='SECRET'\nexport B_TOKEN=mine"
	l.write("secrets", mine)
	l.Env["MCP_API_KEY_2"] = "mine"
	entry := func(name, value string) string {
		return `"` + name + `": {"command": "notes", "env": {"API_KEY": "` + value + `"}}`
	}
	entries := []string{entry("a", "«SECRET→${MCP_API_KEY_3}»"), entry("b", "«ANOTHER→${MCP_API_KEY_4}»"), entry("c", "«SECRET→${MCP_API_KEY_3}»")}
	l.expect(".claude.json", `{"mcpServers": {`+strings.Join(entries, ", ")+`}}`, "")
	l.expect(".codex/config.toml", "[mcp_servers.a]\ncommand = 'notes'\nenv = { B_TOKEN = 'SECRET' }\n", "B_TOKEN has another value")
	for name, want := range map[string]string{"MCP_API_KEY": "mine", "MCP_API_KEY_3": secret, "MCP_API_KEY_4": another, "B_TOKEN": "mine"} {
		if got := l.loaded(name); got != want || !strings.HasPrefix(l.read("secrets"), fill(mine)) {
			t.Errorf("%s is %q in:\n%s", name, got, l.read("secrets"))
		}
	}
}

func TestSecretStaysUnlessItIsSafeElsewhere(t *testing.T) {
	text := server(`"command": "notes", "env": {"API_KEY": "SECRET"}`)
	for want, prepare := range map[string]func(l *laptop) (secretsFile string){
		"name a private file": func(*laptop) string { return "" },
		"one of the configs":  func(l *laptop) string { return l.path(".claude.json") },
		"other users can open it": func(l *laptop) string {
			l.write("secrets", "")
			testenv.Must(l, os.Chmod(l.path("secrets"), 0o640))
			return l.path("secrets")
		},
		"a shell cannot read line 2": func(l *laptop) string {
			l.write("secrets", "A=b\nB='ANOTHER")
			return l.path("secrets")
		},
		"git could commit it": func(l *laptop) string {
			testenv.Must(l, exec.CommandContext(l.Context(), testenv.Program(l, "git"), "init", "--quiet", l.path("app")).Run())
			return l.path("app/new/secrets")
		},
		"not a directory": func(l *laptop) string { return l.path(".claude.json/secrets") },
		"cannot write":    func(*laptop) string { return "/proc/doorman/secrets" },
	} {
		l := newLaptop(t)
		l.write(".claude.json", text)
		request := l.request()
		request.SecretsFile = prepare(l)
		result, err := fix.Run(t.Context(), request)
		if said := fmt.Sprint(result, err); !strings.Contains(said, want) || strings.Contains(said, "Zq7x") || l.read(".claude.json") != fill(text) {
			t.Errorf("want %q and no change, got %s", want, said)
		}
	}
}
