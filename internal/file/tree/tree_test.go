package tree_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/titanous/json5"

	"github.com/doorman/doorman/internal/file/tree"
)

var parsers = map[string]func([]byte) (*tree.Node, *tree.Error){
	"json":  func(text []byte) (*tree.Node, *tree.Error) { return tree.JSON(text, nil) },
	"json5": func(text []byte) (*tree.Node, *tree.Error) { return tree.JSON5(text, nil) },
	"skip": func(text []byte) (*tree.Node, *tree.Error) {
		return tree.JSON(text, func(path []string) bool { return path[0] != "skip" })
	},
	"toml":     tree.TOML,
	"yaml":     tree.YAML,
	"markdown": func(text []byte) (*tree.Node, *tree.Error) { return tree.Frontmatter(text, "k") },
}

// leaves lists each scalar as path=text@line.
func leaves(n *tree.Node, path string) (all []string) {
	if n.Scalar() {
		return []string{fmt.Sprintf("%s=%s@%d", path, n.Text, n.Line)}
	}
	for _, item := range append(n.Members(), n.Elements()...) {
		all = append(all, leaves(item, path+"/"+item.Key)...)
	}
	return all
}

var documents = [][3]string{
	{"json", " // only a comment", ""},
	{"json", "{/* c\n */\"a\": [1,\r\n\"x//y\\\\\",], // c\n\"b\": \"\\u00e9\\ud83d\\ude00\",}", `/a/=1@2 /a/=x//y\@3 /b=é😀@4`},
	{"json", "{\"a\": 1,\n\"a\": 2}", "/a=2@2"},
	{"skip", "{\"skip\": {\"x\": [\"]\\\"\", /* } */\n{}]},\n\"a\": true}", "/a=true@3"},
	{"json5", "{a: 'x\\\ny\\x41\\'',\n$b: 0x1F}", "/a=xyA'@1 /$b=0x1F@3"},
	{"toml", "s = '''\n[no]\n'''\n[a.\"b.c\"] # c\nargs = [\n\"x#\", # c\n'y',\n]\ne = { k = 1 }\nd.f = true", "/s=[no]\n@1 /a/b.c/args/=x#@6 /a/b.c/args/=y@7 /a/b.c/e/k=1@9 /a/b.c/d/f=true@10"},
	{"toml", "[[l]]\nn = 1\n[l.e]\nk = 2\n[[l]]\nn = 3\n[l.e]\nk = 4", "/l//n=1@2 /l//e/k=2@4 /l//n=3@6 /l//e/k=4@8"},
	{"yaml", "# only a comment", ""},
	{"yaml", "---\r\n# c\r\nbase: &b\r\n  x: 1\r\n  y: 2\r\nuse:\r\n  <<: *b\r\n  y: !!str 3\r\nl:\r\n- a\r\n- ${{ s.k }}", "/base/x=1@4 /base/y=2@5 /use/x=1@4 /use/y=3@8 /l/=a@10 /l/=${{ s.k }}@11"},
	{"markdown", "---\ndescription: Use: when: \"asked\nk:\n- a\n---\nk: body", "/k/=a@4"},
	{"markdown", "k: no header", ""},
}

func TestValuesKnowTheirLines(t *testing.T) {
	for _, d := range documents {
		root, err := parsers[d[0]]([]byte(d[1]))
		if got := strings.Join(leaves(root, ""), " "); err != nil || got != d[2] {
			t.Errorf("%s %q:\n got %q, %v\nwant %q", d[0], d[1], got, err, d[2])
		}
	}
}

const planted = "Zq7xpw"

