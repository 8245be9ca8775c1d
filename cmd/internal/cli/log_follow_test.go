//go:build unix

package cli_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/doorman/doorman/internal/test/testenv"
)

const codexServers = `[mcp_servers.wiki]
url = "https://wiki.example/mcp"
[mcp_servers.files]
command = "npx"
args = ["-y", "@acme/files@1.2.0"]
[mcp_servers.maps]
url = "https://maps.example/mcp"
`

// A laptop has Codex, of whose servers only wiki is allowed.
type laptop struct {
	*testing.T
	home string
}

func newLaptop(t *testing.T) laptop {
	l := laptop{t, t.TempDir()}
	testenv.WriteFile(t, filepath.Join(l.home, ".codex", "config.toml"), codexServers)
	l.run("doorman", "allow", "wiki")
	return l
}

func (l laptop) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = l.home
	cmd.Env = []string{"HOME=" + l.home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "GORACE=atexit_sleep_ms=0", "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

func (l laptop) run(argv ...string) string {
	l.Helper()
	out, err := l.command(argv...).CombinedOutput()
	if err != nil {
		l.Fatalf("%q: %v\n%s", argv, err, out)
	}
	return string(out)
}

// passes puts a call to the gate.
func (l laptop) passes(tool, arguments string) bool {
	gate := l.command("doorman", "gate", "--client", "codex")
	gate.Stdin = strings.NewReader(`{"tool_name": "mcp__` + tool + `", "tool_input": ` + arguments + `}`)
	out, err := gate.Output()
	return err == nil && len(out) == 0
}

func TestFollowPrintsJSONLinesIntoAPipe(t *testing.T) {
	l := newLaptop(t)
	l.passes("files__first", "{}")
	l.passes("files__second", "{}")
	follow := l.command("doorman", "log", "--follow", "--limit", "1", "--verdict", "block")
	out, err := follow.StdoutPipe()
	testenv.Must(t, err)
	testenv.Must(t, follow.Start())
	defer time.AfterFunc(time.Minute, func() { _ = follow.Process.Kill() }).Stop()
	lines := bufio.NewScanner(out)
	expect := func(tool string) {
		if !lines.Scan() || !strings.HasPrefix(lines.Text(), `{"id":`) || !strings.Contains(lines.Text(), `"tool":"`+tool+`"`) {
			t.Errorf("got %q, want the call of %s", lines.Text(), tool)
		}
	}
	expect("second")
	l.passes("wiki__search", "{}")
	l.passes("files__third", "{}")
	l.passes("files__fourth", "{}")
	expect("third")
	expect("fourth")
	testenv.Must(t, follow.Process.Signal(os.Interrupt))
	testenv.Must(t, follow.Wait())
}

// A window is the view in tmux, at 80×24.
type window struct {
	laptop
	socket string
}

func (l laptop) openView() window {
	testenv.Program(l, "tmux")
	// A socket's path is too short for a test's own folder.
	dir, err := os.MkdirTemp("", "tmux")
	testenv.Must(l, err)
	w := window{l, filepath.Join(dir, "socket")}
	l.Cleanup(func() {
		w.tmux("kill-server")
		_ = os.RemoveAll(dir)
	})
	w.tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", `doorman log --follow; echo "exit $?"; exec cat`)
	return w
}

func (w window) tmux(args ...string) string {
	return w.run(append([]string{"tmux", "-u", "-f", os.DevNull, "-S", w.socket}, args...)...)
}

func (w window) press(keys ...string) { w.tmux(append([]string{"send-keys"}, keys...)...) }

// shows waits for a screen with all of some texts, and returns it.
func (w window) shows(texts ...string) string {
	w.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		screen := w.tmux("capture-pane", "-p")
		missing := ""
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				missing = text
			}
		}
		if missing == "" {
			return screen
		}
		if time.Now().After(deadline) {
			w.Fatalf("the screen lacks %q:\n%s", missing, screen)
		}
	}
}

