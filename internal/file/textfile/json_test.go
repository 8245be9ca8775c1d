package textfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestJSONFaultsHaveALineAndAPlainCause(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"n\": 1,":          "2: not valid JSON: it ends too soon",
		"{\n\n,}":               "3: not valid JSON: invalid character ','",
		"{\"n\": 1,\n\"n\": 2}": `2: the key "n" appears twice`,
		"{\n\"n\": \"hush\"}":   `2: "/n" holds the wrong kind of value`,
	} {
		err := json.Unmarshal([]byte(text), new(map[string]int))
		if got := fmt.Sprintf("%d: %v", JSONLine([]byte(text), err), JSONCause(err)); !strings.HasPrefix(got, want) || strings.Contains(got, "hush") {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
