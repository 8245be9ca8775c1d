package python_test

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/doorman/doorman/cmd/internal/agent/python"
)

func parse(t testing.TB, source string) *python.Module {
	t.Helper()
	m, err := python.Parse("app/bot.py", []byte(source))
	if err != nil {
		t.Fatalf("%q: %v", source, err)
	}
	return m
}

func TestSyntaxErrors(t *testing.T) {
	for source, want := range map[string]string{
		"a = 1\nb = (2\n":             "2: ( is never closed",
		"a = [1)\n":                   "1: ) closes no bracket",
		"a = 'x\nb = 1'\n":            "1: a string is never closed",
		"a = f'{x'\n":                 "1: a string is never closed",
		"a = f'x}'\n":                 "1: a single }",
		"a = f'{}'\n":                 "1: invalid syntax",
		"a = '\\xZ1'\n":               "1: a backslash escape",
		"a = 1\n  b = 2\n":            "2: invalid syntax: unexpected indentation",
		"if a:\n    b\n  c\n":         "3: the indentation matches no outer block",
		"def f(:\n  pass)\n":          `1: invalid syntax: unexpected ":"`,
		"def f()\n  pass\n":           `1: invalid syntax: expected ":"`,
		"def f():\npass\n":            "2: invalid syntax: expected an indented block",
		"print 'x'\n":                 "1: invalid syntax",
		"a = \n":                      "1: invalid syntax: the line ends too soon",
		"f() = 1\n":                   "1: invalid syntax: the left side",
		"else: pass\n":                `1: invalid syntax: unexpected "else"`,
		"try: pass\na = 1\n":          "2: invalid syntax: try needs",
		"<<<<<<< HEAD\n":              "1: invalid syntax",
		"a = 017\n":                   "1: a decimal integer",
		"a = “x”\n":                   "1: the character '“'",
		"\na = 'caf\xe9'\n":           "2: not UTF-8",
		"#!python\n# coding: utf-7\n": "2: declares the encoding utf-7",

		"a = " + strings.Repeat("(", 300):        "1: brackets nest deeper",
		"a = " + strings.Repeat("-", 5000) + "1": "1: nested deeper",
		"a = b" + strings.Repeat(" + b", 30_000): "1: an expression chains more",
	} {
		if _, err := python.Parse("f.py", []byte(source)); err == nil || !strings.HasPrefix(err.Error(), "f.py:"+want) {
			t.Errorf("%.40q gave %v; want %s", source, err, want)
		}
	}
}

// These are newer than some of the interpreters that serve as the oracle, or printed differently by them.
func TestPrinting(t *testing.T) {
	for source, want := range map[string]string{
		`p = f"{d["k"]} {x!r:>{w}}"`:           `f"{d['k']} {x!r:>{w}}"`,
		"p = f'{x # why\n}'":                   `f'{x}'`,
		`p = t"Hi {name}\n"`:                   `t'Hi {name}\n'`,
		`p = f"{ {1} } {{"`:                    `f'{ {1}} {{'`,
		"type A[T: int = str, *Ts] = T\np = A": `A`,

		"try: pass\nexcept A, B: p = 1":       `1`,
		"def f[T, **P](): p = 2":              `2`,
		"# coding: latin-1\rp = '''a\r\nb'''": `'a\nb'`,
	} {
		if got := parse(t, source).Bindings("p")[0].Value.String(); got != want {
			t.Errorf("%q printed as %s, want %s", source, got, want)
		}
	}
}

func TestUnknownCharacterNameDoesNotFold(t *testing.T) {
	if text, ok := parse(t, `p = "\N{NBSP}"`).Bindings("p")[0].Value.Fold(nil); ok {
		t.Errorf("folded to %q", text)
	}
}

func TestFingerprint(t *testing.T) {
	fingerprint := func(source string) string {
		var b strings.Builder
		parse(t, source).Body[0].Fingerprint(&b)
		return b.String()
	}
	const original = "@tool(name='a')\ndef f(x, *, y=1):\n    '''Doc.\n    More.'''\n    if x:\n        run(x)\n    return y\n"
	if fingerprint(original) != fingerprint("\n@tool(name=\"a\",)\ndef f(\n  x, *, y=0x1,\n):\n  '''\n  Doc.\n  More.\n  '''\n  if (x): run(x)  # why\n  return y") {
		t.Error("layout changed the fingerprint")
	}
	for _, edit := range [][2]string{{"'a'", "'b'"}, {"y=1", "y=2"}, {"run", "eval"}, {"    return", "        return"}, {"def", "async def"}, {"More", "Less"}} {
		if fingerprint(original) == fingerprint(strings.Replace(original, edit[0], edit[1], 1)) {
			t.Errorf("%q did not change the fingerprint", edit)
		}
	}
}

