package agent_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/doorman/doorman/cmd/internal/agent"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/testenv"
)

// sample is a scratch copy of testdata/bot.txtar, whose files go by the ends of their paths.
type sample struct {
	t       *testing.T
	machine host.Machine
	paths   []string
}

func newSample(t *testing.T) *sample {
	s := &sample{t: t, machine: testenv.Machine(t)}
	archive, err := txtar.ParseFile("testdata/bot.txtar")
	s.check(err)
	for _, f := range archive.Files {
		s.paths = append(s.paths, filepath.Join(s.machine.Home, f.Name))
		s.write(filepath.Base(f.Name), string(f.Data))
	}
	return s
}

func (s *sample) check(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *sample) path(name string) string {
	return s.paths[slices.IndexFunc(s.paths, func(path string) bool { return filepath.Base(path) == name })]
}

func (s *sample) read(name string) string {
	data, err := os.ReadFile(s.path(name))
	s.check(err)
	return string(data)
}

func (s *sample) write(name, text string) { testenv.WriteFile(s.t, s.path(name), text) }

// edit takes triples of file, old text and new text. No old text appends, and no text at all removes the file.
func (s *sample) edit(triples ...string) {
	s.t.Helper()
	for e := range slices.Chunk(triples, 3) {
		switch text := s.read(e[0]); {
		case e[1]+e[2] == "":
			s.check(os.Remove(s.path(e[0])))
		case e[1] == "":
			s.write(e[0], text+e[2]+"\n")
		case !strings.Contains(text, e[1]):
			s.t.Fatalf("%s lacks %q", e[0], e[1])
		default:
			s.write(e[0], strings.Replace(text, e[1], e[2], 1))
		}
	}
}

func (s *sample) open() (*agent.Workspace, error) {
	return agent.Open(s.machine, agent.Location{Repo: s.machine.Abs("repo"), PolicyRoot: s.machine.Abs("root")})
}

func (s *sample) run(gate agent.Gate, live agent.Live) (agent.Result, error) {
	w, err := s.open()
	if err != nil {
		return agent.Result{}, err
	}
	defer w.Close()
	results, err := w.Check(s.t.Context(), []agent.Gate{gate}, live)
	if err != nil {
		return agent.Result{}, err
	}
	return results[0], nil
}

// expect matches a pattern against "status: violations warnings" or "error: message".
func (s *sample) expect(gate agent.Gate, want string) agent.Result {
	s.t.Helper()
	r, err := s.run(gate, agent.Live{})
	got := fmt.Sprintf("%s: %s", r.Status, strings.Join(slices.Concat(r.Violations, r.Warnings), " | "))
	if err != nil {
		got = "error: " + err.Error()
	}
	if !regexp.MustCompile("^" + want).MatchString(got) {
		s.t.Errorf("%s gave %s\nwant %s", gate, got, want)
	}
	return r
}

func (s *sample) tryApprove(tools ...string) error {
	w, err := s.open()
	if err != nil {
		return err
	}
	defer w.Close()
	_, err = w.Approve([]agent.Gate{agent.PromptGate, agent.ToolsGate}, tools, agent.Review{Reviewer: "dana", Date: time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)})
	return err
}

func (s *sample) approve() { s.t.Helper(); s.check(s.tryApprove()) }

// outcomes maps a name to the pattern that expect wants, followed by the edits.
type outcomes map[string][]string

func (o outcomes) test(t *testing.T, gate agent.Gate) {
	for name, row := range o {
		t.Run(name, func(t *testing.T) {
			s := newSample(t)
			s.edit(row[1:]...)
			s.expect(gate, row[0])
		})
	}
}
