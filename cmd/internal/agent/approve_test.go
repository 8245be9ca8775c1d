package agent_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/doorman/doorman/cmd/internal/agent"
)

func TestApproveKeepsTheRestOfALog(t *testing.T) {
	const log = "prompt_review_log.yaml"
	// Each log is given as the text before the new entry and the text after it.
	for name, around := range map[string][2]string{
		"empty file":      {"", ""},
		"comments only":   {"# Ask lee.\n", ""},
		"no entries key":  {"version: 1", ""},
		"null":            {"entries:\n", "owner: lee\n"},
		"unindented":      {"entries:\n- baseline: x\n  ticket: [1, 2] # kept\n", ""},
		"wide":            {"---\nentries:\n    -   baseline: x\n", "...\n"},
		"no last newline": {"entries:\n  - baseline: x", ""},
		"later keys":      {"entries:\n  - baseline: x\n    summary: |\n      é\n\n      # text\n", "\n# The owner.\nowner: lee\n"},
		"windows":         {"\ufeff# log\r\nentries:\r\n  - baseline: x\r\n", "owner: lee\r\n"},
		"flow list":       {"entries: [{baseline: é}", " ] # kept\n"},
		"json":            {"{\n  \"entries\": [\n    {\"baseline\": \"x\"}", "\n  ]\n}\n"},
		"empty json":      {`{"entries": [`, "]}"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSample(t)
			s.write(log, around[0]+around[1])
			s.approve()
			got := s.read(log)
			if !strings.HasPrefix(got, around[0]) || !strings.HasSuffix(got, around[1]) || name == "windows" && strings.Count(got, "\n") != strings.Count(got, "\r\n") {
				t.Errorf("the log became %q", got)
			}
			s.expect(agent.PromptGate, "pass")
			if s.approve(); s.read(log) != got {
				t.Error("a second approval changed the log")
			}
		})
	}
}

func TestApproveTurnsAnEmptyListIntoABlock(t *testing.T) {
	for _, empty := range []string{"entries: [] # none yet\nowner: lee\n", "entries:   ~ # none yet\nowner: lee", "entries: # none yet\n  []\nowner: lee\n"} {
		s := newSample(t)
		s.write("prompt_review_log.yaml", empty)
		s.approve()
		if got := s.read("prompt_review_log.yaml"); !strings.Contains(got, "# none yet\n") || !strings.Contains(got, "\n  - baseline: bot/prompt.txt\n") || !strings.Contains(got, "\nowner: lee") {
			t.Errorf("the log became %q", got)
		}
	}
}

func TestApproveChangesNothingWhenALogIsBroken(t *testing.T) {
	s := newSample(t)
	s.edit("bot.py", "keys", "tokens", "tool_manifest_review_log.yaml", "2026-01-05}", "2026-01-05")
	before := s.read("prompt.txt") + s.read("prompt_review_log.yaml") + s.read("tool_manifest_review_log.yaml")
	if err := s.tryApprove(); err == nil || !strings.Contains(err.Error(), "tool_manifest_review_log.yaml:2: ") {
		t.Errorf("got %v", err)
	}
	if before != s.read("prompt.txt")+s.read("prompt_review_log.yaml")+s.read("tool_manifest_review_log.yaml") {
		t.Error("a file changed")
	}
}

func TestApprovalsAtOnceAreAllKept(t *testing.T) {
	s := newSample(t)
	var running sync.WaitGroup
	for i := range 8 {
		s.edit("bot.py", "", fmt.Sprintf("@tool\ndef t%d(): ...", i), "tool_manifest_policy.yaml", "  wipe:", fmt.Sprintf("  t%d: {risk: high}\n  wipe:", i))
	}
	s.edit("bot.yaml", "tool_manifest:", "tool_manifest:\n  require_digests: true")
	for _, name := range strings.Fields("t0 t1 t2 t3 t4 t5 t6 t7 run_shell") {
		running.Go(func() {
			if err := s.tryApprove(name); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	s.expect(agent.ToolsGate, "pass")
}
