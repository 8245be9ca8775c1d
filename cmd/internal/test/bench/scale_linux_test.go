package bench

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/diffs/github/githubtest"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/poller/builtin/mcptest"
	"github.com/doorman/doorman/poller/builtin/probe"
)

// BenchmarkProxy compares the CPU time of a proxied call under a registry of 10,000 entries with that under one of 2.
func BenchmarkProxy(b *testing.B) {
	const calls = 2000
	doorman := testenv.Binary(b)
	// cat sends each line back, so the server both gets a call and answers one.
	exchange := repeated(calls, "", `{"jsonrpc": "2.0", "id": #, "method": "tools/call", "params": {"name": "search", "arguments": {"q": "tides"}}}`+"\n"+
		`{"jsonrpc": "2.0", "id": #, "result": {}}`+"\n")
	cpu := map[int]time.Duration{}
	for b.Loop() {
		for _, entries := range []int{2, 10_000} {
			home := b.TempDir()
			others := repeated(entries-1, ",\n", `"s#": {"decision": "allow", "url": "https://s#.example/mcp", "grade": "A", "score": 88.1}`)
			testenv.WriteFile(b, filepath.Join(home, ".doorman/registry/allowlist.json"), `{"servers": {"echo": {"decision": "allow"},`+others+`}}`)
			_, state, out := place{home: home, dir: home}.run(b, exchange, doorman, "proxy", "--name", "echo", "--", "cat")
			if strings.Count(out, "tides") != calls {
				b.Fatalf("not every call was relayed: %.300s", out)
			}
			cpu[entries] += state.UserTime() + state.SystemTime()
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(cpu[2].Microseconds())/float64(b.N*calls), "cpu-µs/2")
	b.ReportMetric(float64(cpu[10_000].Microseconds())/float64(b.N*calls), "cpu-µs/10000")
	b.ReportMetric(float64(cpu[10_000])/float64(cpu[2]), "x")
}

// BenchmarkHanging polls 1,000 remote servers, of which every fiftieth never answers.
func BenchmarkHanging(b *testing.B) {
	const servers = 1000
	doorman := testenv.Binary(b)
	honest := mcptest.WithTools(`[{"name": "search", "description": "Searches the pages.", "inputSchema": {"type": "object"}}]`)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "49/mcp") && !strings.HasSuffix(r.URL.Path, "99/mcp") {
			honest.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer service.Close()
	home := b.TempDir()
	testenv.WriteFile(b, filepath.Join(home, ".claude.json"),
		`{"mcpServers": {`+repeated(servers, ",", `"s#": {"type": "http", "url": "`+service.URL+`/#/mcp"}`)+`}}`)
	testenv.WriteFile(b, filepath.Join(home, ".doorman/registry/allowlist.json"), `{"servers": {}}`)
	testenv.WriteFile(b, filepath.Join(home, ".doorman/doorman.toml"), "[sources.osv]\nenabled = false\n")
	for b.Loop() {
		took, _, out := place{home: home, dir: home}.run(b, "", doorman, "poll")
		if !strings.Contains(out, "980") {
			b.Fatalf("the poll says: %.1000s", out)
		}
		b.ReportMetric(took.Seconds(), "s")
		b.ReportMetric(float64(took)/float64(probe.DefaultTimeout), "time-outs")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkMonorepo pulls and polls a registry that lies beside 500 MB of other files, from a server that filters nothing.
func BenchmarkMonorepo(b *testing.B) {
	doorman := testenv.Binary(b)
	forge, err := githubtest.Start(b.TempDir())
	testenv.Must(b, err)
	defer forge.Close()
	home := b.TempDir()
	p := place{home: home, dir: home, env: []string{"GITHUB_API_URL=" + forge.URL + "/api/v3", "GITHUB_TOKEN=" + githubtest.Token}}
	all := func(lines ...string) {
		for _, line := range lines {
			p.run(b, "", words(doorman, line)...)
		}
	}
	const commit = "git -c user.name=t -c user.email=t@example.com commit -qm more"
	all("git clone -q " + forge.Dir + " app")
	p.dir = filepath.Join(home, "app")
	testenv.WriteFile(b, filepath.Join(p.dir, ".mcp.json"), `{"mcpServers": {"wiki": {"type": "http", "url": "https://wiki.example/mcp"}}}`)
	testenv.WriteFile(b, filepath.Join(home, "grades.json"), `{"grades": [{"identity": "https://wiki.example/mcp", "grade": "A"}]}`)
	all("doorman init", "git add .", commit, "git push -q", "git clone -q . ../stale", "git -C ../stale remote set-url origin "+forge.Origin)
	fillWithNoise(b, p.dir)
	all("git -c core.compression=0 add .", commit, "git -c pack.compression=0 push -q", "git remote set-url origin "+forge.Origin)

	stale := place{home: home, dir: filepath.Join(home, "stale"), env: p.env}
	const poll = "doorman poll --pr --grades ../grades.json"
	for _, step := range []struct {
		name, line string
		in         place
	}{
		{"first pull", "doorman pull " + forge.Origin, p},
		{"quiet pull", "doorman pull", p},
		{"poll in a fresh checkout", poll, p},
		{"first poll in a stale checkout", poll, stale},
		{"quiet poll there", poll, stale},
	} {
		// Only the first run of a step is what its name says.
		took, state, _ := step.in.run(b, "", words(doorman, step.line)...)
		b.Run(step.name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took.Seconds(), "s")
			b.ReportMetric(peakMegabytes(state), "peak-MB")
		})
	}
}

// fillWithNoise writes one file of 200 MB, 100 of 1 MB and 20,000 of 10 kB.
func fillWithNoise(b *testing.B, dir string) {
	noise := rand.NewChaCha8([32]byte{})
	for size, count := range map[int64]int{200e6: 1, 1e6: 100, 10e3: 20_000} {
		for n := range count {
			path := filepath.Join(dir, "assets", fmt.Sprint(n/20), fmt.Sprint(size, "-", n))
			testenv.Must(b, os.MkdirAll(filepath.Dir(path), 0o755))
			file, err := os.Create(path)
			testenv.Must(b, err)
			_, err = io.CopyN(file, noise, size)
			testenv.Must(b, err)
			testenv.Must(b, file.Close())
		}
	}
}
