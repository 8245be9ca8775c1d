package faults

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/testenv"
)

// Where things lie in a home.
const (
	userRegistry = ".doorman/registry/"
	allowlist    = userRegistry + "allowlist.json"
	denylist     = userRegistry + "denylist.json"
	ledger       = userRegistry + "ledger.jsonl"
	settings     = ".doorman/doorman.toml"
	userConfig   = ".claude.json"
	grades       = "grades.json"
)

// doorman is the path of the binary under test.
type doorman string

// TestFaults builds the binary once for all of them.
func TestFaults(t *testing.T) {
	d := doorman(testenv.Binary(t))
	for name, test := range map[string]func(*testing.T){
		"killed writes":       d.killedWrites,
		"killed first write":  d.killedFirstWrite,
		"killed pin change":   d.killedPinChange,
		"killed fix":          d.killedFix,
		"killed join":         d.killedJoin,
		"refused writes":      d.refusedWrites,
		"full and read-only":  d.fullAndReadOnly,
		"twenty writers":      d.twentyWriters,
		"killed commits":      d.killedCommits,
		"refused commits":     d.refusedCommits,
		"cut pushes":          d.cutPushes,
		"file limits":         d.fileLimits,
		"reply limits":        d.replyLimits,
		"starved gate blocks": d.starvedGate,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
	}
}

// home is a scratch machine that runs the binary in Machine.Cwd.
type home struct {
	host.Machine
	t      *testing.T
	binary string
	// wrapper is a command line that starts the binary.
	wrapper []string
	env     []string
	stdin   string
}

func (d doorman) home(t *testing.T, content files) home {
	h := home{Machine: testenv.Machine(t), t: t, binary: string(d)}
	h.write(content)
	return h
}

func (h home) path(name string) string { return filepath.Join(h.Home, name) }

func (h home) under(program string, args ...string) home {
	h.wrapper = append([]string{testenv.Program(h.t, program)}, args...)
	return h
}

func (h home) given(stdin string) home {
	h.stdin = stdin
	return h
}

// result is how a run ended. The code of a killed one is -1.
type result struct {
	code           int
	stdout, stderr string
}

func (r result) String() string {
	return fmt.Sprintf("exit %d\n%.1000s%.1000s", r.code, r.stdout, r.stderr)
}

func (h home) run(args ...string) result {
	argv := slices.Concat(h.wrapper, []string{h.binary}, args)
	cmd := exec.CommandContext(h.t.Context(), argv[0], argv[1:]...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Env = h.Cwd, append([]string{"HOME=" + h.Home, "PATH=" + os.Getenv("PATH")}, h.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(h.stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return result{code: 127, stderr: err.Error()}
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (h home) must(args ...string) result {
	h.t.Helper()
	r := h.run(args...)
	if r.code != 0 {
		h.t.Fatalf("doorman %s: %v", args, r)
	}
	return r
}

// files are texts by their paths in a home.
type files map[string]string

func (f files) names() []string { return slices.Sorted(maps.Keys(f)) }

func (h home) write(content files) {
	for name, text := range content {
		testenv.WriteFile(h.t, h.path(name), text)
	}
}

// read returns all the files below a folder of the home.
func (h home) read(dir string) files {
	content := files{}
	_ = fs.WalkDir(os.DirFS(h.Home), filepath.Clean(dir), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text, _ := os.ReadFile(h.path(name))
			content[name] = string(text)
		}
		return err
	})
	return content
}

// restore makes a folder hold just these files.
func (h home) restore(dir string, content files) {
	now := h.read(dir)
	for name := range now {
		if _, wanted := content[name]; !wanted {
			_ = os.Remove(h.path(name))
		}
	}
	for name, text := range content {
		if old, there := now[name]; !there || old != text {
			_ = os.Remove(h.path(name))
			h.write(files{name: text})
		}
	}
}

// point is a system call of a run: the nth of that name.
type point struct {
	call string
	n    int
}

// points runs a command and returns each of the given calls that it made.
func (h home) points(calls string, args ...string) []point {
	h.t.Helper()
	trace := filepath.Join(h.Root, "trace")
	if probe := exec.Command(testenv.Program(h.t, "strace"), "-o", trace, "true"); probe.Run() != nil {
		testenv.Missing(h.t, "permission to trace a child process")
	}
	h.under("strace", "-fqq", "-o", trace, "-e", "trace="+calls).must(args...)
	text, _ := os.ReadFile(trace)
	var points []point
	for call := range strings.SplitSeq(calls, ",") {
		for n := range strings.Count(string(text), " "+call+"(") {
			points = append(points, point{call, n + 1})
		}
	}
	return points
}

// The faults that strace can put in the place of a call.
const (
	kill     = "signal=KILL"
	diskFull = "error=ENOSPC"
)

// at injects a fault. strace counts each thread's calls, so now and then it comes later than asked, or not at all.
func (h home) at(p point, fault string) home {
	return h.under("strace", "-fqq", "-o", os.DevNull, "-e", "trace="+p.call, "-e", fmt.Sprintf("inject=%s:%s:when=%d", p.call, fault, p.n))
}

func url(server string) string { return "https://" + server + ".example/mcp" }

func configOf(servers ...string) string {
	var members []string
	for _, name := range servers {
		members = append(members, fmt.Sprintf(`%q: {"type": "http", "url": %q}`, name, url(name)))
	}
	return `{"mcpServers": {` + strings.Join(members, ",") + `}}`
}

func passing(server, tool string) string {
	return fmt.Sprintf(`{"identity": %q, "grade": "A", "tools": [{"name": %q}]}`, url(server), tool)
}

func failing(server string) string {
	return fmt.Sprintf(`{"identity": %q, "grade": "F", "hard_fail": "poisoned"}`, url(server))
}

func gradesOf(rows ...string) string { return `{"grades": [` + strings.Join(rows, ",") + `]}` }

func callOf(server, tool, arguments string) string {
	return fmt.Sprintf(`{"tool_name": "mcp__%s__%s", "tool_input": %s}`, server, tool, arguments)
}

func (h home) poll(how ...string) []string {
	return append([]string{"poll", "--grades", h.path(grades)}, how...)
}
