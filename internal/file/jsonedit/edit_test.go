package jsonedit

import "testing"

func TestSetReplacesAndAddsInOneEdit(t *testing.T) {
	for _, c := range []struct {
		spread       bool
		before, want string
	}{
		{false, `{"b":0,/* kept */"a":0}`, `{"b":2,/* kept */"a":1,"c\"":[3]}`},
		{false, "{\r\n\t\"a\": 0, // kept\r\n}", "{\r\n\t\"a\": 1, // kept\r\n\t\"b\": 2,\r\n\t\"c\\\"\": [\r\n\t\t3\r\n\t],\r\n}"},
		{true, `{"a":0,}`, "{\"a\":1,\n  \"b\": 2,\n  \"c\\\"\": [\n    3\n  ]\n}"},
	} {
		d := Open([]byte(c.before))
		d.Spread = c.spread
		if d.Set("", Member{"a", 1}, Member{"b", 2}, Member{`c"`, []int{3}}); d.Text() != c.want || d.Err() != nil {
			t.Errorf("%q became %q, %v; want %q", c.before, d.Text(), d.Err(), c.want)
		}
	}
}

func TestSetRefusesARepeatedKey(t *testing.T) {
	const text = `{"a":1,"a":2}`
	d := Open([]byte(text))
	if d.Set("", Member{"a", 3}, Member{"b", 4}); d.Err() == nil || d.Text() != text {
		t.Errorf("got %q, %v", d.Text(), d.Err())
	}
}
