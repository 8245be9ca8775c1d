package yamlfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/file/yamlfile"
)

type sample struct {
	Count int      `yaml:"count"`
	Words []string `yaml:"words"`
}

func TestDecode(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "{7 []}",
		"404: x\ntrue: y\ncount: 2\n":     "{2 []}",
		"a: &a {count: 3}\n<<: *a\n":      "{3 []}",
		"# nothing\n":                     "{7 []}",
		"---\nnull\n":                     "{7 []}",
		"%YAML 1.1\n---\ncount: 2\n":      "{2 []}",
		"words:\r\n- |\r\n  a\r\n  b\r\n": "{7 [a\nb\n]}",
		"other: &w [a, b]\nwords: *w\n":   "{7 [a b]}",
	} {
		got := sample{Count: 7}
		if err := yamlfile.Decode("f.yaml", []byte(text), &got); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%q gave %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"words: []\ncount: many\n":  "f.yaml:2: this value is of the wrong kind",
		"count: 1\ncount: 2\n":      "f.yaml:2: mapping key \"count\" already defined",
		"count: 1\n---\ncount: 2\n": "f.yaml:3: a second YAML document",
		strings.Repeat("[", 5000):   "f.yaml:1: nested deeper",
		strings.Repeat("- ", 5000):  "f.yaml:1: nested deeper",
		bomb:                        "f.yaml: aliases repeat more than the limit",
	} {
		if err := yamlfile.Decode("f.yaml", []byte(text), new(sample)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q gave %v; want %s", text, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("count: !!int 1\nwords: &w !x [a, {b: c}]\n? k\n: *w\n")
	f.Add("words: !x\n")
	f.Fuzz(func(t *testing.T, text string) {
		if err := yamlfile.Decode("f.yaml", []byte(text), new(sample)); err != nil && !strings.HasPrefix(err.Error(), "f.yaml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func TestTooManyKeys(t *testing.T) {
	var v any
	err := yamlfile.Decode("a.yaml", []byte(strings.Repeat("k: v\n", 10_001)), &v)
	if err == nil || !strings.Contains(err.Error(), "a.yaml:10001: a YAML mapping has more than the limit") {
		t.Errorf("got %v", err)
	}
}
