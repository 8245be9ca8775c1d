package wording

import (
	"strings"
	"testing"
)

func TestCountsAndLists(t *testing.T) {
	names := []string{"a", "b", "c"}
	for _, c := range [][2]string{
		{Count(0, "tool"), "0 tools"},
		{Count(1, "tool"), "1 tool"},
		{CountOf(2, "entry", "entries"), "2 entries"},
		{Few(nil, 3), ""},
		{Few(names, 3), "a, b, c"},
		{FewAs(names, 2, strings.ToUpper), "A, B and 1 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
