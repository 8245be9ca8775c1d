package python

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/test/testenv"
)

var wholeLibrary = flag.Bool("whole-library", false, "compare every file of python3's library, not a sample")

func TestAgreesWithPython(t *testing.T) {
	step := "25"
	if *wholeLibrary {
		step = "1"
	}
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "python3"), "-I", "testdata/oracle.py", step, "testdata/forms.py").Output()
	if err != nil {
		t.Fatal(err)
	}
	var files, compared int
	for line := range bytes.Lines(out) {
		var want struct {
			Path  string   `json:"path"`
			Facts []string `json:"facts"`
		}
		if err := json.Unmarshal(line, &want); err != nil {
			t.Fatal(err)
		}
		source, err := textfile.Read(want.Path)
		if err != nil {
			t.Fatal(err)
		}
		m, err := Parse(want.Path, source)
		if err != nil {
			t.Error(err)
			continue
		}
		got := append(facts(m), "end")
		for i, fact := range append(want.Facts, "end") {
			if got[i] != fact {
				t.Errorf("%s:\n got %.300s\nwant %.300s", want.Path, got[i], fact)
				break
			}
		}
		files, compared = files+1, compared+len(want.Facts)
	}
	if t.Logf("compared %d facts in %d files", compared, files); files < 20 {
		t.Error("too few files were compared")
	}
}

// facts mirrors testdata/oracle.py.
func facts(m *Module) []string {
	var all []string
	for _, s := range m.All {
		s.bindings(func(_ *Stmt, name string, b *Binding) {
			if !b.Plain {
				return
			}
			value := printed(b.Value)
			if folded, ok := b.Value.Fold(nil); ok {
				value = "folds " + short(folded)
			}
			all = append(all, fmt.Sprintf("%d %s = %s", s.Line, name, value))
		})
	}
	for _, f := range m.All {
		if !f.IsFunction() {
			continue
		}
		all = append(all, fmt.Sprintf("%d def %s %s %s", f.Line, f.Name, f.Decorators(), short(f.Docstring())))
		for _, p := range f.Parameters() {
			all = append(all, fmt.Sprintf("%s: %s = %s", p.Name, printed(p.Annotation), printed(p.Default)))
		}
	}
	return all
}

func short(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:12] }

func printed(e *Expr) string {
	if e == nil {
		return "-"
	}
	if !e.contains(kindTemplate) {
		return e.String()
	}
	var literal strings.Builder
	for _, part := range e.operands {
		switch {
		case !e.is(kindTemplate):
		case part.is(kindString):
			literal.WriteString(part.text)
		default:
			literal.WriteString("{}")
		}
	}
	return "template " + short(literal.String())
}
