package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry/manifest"
)

// A name that is spelt otherwise than doorman spells it, or that stands twice, would be ignored without a sign.
func TestEveryNameCanMatch(t *testing.T) {
	for kind, names := range listed().packages {
		for i, text := range names {
			spelling := strings.ToLower(text)
			switch kind {
			case "npm", "pypi", "nuget", "docker", "github":
				_, spelling = identity.FromPackage(kind, text, nil).Package()
			case "service", "word":
				spelling = strings.Join(manifest.Words(text), " ")
			case "host", "command":
			default:
				t.Errorf("%s:%s is of no known kind", kind, text)
			}
			if spelling != text || slices.Index(names, text) != i {
				t.Errorf("%s:%s stands twice, or should be spelt %s", kind, text, spelling)
			}
		}
	}
	for n, server := range listed().servers {
		if slices.ContainsFunc(server.Reach, func(c manifest.Capability) bool { return !c.Known() }) {
			t.Errorf("%v reaches %v", n, server.Reach)
		}
	}
}
