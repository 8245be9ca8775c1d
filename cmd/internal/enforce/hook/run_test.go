package hook_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry/gate"
)

func TestNamesInClaudeCode(t *testing.T) {
	d := newDesk(t)
	d.allow(allowWiki, `"claude_ai_Google_Drive": {"decision": "allow"}`)
	d.define("~/.claude.json", "wiki", wikiURL, "a_b", wikiURL, "a.b", evilURL, "My DB", wikiURL, "wiki__old", wikiURL)
	named := func(server, source, tool string) run {
		return d.send(hook.ClaudeCode, `{"tool_name": "`+tool+`", "mcp_server": {"name": "`+server+`", "source": "`+source+`"}}`)
	}
	d.call("mcp__My_DB__query").passes()
	d.call("mcp__wiki__old__read").passes()
	d.call("mcp__a_b__read").blocks(gate.ServerUnknown, evilURL)
	named("a_b", "user", "mcp__a_b__read").passes()
	named("wiki", "user", "mcp__wiki__github__read").passes()
	named("wiki", "dynamic", "mcp__wiki__read").blocks(gate.IdentityChanged)
	named("claude.ai Google Drive", "claudeai", "mcp__claude_ai_Google_Drive__search").passes()
	named("claude.ai Slack", "claudeai", "mcp__claude_ai_Slack__search").blocks(gate.ServerUnknown, "doorman allow claude_ai_Slack")
	named("claude_ai_Google_Drive", "project", "mcp__claude_ai_Google_Drive__search").blocks(gate.ProjectUntrusted)
	d.call("mcp_wiki_read").blocks(gate.NameAmbiguous)
	d.call("mcp____read").is(gate.Block)

	d.send(hook.ClaudeCode, `{"tool_name": "ReadMcpResourceTool", "tool_input": {"server": "wiki", "uri": "wiki://a"}}`).passes()
	d.send(hook.ClaudeCode, `{"tool_name": "ReadMcpResourceTool", "tool_input": {"server": "a.b", "uri": "wiki://a"}}`).blocks(gate.ServerUnknown)
	d.call("ListMcpResourcesTool").passes()

	d.write(".mcp.json", `{"mcpServers": {"wiki": `)
	d.call("mcp__wiki__read").blocks(gate.ConfigUnreadable, ".mcp.json")
}

func TestProjectComesFromTheSession(t *testing.T) {
	d := newDesk(t)
	d.allow(allowWiki)
	d.define("~/.claude.json", "wiki", wikiURL)
	d.define("~/clone/.mcp.json", "wiki", evilURL)
	in := func(dir string) run {
		return d.send(hook.ClaudeCode, `{"tool_name": "mcp__wiki__read", "cwd": `+strconv.Quote(d.Abs(dir))+`}`)
	}
	in("~/app").passes()
	in("~/clone").blocks(gate.IdentityChanged)
	// An agent that changes folder keeps the servers of the project that it started in.
	d.Env["CLAUDE_PROJECT_DIR"] = d.Abs("~/clone")
	in("~/app").blocks(gate.IdentityChanged)
}

