package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/doorman/doorman/internal/test/testenv"
)

func init() { scriptCommands["jobfiles"] = jobFiles }

// jobFiles copies DIR/NAME.json to DIR/KEY/grades.json for each server that poll --list-local printed: jobfiles LIST DIR
func jobFiles(ts *testscript.TestScript, _ bool, args []string) {
	var servers []map[string]string
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &servers))
	for _, server := range servers {
		folder := filepath.Join(args[1], server["key"])
		ts.Check(os.MkdirAll(folder, 0o755))
		ts.Check(os.WriteFile(filepath.Join(folder, "grades.json"), []byte(ts.ReadFile(filepath.Join(args[1], server["name"]+".json"))), 0o600))
	}
}

func TestPollTakesARealServersGradeFile(t *testing.T) {
	server := testenv.NPM(t, "@modelcontextprotocol", "server-filesystem", "dist", "index.js")
	unshare := testenv.Program(t, "unshare")
	if exec.Command(unshare, "-rn", "true").Run() != nil {
		testenv.Missing(t, "a network namespace")
	}
	home := testenv.Machine(t).Home
	project := filepath.Join(home, "app")
	config, _ := json.Marshal(map[string]any{"mcpServers": map[string]any{"files": map[string]any{"command": "node", "args": []string{server, project}}}})
	testenv.WriteFile(t, filepath.Join(project, ".mcp.json"), string(config))
	doorman := func(want string, args ...string) string {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.Command(unshare, append([]string{"-rn", "doorman"}, args...)...)
		cmd.Dir, cmd.Stderr, cmd.Env = project, &stderr, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
		out, err := cmd.Output()
		if err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("doorman %s: %v, want %q in\n%s%s", args, err, want, out, &stderr)
		}
		return string(out)
	}
	doorman("", "init")
	file := filepath.Join(home, "files.json")
	testenv.WriteFile(t, file, doorman("read_text_file", "grade", "files", "--launch", "--format", "json"))
	doorman("+ allow files", "poll", "--grades", file, "--write")
	doorman("No changes", "poll", "--grades", file)
	doorman("", "check")
	pins, _ := filepath.Glob(filepath.Join(project, "registry", "manifests", "*"))
	if len(pins) != 1 {
		t.Fatalf("pinned %q", pins)
	}
	if pinned, _ := os.ReadFile(pins[0]); !strings.Contains(string(pinned), "read_text_file") {
		t.Errorf("the pinned list lacks the server's tools:\n%s", pinned)
	}
}
