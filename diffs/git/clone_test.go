package git_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
)

func run(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "git"), append([]string{"-c", "user.name=Ada", "-c", "user.email=ada@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func TestCloneReadsConfigsOfTheDefaultBranch(t *testing.T) {
	m := testenv.Machine(t)
	dir := filepath.Join(m.Home, "app")
	testenv.WriteFile(t, filepath.Join(dir, "settings/agents.txt"), `{"mcpServers": {"wiki": {"url": "https://wiki.example/mcp"}}}`)
	testenv.WriteFile(t, filepath.Join(dir, "web/.cursor/mcp.json"), `{"mcpServers": {"docs": {"url": "https://docs.example/mcp"}}}`)
	if err := os.Symlink("settings/agents.txt", filepath.Join(dir, ".mcp.json")); err != nil {
		testenv.Missing(t, "symbolic links")
	}
	run(t, dir, "init", "-b", "trunk")
	run(t, dir, "add", ".")
	run(t, dir, "commit", "-m", "Start")
	run(t, dir, "switch", "-c", "other")
	run(t, dir, "commit", "--allow-empty", "-m", "Other")
	run(t, dir, "switch", "trunk")

	remote, err := git.NewRemote(m, "app")
	if err != nil {
		t.Fatal(err)
	}
	clone, err := remote.Clone(t.Context(), "", registry.OfProject(m, dir), "registry")
	if err != nil {
		t.Fatal(err)
	}
	inv, err := clone.Inventory(m, clone.Commit)
	if err != nil || clone.Branch != "trunk" || len(inv.Servers) != 2 {
		t.Errorf("branch %q has %d servers, error %v; want trunk and 2", clone.Branch, len(inv.Servers), err)
	}
	if other, err := clone.Fetch(t.Context(), "refs/heads/other"); err != nil || other.Message != "Other\n" {
		t.Errorf("fetched %v, error %v", other, err)
	}
}
