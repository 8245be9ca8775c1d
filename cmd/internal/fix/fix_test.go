package fix_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/cmd/internal/fix"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/poller/packages/packagestest"
)

const (
	secret  = "Zq7x" + "w2LmZ9tKc4VbN8dHs"
	another = "Zq7x" + "N8dHs4VbKc9tZLm2w"
)

// A laptop has a registry on which notes, on npm and on PyPI, has these releases. The newest that is old enough is 2.1.0.
type laptop struct {
	testing.TB
	host.Machine
	npm *packagestest.Registry
}

func newLaptop(t testing.TB) *laptop {
	l := &laptop{TB: t, Machine: testenv.Machine(t), npm: packagestest.Start()}
	t.Cleanup(l.npm.Close)
	l.Machine = l.WithEnv(l.npm.Env())
	old := time.Now().AddDate(0, -1, 0)
	for _, p := range []packagestest.Package{
		{Version: "1.0.0", Published: old},
		{Version: "1.9.0", Published: old},
		{Version: "1.10.0", Published: old},
		{Version: "2.1.0", Published: old},
		{Version: "2.2.0", Published: old, Deprecated: "broken"},
		{Version: "2.3.0", Published: time.Now()},
	} {
		p.Name = "notes"
		l.npm.Publish(p)
		p.PyPI = true
		p.Features = []string{"cli"}
		p.Files = map[string]string{"notes.py": "def main(): print('" + p.Version + "')\n"}
		p.Bin = map[string]string{"notes": "notes:main"}
		l.npm.Publish(p)
	}
	l.npm.Publish(packagestest.Package{Name: "notes", Version: "2.1.1-beta.1", Published: old, Tag: "beta"})
	l.npm.Publish(packagestest.Package{Name: "mcp-remote", Version: "0.9.0", Published: old})
	l.npm.Publish(packagestest.Package{Name: "fresh", Version: "1.0.0", Published: time.Now()})
	return l
}

func (l *laptop) path(file string) string { return filepath.Join(l.Home, file) }

var fill = strings.NewReplacer("SECRET", secret, "ANOTHER", another).Replace

func (l *laptop) write(file, text string) {
	testenv.WriteFile(l, l.path(file), fill(text))
	testenv.Must(l, os.Chmod(l.path(file), 0o600))
}

func (l *laptop) read(file string) string {
	text, _ := os.ReadFile(l.path(file))
	return string(text)
}

func (l *laptop) request() fix.Request {
	opts := riskmap.Options{Session: standing.Session{Machine: l.Machine, Now: time.Now}, Settings: config.Default()}
	m, found, err := riskmap.Scan(l.Context(), riskmap.Request{Options: opts})
	testenv.Must(l, err)
	scan := fix.Scan{Machine: l.Machine, Map: m, Inventory: found}
	return fix.Request{Scan: scan, Options: opts, SecretsFile: l.path("secrets"), Write: true}
}

func (l *laptop) fix() fix.Result {
	l.Helper()
	result, err := fix.Run(l.Context(), l.request())
	testenv.Must(l, err)
	if said := fmt.Sprint(result); strings.Contains(said, "Zq7x") || len(result.Problems) > 0 {
		l.Errorf("it shows a secret, or has problems: %s", said)
	}
	return result
}

// loaded returns a variable as a real shell reads it from the secrets file.
func (l *laptop) loaded(name string) string {
	out, err := exec.CommandContext(l.Context(), "sh", "-c", `. "$0" && printenv "$1"`, l.path("secrets"), name).Output()
	testenv.Must(l, err)
	return strings.TrimSuffix(string(out), "\n")
}

// expect holds a run to what a file is to become, a second run to no change, and the scan's count to both.
// In text, «a→b» is a before and b after.
func (l *laptop) expect(file, text, wantLeft string) fix.Result {
	l.Helper()
	before, after := sides(text)
	l.write(file, before)
	first := l.request()
	result := l.fix()
	if got := l.read(file); got != fill(after) {
		l.Errorf("got\n%s\nwant\n%s\nleft: %v", got, fill(after), result.Left)
	}
	if left := fmt.Sprint(result.Left); !strings.Contains(left, wantLeft) || wantLeft == "" && len(result.Left) > 0 {
		l.Errorf("left %s, want %q", left, wantLeft)
	}
	counted := fix.Count(first.Scan)
	if mended := len(first.Map.Findings()) - len(l.request().Map.Findings()); wantLeft == "" && mended < counted.Pins+counted.Secrets {
		l.Errorf("the scan counted %+v, and %d findings went", counted, mended)
	}
	if again := l.fix(); len(again.Files) > 0 {
		l.Errorf("a second run changed %v", again.Files)
	}
	return result
}

