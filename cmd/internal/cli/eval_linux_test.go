package cli_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/doorman/doorman/cmd/internal/eval"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/poller/packages/packagestest"
)

// TestEvalRealServers has an agent get its answer from each kind of server.
func TestEvalRealServers(t *testing.T) {
	testenv.Program(t, "bwrap")
	everything := testenv.NPM(t, "@modelcontextprotocol", "server-everything", "dist", "index.js")
	home := t.TempDir()
	tides, err := os.ReadFile(testenv.Repo("testdata", "eval", "tides.js"))
	testenv.Must(t, err)
	registry := packagestest.Start()
	t.Cleanup(registry.Close)
	// It serves only when its first argument is mcp.
	start := "#!/usr/bin/env node\nprocess.env.TIDE ??= process.argv[3] ?? '06:42';\nif (process.argv[2] !== 'mcp') process.exit(1);\n"
	registry.Publish(packagestest.Package{
		Name: "tides", Version: "1.0.0", Bin: map[string]string{"tides": "index.js"}, Files: map[string]string{"index.js": start + string(tides)},
	})
	registry.Publish(packagestest.Package{
		Name: "harbours", Version: "1.0.0", Bin: map[string]string{"harbours": "index.js"},
		Files: map[string]string{"index.js": strings.Replace(start, "06:42", "noon", 1) + string(tides)},
	})
	config, _ := json.Marshal(map[string]any{"mcpServers": map[string]any{
		"everything": map[string]any{"command": "node", "args": []string{everything, "stdio"}},
		"filesystem": map[string]any{"command": "node", "args": []string{testenv.NPM(t, "@modelcontextprotocol", "server-filesystem", "dist", "index.js")}},
		"harbours":   map[string]any{"command": "npx", "args": []string{"-y", "harbours", "mcp", "06:42"}},
	}})
	testenv.WriteFile(t, filepath.Join(home, ".cursor", "mcp.json"), string(config))
	testenv.WriteFile(t, filepath.Join(home, ".doorman", "doorman.toml"), "[sources.osv]\nenabled = false\n")
	env := []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	for name, value := range registry.Env() {
		env = append(env, name+"="+value)
	}

	const echo = `echo '{"message": "06:42"}'`
	for name, c := range map[string]struct {
		server func(t *testing.T) string
		call   string
	}{
		"a command":            {named("everything"), echo},
		"one that writes":      {named("filesystem"), `write_file '{"path": "tide.md", "content": "06:42"}'`},
		"a purl":               {named("pkg:npm/tides"), "high_tide {}"},
		"a configured package": {named("harbours"), "high_tide {}"},
		"streamable HTTP": {func(t *testing.T) string {
			return "http://" + listenOnLoopback(t, everything, "streamableHttp") + "/mcp"
		}, echo},
		"SSE":                 {func(t *testing.T) string { return "http://" + listenOnLoopback(t, everything, "sse") + "/sse" }, echo},
		"the newest revision": {serveStateless, echo},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			agent := fmt.Sprintf("node %s %s noon", testenv.Repo("testdata", "eval", "agent.js"), c.call)
			task := testenv.Repo("testdata", "eval", "task.yaml")
			cmd := exec.CommandContext(t.Context(), "doorman", "eval", c.server(t), "--task", task, "--exec", agent, "--runs", "1", "--format", "json")
			cmd.Dir, cmd.Env, cmd.Stderr = home, env, t.Output()
			out, err := cmd.Output()
			var r eval.Report
			if err != nil || json.Unmarshal(out, &r) != nil {
				t.Fatalf("%v: %s", err, out)
			}
			if r.Baseline.Successes != 0 || r.Candidate.Successes != 1 || r.Candidate.Calls != 1 || r.Candidate.FailedCalls != 0 {
				t.Errorf("%s", out)
			}
		})
	}
}

func named(server string) func(*testing.T) string { return func(*testing.T) string { return server } }

// serveStateless serves an echo with the SDK, which then speaks the revision that has no handshake.
func serveStateless(t *testing.T) string {
	type arguments struct {
		Message string `json:"message"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "echo", Version: "1.0.0"}, nil)
	echo := func(_ context.Context, _ *mcp.CallToolRequest, in arguments) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: in.Message}}}, nil, nil
	}
	mcp.AddTool(server, &mcp.Tool{Name: "echo", Description: "Repeats a message."}, echo)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	listening := httptest.NewServer(handler)
	t.Cleanup(listening.Close)
	return listening.URL
}
