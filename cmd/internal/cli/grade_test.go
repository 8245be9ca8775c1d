package cli_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin/mcptest"
)

func init() {
	scriptCommands["servetools"] = serveTools
	// fillurls FILE writes the addresses of $OPEN and $WALLED into a file.
	scriptCommands["fillurls"] = func(ts *testscript.TestScript, _ bool, args []string) {
		text := strings.NewReplacer("$OPEN", ts.Getenv("OPEN"), "$WALLED", ts.Getenv("WALLED")).Replace(ts.ReadFile(args[0]))
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
	}
}

// serveTools serves the array of tools in a file, as it is at the start of each
// session, and sets a variable to its URL: servetools URL tools.json [TOKEN].
// With a token it wants that login. It logs requests' URLs and headers to requests.log.
func serveTools(ts *testscript.TestScript, _ bool, args []string) {
	tools, logPath := ts.MkAbs(args[1]), ts.MkAbs("requests.log")
	log, err := os.OpenFile(logPath, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	ts.Check(err)
	var current atomic.Pointer[mcptest.Server]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = log.WriteString(r.URL.String() + "\n")
		_ = r.Header.Write(log)
		if len(args) > 2 && r.Header.Get("Authorization") != "Bearer "+args[2] {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if r.Header.Get("Mcp-Session-Id") == "" {
			array, _ := os.ReadFile(tools)
			current.Store(mcptest.WithTools(string(array)))
		}
		current.Load().ServeHTTP(w, r)
	}))
	ts.Defer(func() { server.Close(); _ = log.Close() })
	ts.Setenv(args[0], server.URL+"/mcp")
}

func TestGradeRealServers(t *testing.T) {
	everything := testenv.NPM(t, "@modelcontextprotocol", "server-everything", "dist", "index.js")
	home := t.TempDir()
	local := func(args ...string) map[string]any { return map[string]any{"command": "node", "args": args} }
	config, _ := json.Marshal(map[string]any{"mcpServers": map[string]any{
		"everything": local(everything, "stdio"),
		"filesystem": local(testenv.NPM(t, "@modelcontextprotocol", "server-filesystem", "dist", "index.js"), home),
		"playwright": local(testenv.NPM(t, "@playwright", "mcp", "cli.js")),
	}})
	testenv.WriteFile(t, filepath.Join(home, ".cursor", "mcp.json"), string(config))
	for _, c := range []struct{ server, mode, path, tool string }{
		{server: "everything", tool: "echo"},
		{server: "filesystem", tool: "read_text_file"},
		{server: "playwright", tool: "browser_click"},
		{mode: "streamableHttp", path: "/mcp", tool: "echo"},
		{mode: "sse", path: "/sse", tool: "echo"},
	} {
		t.Run(c.server+c.mode, func(t *testing.T) {
			t.Parallel()
			if c.mode != "" {
				c.server = "http://" + listenOnLoopback(t, everything, c.mode) + c.path
			}
			grade := exec.CommandContext(t.Context(), "doorman", "grade", c.server, "--launch", "--format", "json")
			grade.Dir, grade.Env = home, []string{"HOME=" + home, "USERPROFILE=" + home, "PATH=" + os.Getenv("PATH")}
			out, err := grade.Output()
			var report poller.Report
			if err != nil || json.Unmarshal(out, &report) != nil {
				t.Fatalf("%v: %s", err, out)
			}
			if _, ok := report.Grades[0].Tools.Find(c.tool); !ok || !report.Grades[0].Band.Reaches("B") {
				t.Errorf("graded %s; has %s: %v", report.Grades[0].Band, c.tool, ok)
			}
		})
	}
}

// listenOnLoopback starts a Node server that would otherwise listen on every interface, and returns its address.
func listenOnLoopback(t *testing.T, args ...string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address, port := free.Addr().String(), free.Addr().(*net.TCPAddr).Port
	_ = free.Close()
	preload := filepath.Join(t.TempDir(), "loopback.cjs")
	testenv.WriteFile(t, preload, `const { prototype } = require("net").Server, listen = prototype.listen;
prototype.listen = function (port, ...rest) { return listen.call(this, port, "127.0.0.1", ...rest) };`)
	server := exec.CommandContext(t.Context(), "node", append([]string{"--require", preload}, args...)...)
	server.Env = []string{"PORT=" + strconv.Itoa(port), "HOME=" + t.TempDir()}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			return address
		}
	}
	t.Fatalf("%s never listened", strings.Join(args, " "))
	return ""
}
