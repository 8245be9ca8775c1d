//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
)

func TestInstallReplacesTheNPMTool(t *testing.T) {
	t.Parallel()
	node, home := testenv.Program(t, "node"), t.TempDir()
	bin, project := filepath.Join(home, "bin"), filepath.Join(home, "app")
	testenv.WriteFile(t, filepath.Join(project, ".claude", "settings.json"), `{"hooks": {"PreToolUse": [{"hooks": [{"command": "mine"}]}]}}`)
	testenv.WriteFile(t, filepath.Join(bin, "crontab"), "#!/bin/sh\necho '0 9 * * 1 TOKEN=hunter2 npx clembot-doorman audit'\necho '# 0 1 * * * npx clembot-doorman watch'\n")
	_ = os.Chmod(filepath.Join(bin, "crontab"), 0o755)
	if err := os.Symlink(testenv.NPM(t, "clembot-doorman", "doorman", "cli", "doorman.mjs"), filepath.Join(bin, "doorman")); err != nil {
		t.Fatal(err)
	}
	run := func(argv []string, wants ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = project, []string{"HOME=" + home, "GORACE=atexit_sleep_ms=0", "PATH=" + bin + ":/usr/bin:/bin"}
		out, err := cmd.CombinedOutput()
		for _, want := range append(wants, "") {
			if err != nil || !strings.Contains(string(out), want) {
				t.Fatalf("%q: %v, or no %q in:\n%s", argv, err, want, out)
			}
		}
		return string(out)
	}
	doorman := testenv.Program(t, "doorman")
	run([]string{node, filepath.Join(bin, "doorman"), "install"})
	allowlist := run([]string{"cat", "registry/allowlist.json"})

	before := run([]string{doorman, "doctor"}, "not installed", "~/bin/doorman is the npm tool", "still runs the npm tool's gate",
		`crontab runs the npm tool at "0 9 * * 1"`, "inside the npm tool's package", ".claude/commands/vet.md")
	if strings.Contains(before, "hunter2") || strings.Contains(before, "0 1 * * *") {
		t.Errorf("doctor shows too much of the crontab:\n%s", before)
	}
	run([]string{doorman, "install", "--scope", "project"}, "removed the npm tool's hook", "doorman trust")
	run([]string{"cat", ".claude/settings.local.json"}, doorman)
	if shared := run([]string{"cat", ".claude/settings.json"}, "mine"); strings.Contains(shared, "gate") {
		t.Errorf("the shared settings hold a gate:\n%s", shared)
	}
	run([]string{"cat", "registry/allowlist.json"}, allowlist)

	_, rescue, _ := strings.Cut(run([]string{doorman, "doctor"}, "Gate: running"), "Rescue it as your own: `")
	rescue, _, _ = strings.Cut(rescue, "`")
	run([]string{"sh", "-c", rescue})
	run([]string{doorman, "doctor"}, "~/.doorman/registry, last changed", "then repeat the entries")
	run([]string{"cat", filepath.Join(home, ".doorman", "registry", "allowlist.json")}, allowlist)
}
