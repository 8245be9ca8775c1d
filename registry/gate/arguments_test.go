package gate

import (
	"bytes"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/registry/manifest"
)

// FuzzValues holds the skimmer to what the JSON decoder finds.
func FuzzValues(f *testing.F) {
	f.Add(`{"a" : [1, -2e+3, {"b": "\\"}, "}\"{", true], "c": null, "d\u0061": {"": false}}`)
	f.Add(`["a string of more than sixteen bytes \\\" \\", ""]`)
	f.Fuzz(func(t *testing.T, text string) {
		a, err := ParseArguments(jsontext.Value(text))
		if err != nil {
			return
		}
		var got, want []string
		for _, value := range a.values() {
			got = append(got, value.text())
		}
		in := jsontext.NewDecoder(bytes.NewBufferString(a.json), manifest.Lenient())
		for next, err := in.ReadToken(); err == nil; next, err = in.ReadToken() {
			container, index := in.StackIndex(in.StackDepth())
			if isName := container == '{' && index%2 == 1; !isName && bytes.IndexByte([]byte(`"0tf`), byte(next.Kind())) >= 0 {
				want = append(want, next.String())
			}
		}
		valid := func(a, b string) bool { return string([]rune(a)) == string([]rune(b)) }
		if a.searchable(); !slices.EqualFunc(got, want, valid) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	})
}