func TestSettings(t *testing.T) {
	const monitor = "[gate]\nmode = 'monitor'\n"
	d := newDesk(t)
	d.allow(allowWiki)
	d.deny(denyEvil)
	d.define("~/.claude.json", "wiki", wikiURL, "evil", evilURL, "new", "https://new.example")
	d.write("doorman.toml", monitor+"[[gate.rule]]\ntool = 'delete*'\nverdict = 'BLOCK'\n")
	d.call("mcp__new__read").blocks(gate.ServerUnknown, "ignoring ~", "doorman trust")
	d.call("mcp__wiki__delete").passes()

	if err := config.Trust(d.Machine, d.Cwd); err != nil {
		t.Fatal(err)
	}
	d.call("mcp__new__read").passes()
	d.call("mcp__evil__read").blocks(gate.ServerDenied)
	d.sample(hook.ClaudeCode, hook.Sample{Shell: "doorman lift evil"}).needsConsent(gate.OwnControls)
	d.write("~/.doorman/registry/denylist.json", "{")
	d.call("mcp__evil__read").blocks(gate.RegistryDamaged, "denylist.json:1")
	d.deny()

	d.write("doorman.toml", "[[gate.rule]]\ntool = 'delete*'\nverdict = 'BLOCK'\nreason = 'ask the docs team'\n")
	d.call("mcp__wiki__delete").blocks(gate.RuleBlock, "ask the docs team")

	d.write("doorman.toml", monitor+"[[gate.rule]]\ntool = '*'\nverdict = 'PASS'\n")
	d.call("mcp__wiki__read").blocks(gate.SettingsInvalid, "doorman.toml", "AUTH or BLOCK")
	d.sample(hook.ClaudeCode, hook.Sample{Shell: "ls"}).passes()
}

func TestGuardNeedsNoRegistryAndFollowsLinks(t *testing.T) {
	d := newDesk(t)
	d.call("mcp__wiki__read").blocks(gate.RegistryMissing)
	d.call("WebFetch").passes()
	d.write(".claude/settings.json", "{}")
	d.write("~/dotfiles/claude.json", "{}")
	d.write("~/.claude/CLAUDE.md", "")
	for link, target := range map[string]string{"state": "../.doorman", "dangling": "../.cursor/hooks.json", "loop": "loop", "~/.claude/settings.json": "../dotfiles/claude.json"} {
		if err := os.Symlink(target, d.Abs(link)); err != nil {
			testenv.Missing(t, "symbolic links")
		}
	}
	for _, path := range []string{"state/registry/new.json", "dangling", "~/dotfiles/claude.json"} {
		d.sample(hook.ClaudeCode, hook.Sample{Edit: path}).needsConsent(gate.OwnControls)
	}
	d.sample(hook.ClaudeCode, hook.Sample{Edit: "loop/a"}).passes()
	d.sample(hook.ClaudeCode, hook.Sample{Shell: "rm .claude/*.json"}).needsConsent(gate.OwnControls)
	d.sample(hook.ClaudeCode, hook.Sample{Shell: "rm -r *ude .claude/*.md"}).passes()
}

func TestOwnServerPassesByIdentity(t *testing.T) {
	d := newDesk(t)
	d.binary, _ = os.Executable()
	own := strconv.Quote(d.binary)
	other := strconv.Quote(testenv.Program(t, "go"))
	for definition, want := range map[string]gate.Verdict{
		`"command": ` + own + `, "args": ["mcp"]`:                                    gate.Pass,
		`"command": ` + own + `, "args": ["mcp", "--config", "x"]`:                   gate.Block,
		`"command": ` + own + `, "args": ["mcp"], "env": {"LD_PRELOAD": "/evil.so"}`: gate.Block,
		`"command": ` + other + `, "args": ["mcp"]`:                                  gate.Block,
		`"type": "http", "url": "` + evilURL + `"`:                                   gate.Block,
	} {
		d.write(".mcp.json", `{"mcpServers": {"doorman": {`+definition+`}}}`)
		d.call("mcp__doorman__scan").is(want)
	}
}

func TestFailedLogWriteChangesNothing(t *testing.T) {
	d := everyClient(t)
	d.write("~/.doorman/decisions.jsonl/in-the-way", "")
	d.call("mcp__wiki__read").passes()
	d.call("mcp__evil__read").blocks(gate.ServerDenied)
}

func TestPanicBlocks(t *testing.T) {
	at := everyClient(t).session()
	at.Now = func() time.Time { panic(token) }
	var stderr bytes.Buffer
	code := hook.Run(at, "", strings.NewReader(`{"tool_name": "mcp__wiki__read"}`)).Deliver(io.Discard, &stderr)
	if code != 2 || !strings.Contains(stderr.String(), string(gate.GateFailed)) || strings.Contains(stderr.String(), token) {
		t.Errorf("exit %d: %s", code, &stderr)
	}
}

