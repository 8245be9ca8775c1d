package escape_test

import (
	"os/exec"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/internal/text/escape"
)

func TestTextStaysText(t *testing.T) {
	for _, c := range [][2]string{
		{escape.Line("a\x1b[2J\nb\u202e\U000e0041é"), `a\u001b[2J\nb\u202e\U000e0041é`},
		{escape.Lines("a\r\nb"), "a\\u000d\nb"},
		{escape.Clip("ééééé", 3), "éé…"},
		{escape.Code("a`|\\|@b"), "`a'\\|\\ \\|@b`"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestShellWordsSurviveARealShell(t *testing.T) {
	sh := testenv.Program(t, "sh")
	for _, word := range []string{"", "plain", "a b", "it's", "$(echo x)", "~", "a;b&c|d", "*", "#x", "a=b"} {
		out, err := exec.CommandContext(t.Context(), sh, "-c", "printf %s "+escape.Shell(word)).Output()
		if string(out) != word || err != nil {
			t.Errorf("%q came out as %q, %v", word, out, err)
		}
	}
}
