package tree_test

import (
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/file/tree"
)

func TestTextThatWouldFillMemoryIsRefused(t *testing.T) {
	many, longKey, some := "["+strings.Repeat("1,", 500_000)+"1]", strings.Repeat("k", 20_000), "["+strings.Repeat("1,", 1000)+"1]"
	for _, c := range []struct{ syntax, text, want string }{
		{"json", many, "500,000 values"},
		{"toml", "k = " + many, "500,000 values"},
		{"yaml", many, "500,000 lines"},
		{"yaml", "- &a " + longKey + strings.Repeat("\n- *a", 1000), "aliases expand"},
		{"toml", longKey + " = " + some, "written out in full"},
		{"yaml", longKey + ": " + some, "written out in full"},
		{"yaml", "{" + longKey + ": " + some + "}", "written out in full"},
	} {
		if _, fault := parsers[c.syntax]([]byte(c.text)); fault == nil || !strings.Contains(fault.Cause, c.want) {
			t.Errorf("%s %.20s: got %v, want %q", c.syntax, c.text, fault, c.want)
		}
	}
	if _, fault := parsers["skip"]([]byte(`{"skip": ` + many + `}`)); fault != nil {
		t.Errorf("values that are stepped over count: %v", fault)
	}
	if tree.CheckJSON([]byte(many)) != nil || tree.CheckJSON([]byte("[[1 2]]")) == nil {
		t.Error("CheckJSON must judge the syntax alone")
	}
}
