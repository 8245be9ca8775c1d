package risk

import (
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/risk/catalog"
	"github.com/doorman/doorman/registry/manifest"
)

var lookalikePackage = Rule{
	ID: "lookalike-package", Severity: High, server: findLookalikePackages,
	Title: "A package's name is one edit away from a well-known one",
	Why:   "Anyone can publish under a misspelt name, and the launcher runs it with the real server's credentials.",
	Fix:   "Correct the name. If the package has run, revoke the credentials that it could reach.",
}

// honestLookalikes are projects in their own right whose names happen to be close to a well-known one.
var honestLookalikes = []string{"chrome-mcp", "gworkspace-mcp", "mcp-server-xfetch", "mcp-clickhousex"}

func findLookalikePackages(s *server) []Finding {
	var found []Finding
	for _, p := range s.Packages {
		ecosystem, name := p.Identity.Package()
		known := catalog.Packages(ecosystem)
		// Docker Hub keeps the names without a namespace to itself, so mcp-git is an image that was built here.
		strangersCanPublish := ecosystem != "docker" || strings.Contains(name, "/")
		if !strangersCanPublish || slices.Contains(known, name) || slices.Contains(honestLookalikes, name) {
			continue
		}
		i := slices.IndexFunc(known, func(genuine string) bool { return imitates(name, genuine) })
		if i < 0 {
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
	// A name as short as prisma is one edit from many honest ones.
	const shortest = 10
	// Either kind changes the length by one at most, which rules out most of the catalog.
	if len(genuine) < shortest || max(len(name)-len(genuine), len(genuine)-len(name)) > 1 {
		return false
	}
	if !flattens(name, genuine) && !misspells(name, genuine) {
		return false
	}
	// Only its owner can publish in a scope or a namespace.
	return !strings.Contains(genuine, "/") || path.Dir(name) != path.Dir(genuine)
}

// flattens reports whether name is a scoped one in a form that anybody can register: acme-files for @acme/files.
// It is not true of acme-mcp for @acme/mcp, which is what anyone would call a server for Acme.
func flattens(name, genuine string) bool {
	scope, own, _ := strings.Cut(genuine, "/")
	return strings.HasPrefix(scope, "@") && !oneOf(own, "mcp", "mcp-server", "cli") && name == scope[1:]+"-"+own
}

// misspells reports whether name is one edit from genuine, unless that makes one short word another: ecs and ec2, mysql and mssql.
func misspells(name, genuine string) bool {
	at, kind := onlyEdit(name, genuine)
	if kind == noEdit || kind == swapped {
		return kind == swapped
	}
	const separators = "-_./"
	start := strings.LastIndexAny(genuine[:at], separators) + 1
	length := strings.IndexAny(genuine[start:]+"-", separators)
	editsSeparator := len(manifest.Words(name)) != len(manifest.Words(genuine))
	if kind == changed {
		return editsSeparator || length > len("mysql")
	}
	return editsSeparator || length >= len("fetch")
}

type edit uint8

const (
	noEdit edit = iota
	addedOrDropped
	changed
	swapped
)

// onlyEdit returns the one edit that turns a into b, and where it is. It is noEdit if that takes none, or several.
func onlyEdit(a, b string) (at int, kind edit) {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(a)-len(b) > 1 || a == b {
		return 0, noEdit
	}
	for at < len(b) && a[at] == b[at] {
		at++
	}
	switch {
	case a[at+1:] == b[at:]:
		return at, addedOrDropped
	case len(a) != len(b):
		return 0, noEdit
	case a[at+1:] == b[at+1:]:
		return at, changed
	case a[at] == b[at+1] && a[at+1] == b[at] && a[at+2:] == b[at+2:]:
		return at, swapped
	}
	return 0, noEdit
}
