package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
)

const taskHead = "id: 7\ntitle: Tides\ncategory: docs\nruns: 5\nnetwork: none\nprompt: |\n  Write out.md with two headings about tides.\n"

func TestReadTask(t *testing.T) {
	for text, want := range map[string]string{
		taskHead + "success:\n  file_exists: out.md\n  contains:\n    - tide\n  sections: 2\n": "{[out.md] [tide] 2}",
		taskHead + "success:\n  contains: [4.10, 06:42, true, 'a: b', \"x\\ty\"]\n":            "{[] [4.10 06:42 true a: b x\ty] 0}",
		taskHead + "success:\n  file_exists: [./a/b.md]\n  contains: |\n    tide\n":            "{[./a/b.md] [tide] 0}",
		"\uFEFF" + strings.ReplaceAll(taskHead+"success:\n  sections: 1\n", "\n", "\r\n"):      "{[] [] 1}",

		"":       "it has no id",
		taskHead: "success has no condition",
		taskHead + "success:\n  sections: 1\n  contain: tide\n": `unknown condition "contain"`,
		taskHead + "success:\n  contains: ''\n":                 "an empty text",
		taskHead + "success:\n  contains:\n    - a: b\n":        "line 10 must be a text",
		taskHead + "success:\n  file_exists: ../out.md\n":       "not a path inside",
		taskHead + "success:\n  sections: many\n":               "task.yaml:9: this value is of the wrong kind",
		taskHead + "id: 8\n":                                    "task.yaml:8: ",
		"id: a\ntitle: b\ncategory: c\nprompt: Do it.\n":        "fewer than 20 characters",
	} {
		file := filepath.Join(t.TempDir(), "task.yaml")
		testenv.WriteFile(t, file, text)
		task, err := ReadTask(file)
		got := fmt.Sprint(task.Success)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestSuccessCountsOnlyWhatTheAgentWrote(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "diary")
	testenv.WriteFile(t, outside, "# secret\n")
	folder := t.TempDir()
	for name, text := range map[string]string{"a.md": "# High TIDE\n#no\n", "docs/b.md": "## Moon\r\n", ".cache/c": "# sun", "node_modules/d": "# sun"} {
		testenv.WriteFile(t, filepath.Join(folder, name), text)
	}
	// Where links cannot be made, there is no file either.
	_ = os.Symlink(outside, filepath.Join(folder, "link"))
	success := Success{FileExists: []string{"a.md", "./docs/b.md", "docs", "link"}, Contains: []string{"tide", "MOON", "sun", "secret"}, Sections: 3}
	unmet, err := success.unmet(folder)
	testenv.Must(t, err)
	want := `there is no file docs; there is no file link; no file contains "sun"; no file contains "secret"; it has 2 of 3 sections`
	if got := strings.Join(unmet, "; "); got != want {
		t.Errorf("got %s", got)
	}
}
