package registry_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

func TestAnEntryStoredWithItsTokenKeepsItsToolListAndLosesTheToken(t *testing.T) {
	const token = "kzihwskdgjgeowod"
	digest := "~" + identity.Digest(token)
	tools, _ := manifest.Parse([]byte(`[{"name": "search"}]`))
	for _, c := range []struct{ field, text string }{
		{"url", "https://" + token + ".h.example/mcp"},
		{"package", "pkg:generic/h.example/" + token + "/notes.tgz"},
		{"package", "pkg:npm/notes?repository_url=https%3A%2F%2Fnpm.example%2F" + token},
	} {
		entry := fmt.Sprintf(`{"decision": "allow", %q: %q, "tools_sha256": %q, "command_lines": [["run", "--url=https://h.example/%s"]]}`,
			c.field, c.text, tools.Digest(), token)
		at := saved(t, nil)
		testenv.WriteFile(t, filepath.Join(at.Dir, registry.AllowFile), `{"servers": {"notes": `+entry+`, "alias": `+entry+`}}`)
		slug := identity.SlugAsWritten(c.text)
		if purl, _, err := identity.ParsePurl(c.text); err == nil {
			slug = purl.Slug()
		}
		former := filepath.Join(at.Dir, registry.ManifestsDir, slug+".json")
		testenv.WriteFile(t, former, string(tools.Marshal()))
		want, _ := identity.Parse(strings.Replace(c.text, token, digest, 1))

		demandPins := func() {
			t.Helper()
			r, err := registry.Load(at)
			if err != nil {
				t.Fatal(err)
			}
			allows := r.AllowsOf(want)
			if len(allows) != 2 {
				t.Fatalf("%s has %d allows", want, len(allows))
			}
			for _, allow := range allows {
				if _, err := r.Pinned(allow); err != nil || strings.Contains(fmt.Sprint(allow), token) {
					t.Errorf("%v: %v", allow, err)
				}
			}
		}
		demandPins()
		err := registry.Update(at, nil, today, func(r *registry.Draft) error {
			notes, _ := r.Allowed("notes")
			return r.Admit(notes, nil, today)
		})
		if _, left := os.Stat(former); err != nil || left == nil {
			t.Errorf("%s: the former file is left: %v", c.text, err)
		}
		demandPins()
	}
}