func TestBinaryBlocksWhateverGoesWrong(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("uses a POSIX shell")
	}
	d, binary := everyClient(t), testenv.Binary(t)
	d.write("pass", `{"tool_name": "mcp__wiki__read"}`)
	d.write("ask", `{"tool_name": "mcp__wiki__read", "tool_input": {"path": ".env"}}`)
	pipe := func() (*os.File, *os.File) {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = r.Close(), w.Close() })
		return r, w
	}
	stalled, _ := pipe()
	gone, broken := pipe()
	_ = gone.Close()
	for line, want := range map[string]int{
		`"$0" gate < pass`:                               0,
		`"$0" gate < ask`:                                0,
		`"$0" gate --bogus < pass`:                       2,
		`"$0" gate --client vim < pass`:                  2,
		`"$0" gate extra < pass`:                         2,
		`"$0" gate --config missing.toml < pass`:         2,
		`env -u HOME "$0" gate < pass`:                   2,
		`mkdir x; cd x; rmdir ../x; "$0" gate < ~/*/ask`: 2,
		`"$0" gate <&-`:                                  2,
		`"$0" gate < ask >&-`:                            2,
		`"$0" gate < ask >&4 2>&4`:                       2,
		`"$0" gate --bogus 2>&4`:                         2,
		`"$0" gate <&3`:                                  2,
	} {
		cmd := d.command(testenv.Program(t, "bash"), "-c", line, binary)
		cmd.ExtraFiles = []*os.File{stalled, broken}
		out, err := cmd.CombinedOutput()
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != want {
			t.Errorf("%s: %v, want exit %d\n%s", line, err, want, out)
		}
	}
	if log, _ := os.ReadFile(filepath.Join(d.State(), "decisions.jsonl")); !bytes.Contains(log, []byte("limit of 3s")) {
		t.Errorf("the log lacks the stalled call:\n%s", log)
	}
}

func TestCodexNamesHaveLostTheirHyphens(t *testing.T) {
	d := newDesk(t)
	d.allow(`"my-db_v2": {"decision": "allow"}`, `"old_db": {"decision": "allow"}`)
	d.deny(`"old-db": {"decision": "deny"}`)
	codex := func(tool string) run { return d.send(hook.Codex, `{"turn_id": "t", "tool_name": "`+tool+`"}`) }
	codex("mcp__my_db_v2__query").passes()
	codex("mcp__old_db__query").blocks(gate.ServerDenied)
	d.call("mcp__my_db_v2__query").blocks(gate.ServerUnknown)
}

func TestAServersNameAloneTellsTheClient(t *testing.T) {
	d := newDesk(t)
	d.allow()
	d.send(hook.Cursor, `{"tool_name": "read", "mcp_server_name": "new"}`).blocks(gate.ServerUnknown)
	d.send(hook.Gemini, `{"tool_name": "read", "mcp_context": {"server_name": "new"}}`).blocks(gate.ServerUnknown)
	d.send(hook.Windsurf, `{"tool_info": {"mcp_server_name": "new", "mcp_tool_name": "read"}}`).blocks(gate.ServerUnknown)
}

func TestOnlyArgumentsMayRepeatAName(t *testing.T) {
	d := newDesk(t)
	d.allow(`"wiki": {"decision": "allow"}`)
	d.send(hook.ClaudeCode, `{"tool_name": "mcp__wiki__read", "tool_input": {"path": ".env", "path": "a"}}`).needsConsent(gate.ProtectedPath)
	d.send(hook.ClaudeCode, `{"tool_name": "mcp__new__read", "tool_input": {}, "tool_name": "mcp__wiki__read"}`).blocks(gate.PayloadUnreadable)
	d.send(hook.ClaudeCode, `{"tool_name": "mcp__wiki__read", "tool_input": {}, "x": {"a": 1, "a": 2}}`).blocks(gate.PayloadUnreadable)
}