func TestViewActsOnTheSelectedDecision(t *testing.T) {
	const secret = `{"path": ".env"}`
	l := newLaptop(t)
	w := l.openView()
	w.shows("No decisions yet", "q quit")
	l.passes("wiki__read", secret)
	w.shows("1 decision", "AUTH        codex       wiki        read          protected_path", "the call names a protected path")

	// A decision that comes during a question does not take the place of the one that it is about.
	w.press("c")
	w.shows("Let this call of read on wiki through once?")
	l.passes("wiki__upload", secret)
	w.shows("2 decisions", "tool      read")
	w.press("y")
	w.shows("Consented.")
	if l.passes("wiki__upload", secret) || !l.passes("wiki__read", secret) || l.passes("wiki__read", secret) {
		t.Error("the consent was not for that one call")
	}

	w.shows("5 decisions", "consented")
	w.press("a")
	w.shows("Run `doorman allow wiki --tool read --reason protected_path`?")
	w.press("n")
	w.shows("Nothing was changed.")
	if l.passes("wiki__read", secret) {
		t.Error("no meant yes")
	}
	w.press("a")
	w.shows("Run `doorman allow wiki")
	w.press("y")
	w.shows("Allowed wiki", "That approves")

	l.passes("files__list", "{}")
	w.shows("BLOCK", "server_unknown: No registry")
	w.press("c")
	w.shows("is a BLOCK, which takes no consent")
	w.press("a")
	w.shows("Run `doorman allow files`?")
	w.press("y")
	w.shows("Allowed files")
	if !l.passes("wiki__read", secret) || !l.passes("files__list", "{}") {
		t.Error("the allows have no effect")
	}
	w.shows("9 decisions")
	w.press("d")
	w.shows("Run `doorman deny files`?")
	w.press("y")
	w.shows("Denied files")
	if l.passes("files__list", "{}") {
		t.Error("the denial has no effect")
	}
	w.press("q")
	if screen := w.shows("exit 0"); strings.Contains(screen, "VERDICT") {
		t.Errorf("the view stays on the screen:\n%s", screen)
	}
}

func TestViewRequestsAServerFromTheTeam(t *testing.T) {
	testenv.Program(t, "git")
	l := newLaptop(t)
	team := t.TempDir()
	testenv.WriteFile(t, filepath.Join(team, "registry", "allowlist.json"), `{"version": 1, "exclusive": true, "servers": {}}`)
	testenv.WriteFile(t, filepath.Join(l.home, ".gitconfig"), "[user]\nname = Docs team\nemail = docs@example.com\n")
	l.run("git", "-C", team, "init", "--quiet")
	l.run("git", "-C", team, "add", ".")
	l.run("git", "-C", team, "commit", "--quiet", "-m", "Start")
	l.run("doorman", "join", team, "--scheduler", "none", "--client", "codex")
	l.passes("maps__route", "{}")

	w := l.openView()
	w.shows("Only the team can allow it")
	w.press("a")
	w.shows("Press r to request")
	w.press("r", "field tripz", "BSpace", "s", "Enter")
	w.shows("Run `doorman request maps --why 'field trips'`?")
	w.press("y")
	w.shows("Sent this request", "why     field trips")
}

func TestViewFiltersAndFitsItsWindow(t *testing.T) {
	l := newLaptop(t)
	l.passes("files__list", "{}")
	l.passes("wiki__read", `{"path": ".env"}`)
	for range 10 {
		l.passes("wiki__search", "{}")
	}
	l.passes(`maps__\u001b]0;title\u0007\u001b[2J`+strings.Repeat("地図", 200), "{}")
	w := l.openView()
	for line := range strings.Lines(w.shows("doorman log · 13 decisions", "maps", "more lines", "q quit")) {
		if strings.HasPrefix(line, ">") && (!strings.HasSuffix(line, "server_unknown\n") || ansi.StringWidth(line) > 80) {
			t.Errorf("the selected row is %q", line)
		}
	}
	if title := w.tmux("display-message", "-p", "#{pane_title}"); title == "title\n" {
		t.Error("a tool's name has set the window's title")
	}
	w.press("Enter")
	w.shows("identity  https://maps.example/mcp", "enter back")
	w.press("Enter", "g")
	w.shows("G follows", "identity  pkg:npm/%40acme/files")
	l.passes("wiki__search", "{}")
	w.shows("14 decisions", "identity  pkg:npm/%40acme/files")
	w.press("v")
	w.shows("1 decision · only AUTH", "protected_path")
	w.press("v")
	w.shows("2 decisions · only BLOCK")
	w.press("/", "FILES", "Enter")
	w.shows(`1 decision · only BLOCK · search "FILES"`, "tool      list")
	w.press("Escape")
	w.shows("2 decisions · only BLOCK")
	w.tmux("resize-window", "-x", "30", "-y", "5")
	w.shows("This needs a window")
	w.tmux("resize-window", "-x", "50", "-y", "12")
	w.shows("VERDICT", "q quit")
	w.press("C-c")
	w.shows("exit 0")
}