func trace(m *python.Module, load func(string) (*python.Module, error)) (string, error) {
	bindings := m.Bindings("p")
	own := map[*python.Binding]bool{}
	for _, b := range bindings {
		own[b] = true
	}
	tracer := python.NewTracer(load, io.Discard, own)
	var texts []string
	for _, b := range bindings {
		text, err := tracer.Text(b)
		if err != nil {
			return "", err
		}
		texts = append(texts, strings.Join(strings.Fields(text), " "))
	}
	return strings.Join(texts, "|"), nil
}

func TestTracer(t *testing.T) {
	files := map[string]string{"app/texts.py": "RULES = 'imported'\nclass C:\n  X = 'member'", "lib/__init__.py": "def f(): return 'called'"}
	load := func(path string) (*python.Module, error) {
		if source, ok := files[path]; ok {
			return python.Parse(path, []byte(source))
		}
		return nil, nil
	}
	for source, want := range map[string]string{
		`p = f"a{x}b" + "c"`:                                              "abc",
		`p = "-".join(["a", x, "b"])`:                                     "a-b",
		`p = "a %s" % "b"; p += "c".upper()`:                              "a %s b|c",
		`p = "a" if x == "test" else y["key"]`:                            "a",
		`p: str = "a"; p = q = "b"; p, r = "c", 1; (p := "d")`:            "a|b|c|d",
		"A = 'a'\nA += 'b'\np = f'<{A}>'":                                 "<ab>",
		"p = 'a'\np = p + 'b'":                                            "a|b",
		"a = b\nb = a + 'c'\np = a":                                       "c",
		"l = ['a']\ndef f(): l.append('b')\np = ''.join(l)":               "a b",
		"x = 'outer'\ndef f(x, y='b'): p = x + y":                         "b",
		"def f(): x = 'other'\ndef g():\n global x\n x = 'a'\np = x":      "a",
		"def f():\n 'doc'\n log('no')\n return 'a'\np = f('b')":           "a b",
		"for x in ['a', 'b']: p += x":                                     "a b",
		"class A:\n T = 'a'\n def f(self): self.p = self.T":               "a",
		"Agent(p='a'); Agent(p=p); Agent(p=1); self.p = p":                "a",
		"from texts import *\np = RULES":                                  "imported",
		"from .texts import RULES as p":                                   "imported",
		"from . import texts\np = texts.RULES":                            "imported",
		"from texts import C\nimport lib, os\np = C.X + lib.f() + os.sep": "membercalled",
	} {
		if got, err := trace(parse(t, source), load); got != want || err != nil {
			t.Errorf("%q gave %q, %v; want %q", source, got, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	forms, err := os.ReadFile("testdata/forms.py")
	if err != nil {
		f.Fatal(err)
	}
	for part := range strings.SplitSeq(string(forms), "\n\n") {
		f.Add(part)
	}
	for line := range strings.Lines(string(forms)) {
		f.Add("p" + line[1:])
	}
	f.Fuzz(func(t *testing.T, source string) {
		m, err := python.Parse("f.py", []byte(source))
		if err != nil {
			if _, ok := errors.AsType[*python.SyntaxError](err); !ok {
				t.Fatalf("not a syntax error: %v", err)
			}
			return
		}
		for _, s := range m.Body {
			s.Fingerprint(io.Discard)
			if s.Value != nil && s.Value.String() == "" {
				t.Error("an expression printed as nothing")
			}
		}
		for _, s := range m.All {
			s.Parameters()
			s.Attributes()
		}
		if _, err := trace(m, func(string) (*python.Module, error) { return m, nil }); err != nil {
			t.Error(err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	forms, err := os.ReadFile("testdata/forms.py")
	if err != nil {
		b.Fatal(err)
	}
	source := strings.Repeat(string(forms), 500)
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		parse(b, source)
	}
}