func sides(text string) (before, after string) {
	for {
		same, rest, found := strings.Cut(text, "«")
		before, after = before+same, after+same
		if !found {
			return before, after
		}
		var change string
		change, text, _ = strings.Cut(rest, "»")
		was, is, _ := strings.Cut(change, "→")
		before, after = before+was, after+is
	}
}

func server(entry string) string { return `{"mcpServers": {"notes": {` + entry + `}}}` }

func command(line string) string {
	words := strings.Fields(strings.ReplaceAll(line, "␣", "\\u0020"))
	return server(`"command": "` + words[0] + `", "args": ["` + strings.Join(words[1:], `", "`) + `"]`)
}

func TestBackupIsPrivateAndNoScanFindsIt(t *testing.T) {
	l := newLaptop(t)
	text := server(`"command": "notes", "env": {"API_KEY": "SECRET"}`)
	l.write("dotfiles/mcp.txt", text)
	testenv.Must(t, os.Chmod(l.path("dotfiles/mcp.txt"), 0o664))
	testenv.Must(t, os.MkdirAll(l.path(".cursor"), 0o755))
	testenv.Must(t, os.Symlink(l.path("dotfiles/mcp.txt"), l.path(".cursor/mcp.json")))

	preview := l.request()
	preview.Write = false
	planned, err := fix.Run(t.Context(), preview)
	testenv.Must(t, err)
	if len(planned.Files) != 1 || l.read(".cursor/mcp.json") != fill(text) || textfile.Exists(l.path("secrets")) || textfile.Exists(l.State()) {
		t.Fatalf("a preview planned %v, or wrote something", planned.Files)
	}

	backup := l.fix().Files[0].Backup
	if saved, _ := os.ReadFile(backup); string(saved) != fill(text) {
		t.Errorf("the backup holds %q", saved)
	}
	for _, path := range []string{backup, filepath.Dir(backup), l.path("secrets"), l.path("dotfiles/mcp.txt")} {
		if info, err := os.Lstat(path); err != nil || info.Mode()&0o077 != 0 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
	if _, err := os.Readlink(l.path(".cursor/mcp.json")); err != nil || len(l.request().Map.Findings()) > 0 {
		t.Errorf("the link is gone (%v), or the scan finds %v", err, l.request().Map.Findings())
	}
}

func TestFileChangedSinceTheScanLosesNothing(t *testing.T) {
	l := newLaptop(t)
	l.write(".claude.json", command("npx notes"))
	stale := l.request()
	l.write(".claude.json", `{"numStartups": 2, `+command("npx -y notes")[1:])
	_, err := fix.Run(t.Context(), stale)
	testenv.Must(t, err)
	if got, want := l.read(".claude.json"), `{"numStartups": 2, `+command("npx -y notes@2.1.0")[1:]; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOneBadFileHoldsUpNoOther(t *testing.T) {
	l := newLaptop(t)
	l.write(".cursor/mcp.json", `{"mcpServers": `)
	l.write(".gemini/settings.json", command("npx notes"))
	testenv.Must(t, os.Chmod(l.path(".gemini/settings.json"), 0o400))
	l.write(".claude.json", command("npx notes"))
	l.write(".codex/config.toml", "[mcp_servers.a]\ncommand = 'uvx'\nargs = ['notes']\n")
	l.npm.Break("/pypi", 503)
	result, err := fix.Run(t.Context(), l.request())
	testenv.Must(t, err)
	said := fmt.Sprint(result.Left, result.Problems)
	for _, want := range []string{"read-only", "mcp.json:1", "cannot look up notes"} {
		if len(result.Files) != 1 || !strings.Contains(said, want) {
			t.Errorf("want one file changed and %q: %v, %s", want, result.Files, said)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for _, n := range []int{300, 3000} {
		l := newLaptop(b)
		var entries []string
		for i := range n {
			entries = append(entries, fmt.Sprintf(`"s%d": {"command": "npx", "args": ["notes"], "env": {"KEY_%[1]d_TOKEN": "SECRET"}}`, i))
		}
		l.write(".claude.json", `{"mcpServers": {`+strings.Join(entries, ",\n")+`}}`)
		preview := l.request()
		preview.Write = false
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				result, err := fix.Run(b.Context(), preview)
				if err != nil || len(result.Files[0].Changes) != 2*n {
					b.Fatal(err, result.Left)
				}
			}
		})
	}
}