func TestFaultsGiveLineAndCause(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s x]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for _, c := range []struct {
		syntax, text, want string
	}{
		{"json", "{\n\"k\": Zq7xpw}", "line 2: not valid JSON: expected a value"},
		{"json", "{\"k\": \"Zq7xpw\n,\"b\": 1}", "line 1: not valid JSON: a string has no closing quote"},
		{"json", "{\n\"k\": \"C:\\Zq7xpw\"}", "line 2: not valid JSON: a string has a stray backslash"},
		{"json", "{\"a\": 1\n\"Zq7xpw\": 2}", "line 2: not valid JSON: a comma"},
		{"json", "{\"a\": {\n", "line 2: not valid JSON: the file ends too soon"},
		{"json", "{}\n{}", "line 2: not valid JSON: there is more text"},
		{"skip", "{\"skip\": [{\n]}", "line 2: not valid JSON: a bracket"},
		{"toml", "a = 1\nk = Zq7xpw", "line 2: not valid TOML: expected a value"},
		{"toml", "[Zq7xpw]\n[Zq7xpw]", "line 2: not valid TOML: a key or table is defined twice"},
		{"yaml", "a: 1\nk: \"Zq7xpw", "line 2: not valid YAML"},
		{"yaml", "k: *Zq7xpw", "line 1: not valid YAML: an alias"},
		{"yaml", strings.Repeat("k:\n- a\n", 10_001), "line 20001: a YAML mapping has more than the limit"},
		{"yaml", bomb, "aliases expand"},
		{"json", strings.Repeat("[", 1e6), "200 levels"},
		{"skip", `{"skip":` + strings.Repeat("[", 1e6), "200 levels"},
		{"toml", "a = " + strings.Repeat("[", 1e6), "200 levels"},
		{"toml", strings.Repeat("a.", 1e5) + "a = 1", "200 levels"},
		{"yaml", "a: " + strings.Repeat("[", 1e4), "200 levels"},
		{"yaml", strings.Repeat("- ", 1e3) + "a", "200 levels"},
	} {
		if _, err := parsers[c.syntax]([]byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), planted) {
			t.Errorf("%s %.40q: got %v, want %s", c.syntax, c.text, err, c.want)
		}
	}
	if _, err := tree.JSON([]byte(strings.Repeat("[", 200)+strings.Repeat("]", 200)), nil); err != nil {
		t.Errorf("200 levels are within the limit: %v", err)
	}
}

// fuzz puts a secret in place of each x, and checks that no error repeats it.
func fuzz(f *testing.F, syntax string, check func(t *testing.T, text []byte, root *tree.Node, err *tree.Error)) {
	for _, d := range documents {
		f.Add(d[1])
	}
	f.Fuzz(func(t *testing.T, source string) {
		text := []byte(strings.ReplaceAll(source, "x", planted))
		root, err := parsers[syntax](text)
		if err != nil && strings.Contains(err.Error(), planted) {
			t.Errorf("the error quotes the file: %v", err)
		}
		if check != nil {
			check(t, text, root, err)
		}
	})
}

func FuzzJSON(f *testing.F) {
	fuzz(f, "json", func(t *testing.T, text []byte, root *tree.Node, err *tree.Error) {
		if _, skipErr := parsers["skip"]([]byte(`{"skip":` + string(text) + "\n}")); json.Valid(text) && len(text) < 400 && (err != nil || skipErr != nil) {
			t.Errorf("valid JSON is refused: %v, %v", err, skipErr)
		}
		var want string
		if json.Unmarshal(text, &want) == nil && !strings.ContainsRune(want, '\uFFFD') && root.Value() != want {
			t.Errorf("got %q, want %q", root.Value(), want)
		}
	})
}

func FuzzJSON5(f *testing.F) { fuzz(f, "json5", nil) }

func FuzzTOML(f *testing.F) { fuzz(f, "toml", nil) }

func FuzzYAML(f *testing.F) { fuzz(f, "yaml", nil) }

func FuzzFrontmatter(f *testing.F) { fuzz(f, "markdown", nil) }

func TestJSON5AgreesWithAnotherParser(t *testing.T) {
	for _, text := range []string{`{k: 'a"b'}`, `{'k': "a\u0041\n",}`, "{/* c */ k: 'a\\\nb', n: +.5}"} {
		var want struct{ K string }
		root, fault := tree.JSON5([]byte(text), nil)
		if err := json5.Unmarshal([]byte(text), &want); err != nil || fault != nil || root.Get("k").Value() != want.K {
			t.Errorf("%s: got %q (%v), want %q (%v)", text, root.Get("k").Value(), fault, want.K, err)
		}
	}
}

func TestFrontmatterLineEndings(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		root, err := tree.Frontmatter([]byte(strings.Join([]string{"---", "name: a", "k: v", "---", "body"}, end)), "k")
		if err != nil || root.Get("k").Value() != "v" || root.Get("k").Line != 3 {
			t.Errorf("%q: %v, %v", end, root.Get("k"), err)
		}
	}
}
