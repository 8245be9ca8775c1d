package cli_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/discovery/riskmap/report"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/test/testenv"
)

func TestScanOnlyReads(t *testing.T) {
	strace, m := testenv.Program(t, "strace"), testenv.Machine(t)
	for file, text := range map[string]string{
		"app/.mcp.json": `{"mcpServers": {
			"files": {"command": "npx", "args": ["@modelcontextprotocol/server-filesystem", "."]},
			"wiki": {"type": "http", "url": "http://localhost:1/mcp", "headersHelper": "touch ran"}}}`,
		"app/.env": "", "app/setup.ds.md": "", "app/.git/HEAD": "",
		".doorman/registry/allowlist.json": `{"version": 1, "servers": {}}`,
	} {
		testenv.WriteFile(t, filepath.Join(m.Home, file), text)
	}
	trace := filepath.Join(t.TempDir(), "trace")
	cmd := exec.CommandContext(t.Context(), strace, "-f", "-o", trace, "-e", "trace=%file,%network,write,pwrite64,fork,vfork", testenv.Program(t, "doorman"), "scan")
	cmd.Dir, cmd.Env = m.Home, []string{"HOME=" + m.Home, "GORACE=atexit_sleep_ms=0"}
	if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("holds .env")) {
		t.Fatalf("%v\n%s", err, out)
	}
	calls, err := os.ReadFile(trace)
	if err != nil {
		t.Fatal(err)
	}
	// An eight-byte write is the Go runtime waking its own poller.
	harmless := regexp.MustCompile(`^\d+ +(---|\+\+\+|<\.\.\.|\?\?\?|(newfstatat|statx|l?stat|f?access\w*|readlink\w*|getcwd)\(|openat\(.*O_RDONLY|write\(1,|write\(\d+, "\\1\\0\\0\\0\\0\\0\\0\\0")`)
	for _, call := range strings.Split(strings.TrimSpace(string(calls)), "\n")[1:] { // the first starts doorman
		if !harmless.MatchString(call) || strings.Contains(call, "O_CREAT") || strings.Contains(call, `/.env"`) {
			t.Errorf("a scan made this call: %s", call)
		}
	}
}

func TestScanOfPublicConfigs(t *testing.T) {
	corpus := testenv.Shared(t, "corpus", "configs")
	var cases map[string]struct {
		Servers []struct {
			Name   string `json:"name"`
			Secret bool   `json:"literal_secret"`
		} `json:"servers"`
	}
	text, err := os.ReadFile(filepath.Join(corpus, "expected.json"))
	if err == nil {
		err = json.Unmarshal(text, &cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	m := testenv.Machine(t)
	for name, want := range cases {
		m.Home, m.Cwd = filepath.Join(corpus, name), filepath.Join(corpus, name)
		inv, err := discovery.Machine(t.Context(), m, discovery.Options{})
		if err != nil {
			t.Fatal(err)
		}
		rated, err := riskmap.Build(inv, riskmap.Options{Session: standing.Session{Machine: m, Now: time.Now}})
		if err != nil {
			t.Fatal(err)
		}
		flagged := map[string]bool{}
		for _, f := range rated.Findings() {
			flagged[f.Server] = flagged[f.Server] || f.Breaks(risk.LiteralSecret) && f.Severity >= risk.High
		}
		for _, s := range want.Servers {
			if flagged[s.Name] != s.Secret {
				t.Errorf("%s: %s has a literal secret: got %t", name, s.Name, flagged[s.Name])
			}
		}
		for _, format := range report.Formats() {
			var out bytes.Buffer
			if err := format.Write(&out, rated, report.Options{Machine: m, Verbose: true}); err != nil || bytes.Contains(bytes.ToLower(out.Bytes()), []byte("zq7x")) {
				t.Errorf("%s: the %s report leaks a secret, or failed: %v", name, format.Name, err)
			}
		}
	}
}
