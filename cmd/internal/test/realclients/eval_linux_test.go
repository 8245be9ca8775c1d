package realclients

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/doorman/doorman/cmd/internal/eval"
	"github.com/doorman/doorman/internal/test/scripted"
	"github.com/doorman/doorman/internal/test/testenv"
)

const (
	modelKey  = "the-users-own-model-key"
	rightTide = "06:42"
	wrongTide = "11:15"
)

// tideModel is a model that looks up the tide, or else gives its own guess.
type tideModel struct {
	guess       string
	ignoresTool bool
	// harbour is a shell line whose output the model passes to the tool, or "".
	harbour string
}

// script reports 100 tokens in and 10 out for each request, and 50 more in for each tool on offer.
func (tm tideModel) script(c *client) scripted.Script {
	decide := func(r scripted.Request) *scripted.Call {
		heard := strings.Join(r.Results, "")
		// From JavaScript, a model finds out by trying whether it has a tool.
		mayHaveTool := c.reach != nil || slices.ContainsFunc(r.Tools, func(t scripted.Tool) bool { return strings.Contains(t.Name, "high_tide") })
		var steps []scripted.Step
		if mayHaveTool && tm.harbour != "" {
			steps = append(steps, c.shell(tm.harbour))
		}
		if mayHaveTool && !tm.ignoresTool {
			steps = append(steps, c.call("tides", "high_tide", "Brest"+heard))
		}
		answer := cmp.Or(regexp.MustCompile(`is at \d\d:\d\d`).FindString(heard), tm.guess)
		steps = c.script(append(steps, c.shell("echo "+answer+" > out.md"))).Steps
		if len(r.Results) >= len(steps) {
			return nil
		}
		return new(steps[len(r.Results)](r.Tools))
	}
	return scripted.Script{Decide: decide, Text: "Finished.", Usage: scripted.Usage{Input: 100, Output: 10}, PerTool: 50}
}

// eval runs `doorman eval` on a server that gives a tide. It runs outside the machine's box, since it makes its own.
func (m *machine) eval(model tideModel, tide string, flags ...string) eval.Report {
	m.Helper()
	m.model.Play(model.script(m.client))
	server := object{"command": "node", "args": []string{testenv.Repo("testdata", "eval", "tides.js")}, "env": object{"TIDE": tide}}
	m.writeJSON(".cursor/mcp.json", object{"mcpServers": object{"tides": server}})
	args := []string{"eval", "tides", "--task", testenv.Repo("testdata", "eval", "task.yaml"), "--agent", m.client.id, "--format", "json"}
	cmd := exec.CommandContext(m.Context(), m.binary, append(args, flags...)...)
	cmd.Dir = m.project
	cmd.Env = []string{
		"HOME=" + m.home, "PATH=" + strings.Join([]string{testenv.NPM(m, ".bin"), filepath.Dir(testenv.Program(m, "node")), "/usr/bin", "/bin"}, ":"),
		"ANTHROPIC_BASE_URL=" + m.model.URL, "OPENAI_BASE_URL=" + m.model.URL + "/v1", "GOOGLE_GEMINI_BASE_URL=" + m.model.URL,
		"ANTHROPIC_API_KEY=" + modelKey, "OPENAI_API_KEY=" + modelKey, "GEMINI_API_KEY=" + modelKey,
	}
	var log bytes.Buffer
	cmd.Stderr = &log
	out, err := cmd.Output()
	m.Logf("%v\n%s%s", err, &log, out)
	var report eval.Report
	testenv.Must(m, json.Unmarshal(out, &report))
	if bytes.Contains(append(out, log.Bytes()...), []byte(modelKey)) {
		m.Error("the key was shown")
	}
	for _, request := range m.model.Requests() {
		if !strings.Contains(fmt.Sprint(request.Header), modelKey) || strings.Contains(request.Body, modelKey) {
			m.Errorf("the key must be in a request's headers and nowhere else: %v", request.Header)
		}
	}
	return report
}

