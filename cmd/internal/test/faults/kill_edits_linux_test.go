package faults

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/poller/packages/packagestest"
)

// reset makes the home hold just some files, and no folder besides.
func (h home) reset(content files) {
	testenv.Must(h.t, os.RemoveAll(h.Home))
	h.write(content)
}

// eachKill kills a command before each change that it makes to the disk, starting every time from the same home.
// It gives check the home as it is after a whole run.
func (h home) eachKill(args []string, check func(p point, after files)) {
	before := h.read(".")
	points := h.points(writeCalls+",mkdirat,fchmodat", args...)
	after := h.read(".")
	kills := 0
	for _, p := range points {
		h.reset(before)
		if h.at(p, kill).run(args...).code == -1 {
			kills++
			check(p, after)
		}
	}
	if kills < 10 {
		h.t.Errorf("only %d of %d kills landed", kills, len(points))
	}
}

func (d doorman) killedFix(t *testing.T) {
	const first, second, secrets = "Zq7x" + "w2LmZ9tKc4VbN8dHs", "Zq7x" + "N8dHs4VbKc9tZLm2w", ".mcp-secrets"
	config := func(secret string) string {
		return `{"mcpServers": {"notes": {"command": "npx", "args": ["-y", "notes"], "env": {"NOTES_TOKEN": "` + secret + `"}}}}`
	}
	before := files{userConfig: config(first), ".cursor/mcp.json": config(second), secrets: "export MINE='kept'\n"}
	npm := packagestest.Start()
	defer npm.Close()
	npm.Publish(packagestest.Package{Name: "notes", Version: "1.0.0", Published: time.Now().AddDate(0, -1, 0)})
	h := d.home(t, before)
	for name, value := range npm.Env() {
		h.env = append(h.env, name+"="+value)
	}
	fix := []string{"fix", "--write", "--secrets", h.path(secrets)}
	h.eachKill(fix, func(p point, after files) {
		now := h.read(".")
		for name, secret := range map[string]string{userConfig: first, ".cursor/mcp.json": second} {
			isMoved := now[name] == after[name] && strings.Contains(now[secrets], secret)
			if now[name] != before[name] && !isMoved || !strings.HasPrefix(now[secrets], before[secrets]) {
				t.Errorf("killed at %v, %s holds %q, and %s %q", p, name, now[name], secrets, now[secrets])
			}
		}
		// Claude Code's lock goes stale by itself, but only after some seconds.
		_ = os.Remove(h.path(userConfig + ".lock"))
		h.must(fix...)
		now = h.read(".")
		for name := range before {
			if now[name] != after[name] {
				t.Errorf("killed at %v and run again, %s holds\n%s\nwant\n%s", p, name, now[name], after[name])
			}
		}
		for name := range now {
			if strings.HasSuffix(name, ".tmp") && !strings.HasPrefix(name, ".doorman/") {
				t.Errorf("killed at %v and run again, it left %s", p, name)
			}
		}
	})
}

func (d doorman) killedJoin(t *testing.T) {
	team := t.TempDir()
	testenv.WriteFile(t, team+"/registry/allowlist.json", `{"servers": {"wiki": {"decision": "allow", "url": "`+url("wiki")+`"}}}`)
	for _, line := range []string{"init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm start"} {
		testenv.Must(t, exec.Command(testenv.Program(t, "git"), append([]string{"-C", team}, strings.Fields(line)...)...).Run())
	}
	const claudeSettings = ".claude/settings.json"
	before := files{userConfig: configOf("wiki", "notes"), claudeSettings: "{\"model\": \"opus\"}\n", settings: "# Mine.\n[poll]\nmin_grade = \"B\"\n"}
	h := d.home(t, before)
	join := []string{"join", team, "--scheduler", "none", "--mode", "enforce", "--client", "claude-code"}
	h.eachKill(join, func(p point, after files) {
		now := h.read(".")
		for name := range before {
			if now[name] != before[name] && now[name] != after[name] {
				t.Errorf("killed at %v, %s holds %q", p, name, now[name])
			}
		}
		if isWired := now[claudeSettings] != before[claudeSettings]; isWired && len(h.passes()) == 0 {
			t.Errorf("killed at %v, the gate is wired and blocks the team's server", p)
		}
		h.must(join...)
		if passed := h.passes(); !slices.Equal(passed, []string{"wiki get_old", "wiki get_new"}) {
			t.Errorf("killed at %v and run again, the gate passes %q", p, passed)
		}
		h.must("uninstall")
		want := maps.Clone(before)
		want[settings] = after[settings]
		now = h.read(".")
		for name := range want {
			if now[name] != want[name] {
				t.Errorf("killed at %v, run again and uninstalled, %s holds %q", p, name, now[name])
			}
		}
	})
}
