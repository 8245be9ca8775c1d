package bench

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/doorman/doorman/internal/test/testenv"
)

// BenchmarkScan runs a scan of a generated home in turns with fd, which only lists its names.
func BenchmarkScan(b *testing.B) {
	doorman, fd, python := testenv.Binary(b), testenv.Program(b, "fdfind"), testenv.Program(b, "python3")
	for _, projects := range []string{"200", "2000"} {
		b.Run(projects+" projects", func(b *testing.B) {
			home := filepath.Join(b.TempDir(), "home")
			place{home: home}.run(b, "", python, testenv.Shared(b, "tools", "mkhome.py"), home, "--projects", projects, "--seed", "7")
			p := place{home, home}
			planted, _ := os.ReadFile(filepath.Join(home, "planted.json"))
			_, _, report := p.run(b, "", doorman, "scan", "--format", "json")
			if found, want := strings.Count(report, `"tracked":`), strings.Count(string(planted), "mcp.json"); found < want || want == 0 {
				b.Fatalf("found %d of %d configs", found, want)
			}
			var own, peer []time.Duration
			var peak int64
			for b.Loop() {
				took, state, _ := p.run(b, "", doorman, "scan")
				own, peak = append(own, took), max(peak, state.SysUsage().(*syscall.Rusage).Maxrss)
				took, _, _ = p.run(b, "", fd, "-u", "-E", ".git", "-E", "node_modules", "-E", ".venv", `mcp\.json$`)
				peer = append(peer, took)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMilliseconds(own), "ms/doorman")
			b.ReportMetric(medianMilliseconds(peer), "ms/fd")
			b.ReportMetric(float64(peak)/1024, "peak-MB")
		})
	}
}
