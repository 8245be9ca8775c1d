package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/doorman/doorman/internal/test/devhome"
	"github.com/doorman/doorman/internal/test/testenv"
)

func peakMegabytes(state *os.ProcessState) float64 {
	return float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

// BenchmarkScan runs a scan of a generated home in turns with fd, which only lists its names.
func BenchmarkScan(b *testing.B) {
	doorman, fd := testenv.Binary(b), testenv.Program(b, "fdfind")
	for _, projects := range []int{200, 2000} {
		b.Run(fmt.Sprint(projects, " projects"), func(b *testing.B) {
			home := filepath.Join(b.TempDir(), "home")
			planted := devhome.Generate(b, home, projects)
			p := place{home: home, dir: home}
			_, _, report := p.run(b, "", doorman, "scan", "--format", "json")
			if found, want := strings.Count(report, `"tracked":`), len(planted); found < want || want == 0 {
				b.Fatalf("found %d of %d configs", found, want)
			}
			var own, peer []time.Duration
			var peak float64
			for b.Loop() {
				took, state, _ := p.run(b, "", doorman, "scan")
				own, peak = append(own, took), max(peak, peakMegabytes(state))
				took, _, _ = p.run(b, "", fd, "-u", "-E", ".git", "-E", "node_modules", "-E", ".venv", `mcp\.json$`)
				peer = append(peer, took)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMilliseconds(own), "ms/doorman")
			b.ReportMetric(medianMilliseconds(peer), "ms/fd")
			b.ReportMetric(peak, "peak-MB")
		})
	}
}
