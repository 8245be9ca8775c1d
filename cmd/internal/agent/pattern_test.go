package agent

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/doorman/doorman/internal/file/yamlfile"
)

func TestPatternsMeanWhatTheyDoInPython(t *testing.T) {
	for _, c := range []struct{ pattern, match, miss string }{
		{`done$`, "Done\n", "done\n\n"},
		{`^a{,2}b`, "aab", "aaab"},
		{`^\w+\s\d$`, "café\u00a0٣", "café-3"},
		{`^[^\s$]+[]$]`, "é$", "\u2003$"},
		{`\$\S\\s`, `$x\s`, "$\u00a0\\s"},
		{`(?m)a$`, "a\nb", "ab"},
	} {
		re, err := compile(c.pattern)
		if err != nil || !re.MatchString(c.match) || re.MatchString(c.miss) {
			t.Errorf("%s compiled to %v, %v", c.pattern, re, err)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`^[^\s$]+a{,2}\W$`)
	f.Fuzz(func(t *testing.T, source string) {
		if re, err := compile(source); (re == nil) == (err == nil) {
			t.Errorf("got %v, %v", re, err)
		}
	})
}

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