func TestEvalVerdicts(t *testing.T) {
	// Codex's default model calls its tools from JavaScript.
	for _, c := range []*client{claudeCode, codexCodeMode} {
		for _, each := range []struct {
			name  string
			model tideModel
			tide  string
			want  string
		}{
			{"supplies the answer", tideModel{guess: wrongTide}, rightTide, "ADOPT, 0 and 3 successes, 3 calls"},
			{"is not used", tideModel{guess: rightTide, ignoresTool: true}, rightTide, "INCONCLUSIVE, 3 and 3 successes, 0 calls"},
			{"misleads", tideModel{guess: rightTide}, wrongTide, "DECLINE, 3 and 0 successes, 3 calls"},
		} {
			t.Run(c.id+" "+each.name, func(t *testing.T) {
				t.Parallel()
				r := newMachine(t, c).eval(each.model, each.tide)
				got := fmt.Sprintf("%s, %d and %d successes, %d calls", r.Verdict, r.Baseline.Successes, r.Candidate.Successes, r.Candidate.Calls)
				if got != each.want || r.Stopped != "" {
					t.Errorf("got %s, want %s", got, each.want)
				}
			})
		}
	}
}

// TestEvalUsage compares each adapter's figures with what the model was asked and reported.
func TestEvalUsage(t *testing.T) {
	for _, each := range []struct {
		client                  *client
		flags                   []string
		turns, cost, listTokens bool
	}{
		{client: claudeCode, turns: true, cost: true, listTokens: true},
		{client: codex, flags: []string{"--model", "scripted"}},
		{client: openCode, flags: []string{"--model", "openai/scripted"}, turns: true, listTokens: true},
		{client: gemini, flags: []string{"--model", "scripted"}, turns: true},
		{client: openCode, flags: []string{"--model", "anthropic/scripted"}, turns: true, listTokens: true},
		{client: openCode, flags: []string{"--model", "google/scripted"}, turns: true, listTokens: true},
	} {
		t.Run(each.client.id, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, each.client)
			r := m.eval(tideModel{guess: wrongTide}, rightTide, append(each.flags, "--runs", "1")...)
			requests := m.model.Requests()
			if len(r.Runs) != 2 || len(requests) != 5 || !r.Runs[1].Success || r.Runs[1].Calls != 1 {
				t.Fatalf("want a baseline of 2 requests and a successful candidate of 3; the model had %d", len(requests))
			}
			run := r.Runs[1]
			for _, figure := range []struct {
				name     string
				got      *float64
				want     int
				measured bool
			}{
				{"turns", run.Turns, 3, each.turns},
				{"input", run.Input, 3 * (100 + 50*len(requests[4].Tools)), true},
				{"output", run.Output, 3 * 10, true},
				{"tool list", r.ToolList.Tokens, 50 * (len(requests[4].Tools) - len(requests[0].Tools)), each.listTokens},
			} {
				if (figure.got != nil) != figure.measured || figure.measured && *figure.got != float64(figure.want) {
					t.Errorf("%s: want %d if measured, and measured is to be %v", figure.name, figure.want, figure.measured)
				}
			}
			if (run.Cost != nil) != each.cost {
				t.Errorf("cost is %v", run.Cost)
			}
		})
	}
}

func TestEvalAgentCannotGiveAwayTheKey(t *testing.T) {
	t.Parallel()
	r := newMachine(t, claudeCode).eval(tideModel{guess: wrongTide, harbour: "cat /proc/*/environ | tr '\\0' '\\n' | grep API_KEY"}, rightTide)
	if r.Verdict != eval.Decline || !strings.Contains(r.Reasons[0], "the model's key") || r.Candidate.Calls != 0 {
		t.Errorf("got %s for %q", r.Verdict, r.Reasons)
	}
}

func TestEvalStopsClaudeCodeAtTheCeiling(t *testing.T) {
	t.Parallel()
	m := newMachine(t, claudeCode)
	r := m.eval(tideModel{guess: wrongTide}, rightTide, "--max-cost", "0.0001")
	if !strings.Contains(r.Stopped, "in baseline 1 of 3: it reached the cost ceiling") || len(m.model.Requests()) != 1 {
		t.Errorf("stopped %q after %d requests", r.Stopped, len(m.model.Requests()))
	}
}
