package agent

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/doorman/doorman/internal/file/yamlfile"
)

func FuzzAppend(f *testing.F) {
	for _, log := range []string{"", "0:", "entries: []\n", "entries:\n- a: |\n    b\nc: d\n", `{"entries": [{}]}`} {
		f.Add(log, "no: 1\n#")
	}
	f.Fuzz(func(t *testing.T, log, reviewer string) {
		if reviewer == "" || !utf8.ValidString(reviewer) {
			return
		}
		got, err := addition{"entries", []field{{fields: []field{{key: "reviewer", value: reviewer}}}}}.appendTo("log", []byte(log))
		var read logFile
		if err != nil || yamlfile.Decode("log", []byte(strings.TrimPrefix(string(got), "\ufeff")), &read) != nil {
			return
		}
		if last := read.Entries[len(read.Entries)-1]; last.Reviewer != reviewer {
			t.Errorf("%q came back as %q from %q", reviewer, last.Reviewer, got)
		}
	})
}
