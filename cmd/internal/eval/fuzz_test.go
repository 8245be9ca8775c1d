package eval

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
)

func FuzzTask(f *testing.F) {
	f.Add("id: notes\nprompt: |\n  Write your notes to a.txt.\nsuccess:\n  file_exists: [a.txt, 1]\n  contains: b\n")
	file := filepath.Join(f.TempDir(), "task.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		testenv.WriteFile(t, file, text)
		if task, err := ReadTask(file); err == nil && task.Prompt == "" {
			t.Errorf("a task without a prompt is accepted: %+v", task)
		}
	})
}

// FuzzUsage demands that nothing an agent prints makes a run cheaper than free, which would lift the ceiling on cost.
func FuzzUsage(f *testing.F) {
	f.Add(`{"type": "result", "num_turns": 2, "total_cost_usd": -0.5, "usage": {"input_tokens": -10, "output_tokens": 5}}`)
	f.Add(`{"type": "turn.completed", "usage": {"input_tokens": 10, "output_tokens": 5}}` + "\n" + `{"type": "step_finish", "part": {"cost": 1}}`)
	f.Add(`{"stats": {"models": {"m": {"api": {"totalRequests": 1}, "tokens": {"prompt": 1}}}}, "tokens": 1, "cost_usd": 1}`)
	f.Fuzz(func(t *testing.T, output string) {
		for _, parse := range []func([]byte) (Usage, error){parseClaude, parseCodex, parseGemini, parseOpenCode, parseReported} {
			usage, _ := parse([]byte(output))
			spent := spending{Ceiling: Ceiling{Dollars: 1}}
			spent.add(usage)
			if left := spent.left(); left > 1 || math.IsNaN(left) {
				t.Errorf("%v dollars are left of 1", left)
			}
		}
	})
}
