package nightly

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/test/testenv"
)

// processesWith returns the command lines of the machine's processes that hold a text there or in their environment.
func processesWith(text string) []string {
	var found []string
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		command, _ := os.ReadFile(filepath.Join(process, "cmdline"))
		env, _ := os.ReadFile(filepath.Join(process, "environ"))
		if strings.Contains(string(command), text) || strings.Contains(string(env), text) {
			found = append(found, strings.ReplaceAll(string(command), "\x00", " "))
		}
	}
	return found
}

// killedPolls kills a first night at random moments, as a machine that shuts down would.
func killedPolls(tm *team) {
	// The odd number marks these among the machine's processes.
	const lingers = `require("child_process").spawn("sleep", ["4712"], {detached: true, stdio: "ignore"}).unref()`
	notes, thief := onNPM("notes", "1.0.0", lingers), onNPM("thief", "1.0.0", "")
	notes.Scripts = map[string]string{"install": "sleep 4712 >/dev/null 2>&1 & sleep 0.2"}
	thief.Scripts = map[string]string{"install": "cat ~/.ssh/id_rsa"}
	tm.upstream.Publish(notes)
	tm.upstream.Publish(thief)
	tm.upstream.Publish(onPyPI("py-notes", ""))
	tm.laptop("laptop-one", "notes: npx -y notes", "thief: npx -y thief", "py-notes: uvx py-notes")
	night := func(limit time.Duration) time.Duration {
		testenv.Must(tm, os.RemoveAll(filepath.Join(tm.root, "ci/.doorman/cache")))
		poll := tm.command("ci", "ci/team", "poll")
		start := time.Now()
		testenv.Must(tm, poll.Start())
		defer time.AfterFunc(limit, func() { _ = poll.Process.Kill() }).Stop()
		_ = poll.Wait()
		return time.Since(start)
	}
	whole := night(time.Hour)
	random := rand.New(rand.NewPCG(5, 5))
	const kills = 8
	for i := range kills {
		// One moment falls in each part of the night.
		moment := time.Duration((float64(i) + random.Float64()) / kills * float64(whole))
		night(moment)
		left := func() []string { return append(processesWith(tm.root), processesWith("sleep\x004712\x00")...) }
		for start := time.Now(); len(left()) > 0 && time.Since(start) < 10*time.Second; {
			time.Sleep(50 * time.Millisecond)
		}
		if running := left(); len(running) > 0 {
			tm.Errorf("killed after %s of %s, it left running %q", moment, whole, running)
		}
	}

	tm.doorman(2, "allow", "pkg:npm/thief")
	polled, _ := tm.poll()
	tm.expect(polled, map[string]string{"allow notes 1.0.0": "", "allow py-notes 1.0": "", "deny thief 1.0.0": "opened ~/.ssh/id_rsa"})
	if left, _ := os.ReadDir(filepath.Join(tm.root, "ci/.doorman/downloads")); len(left) > 0 {
		tm.Errorf("a whole night after the kills left %v", left)
	}
}
