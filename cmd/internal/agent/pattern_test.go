package agent

import (
	"testing"
)

func TestPatternsMeanWhatTheyDoInPython(t *testing.T) {
	for _, c := range []struct{ pattern, match, miss string }{
		{`done$`, "Done\n", "done\n\n"},
		{`^a{,2}b`, "aab", "aaab"},
		{`^\w+\s\d$`, "café\u00a0٣", "café-3"},
		{`^[^\s$]+[]$]`, "é$", "\u2003$"},
		{`\$\S\\s`, `$x\s`, "$\u00a0\\s"},
		{`^a[\W_]+b`, "a\u2014_b", "aéb"},
		{`^[^\W\d]+$`, "éιK", "é٣"},
		{`^a[^\S\n]b`, "a\u00a0b", "a\nb"},
		{`^[\D-]$`, "x", "٣"},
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
