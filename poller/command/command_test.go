package command

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/gradefile"
	"github.com/doorman/doorman/registry/manifest"
)

func files() identity.Identity { return identity.FromPackage("npm", "files", nil) }

// script is a source that runs a shell script in a folder of its own.
func script(t *testing.T, text string) source {
	t.Helper()
	m := testenv.Machine(t)
	m.Env["PATH"] = os.Getenv("PATH")
	program := config.Program{Argv: []string{testenv.Program(t, "sh"), "-c", text}, Dir: m.Home}
	return source{machine: m, command: config.Command{Name: "test", Program: program}}
}

// twoVersions is a package that is pinned at 1.0 and unpinned at 2.0, and what another source saw of each.
func twoVersions() ([]poller.Target, []poller.Grade) {
	tools := func(name string) *manifest.Manifest {
		return &manifest.Manifest{Tools: []manifest.Tool{{Name: name, JSON: []byte(`{"name":"` + name + `"}`)}}}
	}
	return []poller.Target{{Identity: files(), Invocations: []launch.Invocation{{}}, Versions: []string{"1.0"}, Unpinned: true}}, []poller.Grade{
		{Identity: files(), Version: "1.0", Band: "A", Tools: tools("old")},
		{Identity: files(), Version: "2.0", Band: "A", Tools: tools("new"), Unpinned: true, PublishedAt: time.Unix(1e9, 0)},
	}
}

func summary(grades []poller.Grade) string {
	var lines []string
	for _, g := range grades {
		words := []string{string(g.Band), g.Version}
		if len(g.Versions) > 0 {
			words = append(words, fmt.Sprint(g.Versions))
		}
		if g.Unpinned {
			words = append(words, "unpinned")
		}
		if g.Tools != nil {
			words = append(words, g.Tools.Tools[0].Name)
		}
		if g.Identity.IsZero() {
			words = append(words, "ignored")
		} else if g.Doubt != "" {
			words = append(words, "doubted")
		}
		lines = append(lines, strings.TrimSpace(strings.Join(words, " ")))
	}
	return strings.Join(lines, "; ")
}

func TestARowSpeaksOnlyForWhatWasSent(t *testing.T) {
	const both = "1.0 doubted; 2.0 doubted; ignored"
	for row, want := range map[string]string{
		`"identity": "pkg:npm/files", "grade": "b"`:                                     "B 1.0 old; B 2.0 unpinned new",
		`"identity": "pkg:npm/files", "version": "1.0", "grade": "B", "unpinned": true`: "B 1.0 old",
		`"identity": "pkg:npm/files@1.0", "grade": "B"`:                                 "B 1.0 old",
		`"identity": "pkg:npm/files", "version": null, "hard_fail": "bad"`:              "F",
		`"identity": "pkg:npm/files", "version": "1.0", "hard_fail": true`:              "F 1.0 [1.0] old",
		`"identity": "pkg:npm/files", "versions": ["2.0"], "grade": "F"`:                "F 2.0 [2.0] unpinned new",
		`"identity": "pkg:npm/files@1.0", "grade": "A", "hard_fail": "bad"`:             "F 1.0 [1.0] old",
		`"identity": "pkg:npm/files@1.0", "grade": "A", "denied": true`:                 "F 1.0 [1.0] old",
		`"identity": "pkg:npm/files@1.0", "grade": "A", "findings": [{"hard": true}]`:   "A 1.0 old doubted",
		`"identity": "pkg:npm/files@1.0", "hard_fail": null`:                            "1.0 old",
		`"identity": "pkg:npm/files", "version": "3.0", "grade": "A"`:                   "ignored",
		`"identity": "pkg:npm/files", "version": "v2.0", "hard_fail": "bad"`:            both,
		`"identity": "pkg:npm/fi*", "hard_fail": "bad"`:                                 both,
		`"identity": "pkg:npm/other", "hard_fail": "bad"`:                               "ignored",
	} {
		grades, err := newReader("command:test", newInput(twoVersions()), environment{}).read([]byte(`{"grades": [{` + row + `}]}`))
		if got := summary(grades); err != nil || got != want {
			t.Errorf("%s\ngave %q, %v; want %q", row, got, err, want)
		}
	}
}

