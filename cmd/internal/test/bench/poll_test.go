package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/poller/scorecard/scorecardtest"
)

// BenchmarkPoll compares the CPU time of writing 5,000 new rows with that of clembot-doorman's poller.
func BenchmarkPoll(b *testing.B) {
	const rows = 5000
	binary, theirs := testenv.Binary(b), os.DirFS(testenv.NPM(b, "clembot-doorman"))
	service := scorecardtest.Start()
	defer service.Close()
	for i := range rows {
		service.Allow(fmt.Sprintf("https://server-%d.example/mcp", i), "A")
	}
	cpu := func(home, registry string, argv ...string) time.Duration {
		cmd := exec.CommandContext(b.Context(), argv[0], append(argv[1:], "--api", service.URL, "--owner", "acme", "--write")...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home}
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
		if list, _ := os.ReadFile(filepath.Join(home, registry, "allowlist.json")); strings.Count(string(list), `"https://server-`) != rows {
			b.Fatalf("%s did not write every row", argv[0])
		}
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	var ours, peer time.Duration
	for b.Loop() {
		home := b.TempDir()
		ours += cpu(home, ".doorman/registry", binary, "poll")
		// It writes inside its own package, so it runs from a copy.
		if err := os.CopyFS(home, theirs); err != nil {
			b.Fatal(err)
		}
		peer += cpu(home, "doorman/registry", "node", filepath.Join(home, "doorman/scripts/poller.mjs"), "--once")
	}
	b.ReportMetric(float64(ours.Milliseconds())/float64(b.N), "cpu-ms")
	b.ReportMetric(float64(peer.Milliseconds())/float64(b.N), "peer-cpu-ms")
	b.ReportMetric(float64(peer)/float64(ours), "times-faster")
}
