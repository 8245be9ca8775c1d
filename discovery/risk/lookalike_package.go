package risk

import (
	"slices"
	"strings"
	"sync"
)

var lookalikePackage = Rule{
	ID: "lookalike-package", Severity: High, server: findLookalikePackages,
	Title: "A package's name is one edit away from a well-known one",
	Why:   "Anyone can publish under a misspelt name, and the launcher runs it with the real server's credentials.",
	Fix:   "Correct the name. If the package has run, revoke the credentials that it could reach.",
}

// wellKnownNames gives the packages of each ecosystem that are worth imitating.
var wellKnownNames = sync.OnceValue(func() map[string][]string {
	names := map[string][]string{}
	for _, row := range append([]wellKnown{otherWellKnown}, catalog...) {
		for _, ecosystem := range []string{"npm", "pypi", "docker"} {
			names[ecosystem] = append(names[ecosystem], row.names(ecosystem)...)
		}
	}
	return names
})

func findLookalikePackages(s *server) []Finding {
	var found []Finding
	for _, p := range s.Packages {
		ecosystem, name := p.Identity.Package()
		known := wellKnownNames()[ecosystem]
		i := slices.IndexFunc(known, func(genuine string) bool { return imitates(name, genuine) })
		if i < 0 || slices.Contains(known, name) || slices.Contains(honestLookalikes.names(ecosystem), name) {
			continue
		}
		found = append(found, Finding{
			Line:    s.lineOf(p.Name),
			About:   p.Name,
			Message: p.Name + " is not the well-known " + known[i],
			Fix:     "If you meant " + known[i] + ", correct the name and revoke the credentials that this one could reach.",
		})
	}
	return found
}

func imitates(name, genuine string) bool {
	return flattens(name, genuine) || oneEditApart(name, genuine)
}

// flattens reports whether name is a scoped one in a form that anybody can register: acme-files for @acme/files.
func flattens(name, genuine string) bool {
	scoped, hasScope := strings.CutPrefix(genuine, "@")
	if !hasScope || len(name) != len(scoped) {
		return false
	}
	return name == strings.Replace(scoped, "/", "-", 1)
}

// oneEditApart reports whether one insertion, deletion, change or swap of neighbours turns a into b.
func oneEditApart(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(a)-len(b) > 1 || a == b {
		return false
	}
	i := 0
	for i < len(b) && a[i] == b[i] {
		i++
	}
	if len(a) != len(b) {
		return a[i+1:] == b[i:]
	}
	if a[i+1:] == b[i+1:] {
		return true
	}
	swapped := a[i] == b[i+1] && a[i+1] == b[i]
	return swapped && a[i+2:] == b[i+2:]
}