func TestAFailedVersionMayBeTheOneThatNobodyCouldResolve(t *testing.T) {
	targets, _ := twoVersions()
	output := `{"grades": [{"identity": "pkg:npm/files@1.0", "hard_fail": "bad"}]}`
	grades, err := newReader("command:test", newInput(targets, nil), environment{}).read([]byte(output))
	if got := summary(grades); err != nil || got != "F 1.0 [1.0] unpinned" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAGradeKeepsDoormansEvidenceAndNoneOfItsOwn(t *testing.T) {
	output := `{"grades": [{"identity": "pkg:npm/files@2.0", "grade": "B", "source": "builtin", "api": "https://api.example",
		"published_at": "1999-01-01T00:00:00Z", "evidence_sha256": "00", "evidence_url": "https://link.example", "sandboxed": true,
		"findings": [{"rule": "r", "digest": "sha256:00", "url": "https://link.example"}]}]}`
	grades, err := newReader("command:test", newInput(twoVersions()), environment{}).read([]byte(output))
	testenv.Must(t, err)
	g := grades[0]
	if g.Source != "command:test" || g.API+g.EvidenceSHA256+g.EvidenceURL != "" || g.Sandboxed || g.PublishedAt.Unix() != 1e9 {
		t.Errorf("got %+v", g)
	}
	if want := (poller.Finding{Rule: "command:test/r", Severity: poller.Medium}); g.Findings[0] != want {
		t.Errorf("got %+v", g.Findings)
	}
}

func TestAFaultIsAnOutageThatKeepsOnlyFailures(t *testing.T) {
	const sound = `{"identity": "pkg:npm/files@1.0", "hard_fail": "bad"}, {"identity": "pkg:npm/files@2.0", "grade": "A"}`
	after := func(row string) string { return `echo '{"grades": [` + row + `, ` + sound + `]}'` }
	for _, c := range []struct {
		script, cause string
		failures      int
	}{
		{"true", "its output is empty", 0},
		{"echo Loading; echo '{}'", "line 1: not valid JSON", 0},
		{"echo '{}'", `there is no "grades" array`, 0},
		{`echo '{"grades": [` + sound + `'`, "it ends too soon", 0},
		{"yes", "it wrote more than the limit of 32 MiB", 0},
		{"echo dying >&2; kill -KILL $$", "signal: killed; its log says: dying", 0},
		{`echo '{"grades": [` + sound + `]}'; exit 1`, "exit status 1", 1},
		{after(`{"identity": "pkg:npm/files", "grade": "D"}`), `row 1: the grade "D" is not`, 1},
		{after(`{"identity": "pkg:npm/files", "hardFail": "bad"}`), `neither "grade" nor "hard_fail"`, 1},
		{after(`{"identity": "files", "grade": "A"}`), `its "identity" is not`, 1},
		{after(`{"identity": "pkg:npm/files", "grade": 1}`), "wrong kind of value", 1},
	} {
		targets, earlier := twoVersions()
		grades, err := script(t, c.script).Follow(t.Context(), targets, earlier)
		if err == nil || !strings.Contains(err.Error(), c.cause) || len(grades) != c.failures {
			t.Errorf("%s\ngave %q, %v", c.script, summary(grades), err)
		}
	}
}

func TestItsChildrenEndWithIt(t *testing.T) {
	const child = `exec 3> held; sleep 60 & `
	for text, timesOut := range map[string]bool{child + `echo '{"grades": []}'`: false, child + "wait": true} {
		s := script(t, text)
		if timesOut {
			s.command.Timeout = time.Second
		}
		held := filepath.Join(s.command.Program.Dir, "held")
		testenv.Must(t, exec.Command(testenv.Program(t, "mkfifo"), held).Run())
		closed := make(chan error, 1)
		go func() {
			_, err := os.ReadFile(held)
			closed <- err
		}()
		targets, _ := twoVersions()
		if _, err := s.Grades(t.Context(), targets); (err != nil) != timesOut {
			t.Errorf("%s gave %v", text, err)
		}
		select {
		case err := <-closed:
			testenv.Must(t, err)
		case <-time.After(20 * time.Second):
			t.Errorf("%s left a child running", text)
		}
	}
}

func TestItNeedNotReadALargeInput(t *testing.T) {
	targets := []poller.Target{{Identity: files(), Invocations: []launch.Invocation{{}}, Names: []string{strings.Repeat("a", 1<<20)}}}
	if _, err := script(t, `echo '{"grades": []}'`).Grades(t.Context(), targets); err != nil {
		t.Error(err)
	}
}

func TestAPollSendsTheServersThatAnotherSourceNames(t *testing.T) {
	_, earlier := twoVersions()
	s := script(t, `echo '{"grades": [{"identity": "pkg:npm/files", "grade": "C"}]}'`)
	var seen []poller.Grade
	sources := poller.Watch([]poller.Source{s, gradefile.Source(earlier)}, func(g ...poller.Grade) { seen = append(seen, g...) })
	grades, err := poller.Poll(t.Context(), sources, nil)
	const want = "A 1.0 old; A 2.0 unpinned new; C 1.0 old; C 2.0 unpinned new"
	if err != nil || summary(grades) != want || summary(seen) != want {
		t.Errorf("got %q, %v, and saw %q", summary(grades), err, summary(seen))
	}
}

func TestAChangeToAnyKeyLoosens(t *testing.T) {
	settings := func(file, text string) config.Sources {
		c, err := config.Default().With(file, []byte("[[sources.command]]\nname = 'a'\n"+text))
		testenv.Must(t, err)
		return c.Sources
	}
	const same = "command = ['a', '--token', 'hunter2hunter2']\n"
	base := settings("doorman.toml", same)
	if got := changes(base, settings("/work/doorman.toml", same)); len(got) > 0 {
		t.Errorf("no change gave %+v", got)
	}
	for _, text := range []string{strings.Replace(same, "hunter2", "hunter3", 1), same + "env = ['KEY']", same + "timeout = '1s'"} {
		got := changes(base, settings("doorman.toml", text))
		if len(got) != 1 || !got[0].Loosens || strings.Contains(got[0].What, "hunter") {
			t.Errorf("%s gave %+v", text, got)
		}
	}
}

// FuzzOutput demands that a grader has a say only on what it was asked about.
func FuzzOutput(f *testing.F) {
	f.Add(`{"grades": [{"identity": "https://a.example/mcp", "grade": "F", "hard_fail": "x", "findings": [{"severity": "high", "message": "y"}]},
		{"identity": "https://b.example/mcp", "grade": "A", "score": 1e3}]}`)
	id, err := identity.Parse("https://a.example/mcp")
	testenv.Must(f, err)
	env := newEnvironment(testenv.Machine(f), nil)
	f.Fuzz(func(t *testing.T, output string) {
		grades, _ := newReader("mine", input{Targets: []target{{Identity: id}}}, env).read([]byte(output))
		for _, g := range grades {
			if g.Identity != id && (!g.Identity.IsZero() || g.Doubt == "") {
				t.Errorf("it grades %+v", g)
			}
		}
	})
}
