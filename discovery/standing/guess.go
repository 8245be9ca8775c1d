package standing

// This file reads a word that is no server's name. An entry for a name that no server has would do nothing.

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/internal/text/escape"
)

// A partNamed is a server, and the part of it that a word names: a package that it runs, a host or its program.
type partNamed struct {
	server discovery.Server
	part   identity.Identity
}

// partsNamed returns the servers that have a part which a word names. find is partOf or suspectOf.
func partsNamed(word string, servers []discovery.Server, find func(discovery.Server, string) identity.Identity) []partNamed {
	var found []partNamed
	for _, s := range servers {
		if part := find(s, word); !part.IsZero() {
			found = append(found, partNamed{s, part})
		}
	}
	return found
}

func partOf(s discovery.Server, word string) identity.Identity {
	if part := useNamed(append([]identity.Use{s.Use}, s.Also...), word); !part.IsZero() {
		return part
	}
	if words := s.Identity.Words(); len(words) == 1 && strings.EqualFold(word, path.Base(words[0])) {
		return s.Identity.Base()
	}
	return identity.Identity{}
}

// suspectOf is partOf for what a server only seems to run, such as the package behind `python -m`.
func suspectOf(s discovery.Server, word string) identity.Identity { return useNamed(s.Uses(), word) }

func useNamed(uses []identity.Use, word string) identity.Identity {
	for _, use := range uses {
		id := use.Identity
		if ecosystem, name := id.Package(); name != "" {
			// A scope or an image's registry may be left out, unless it is all that tells @acme/mcp from others.
			whole := strings.EqualFold(identity.FromPackage(ecosystem, word, nil).String(), id.Base().String())
			if whole || strings.EqualFold(word, path.Base(name)) && !slices.Contains([]string{"mcp", "server", "mcp-server", "cli"}, word) {
				return id.Base()
			}
		}
		// The host alone, or the address without its scheme.
		scheme, _, _ := strings.Cut(id.String(), "://")
		if address, err := identity.FromURL(scheme + "://" + word); id.Kind() == identity.Remote && err == nil && address.Covers(id) {
			return address
		}
	}
	return identity.Identity{}
}

// meantOtherwise refuses a word that is written like a host, a package or a path, and says how to write that.
func meantOtherwise(word string) error {
	shown := secrets.Redact(word)
	first, _, hasSlash := strings.Cut(word, "/")
	var advice string
	switch {
	case strings.HasPrefix(word, "@") || strings.Contains(word, "@") && !strings.Contains(word, " "):
		advice = "for an npm package write " + escape.Shell("pkg:npm/"+shown)
	case first == "" || first == "." || first == "~" || strings.Contains(word, `\`):
		advice = "for a local command write " + escape.Shell("cmd:"+shown) + ", or its identity as `doorman scan` shows it"
	case looksLikeHost(first):
		advice = "for an address write " + escape.Shell("https://"+shown)
		if !hasSlash && !strings.ContainsAny(word, "*:") {
			advice += ", and for the hosts below it " + escape.Shell("https://*."+shown+"/*")
		}
	case hasSlash:
		advice = "for an image write " + escape.Shell("pkg:docker/"+shown)
	case strings.Contains(word, "*"):
		advice = "a pattern is for addresses or packages, as in 'https://*.corp.example/*' or 'pkg:npm/@acme/*'"
	default:
		return nil
	}
	return fmt.Errorf("none of your servers is called %s; %s", escape.Line(shown), advice)
}

// looksLikeHost accepts wiki.example, localhost:3000 and 10.0.0.7.
func looksLikeHost(word string) bool {
	name, port, hasPort := strings.Cut(word, ":")
	if hasPort {
		return port != "" && strings.Trim(port, "0123456789*") == ""
	}
	ending := strings.TrimPrefix(path.Ext(name), ".")
	isAddress := strings.Count(name, ".") == 3 && strings.Trim(name, "0123456789.") == ""
	hasDomain := len(ending) >= 2 && strings.Trim(strings.ToLower(ending), "abcdefghijklmnopqrstuvwxyz") == ""
	return name == "localhost" || isAddress || hasDomain && !strings.ContainsAny(name, " _")
}

// ecosystems are the purl types that a command line can resolve to.
var ecosystems = []string{"npm", "pypi", "docker", "golang", "nuget", "jsr", "github", "generic"}

// checkTyped refuses an identity that no server could ever have.
func checkTyped(use identity.Use) error {
	ecosystem, name := use.Identity.Package()
	if ecosystem == "" {
		return nil
	}
	if !slices.Contains(ecosystems, ecosystem) {
		return fmt.Errorf("no server is a package of the type %q; the types are %s", ecosystem, strings.Join(ecosystems, ", "))
	}
	if strings.HasPrefix(name, "@") && !strings.ContainsAny(name, "/*") {
		return fmt.Errorf("%s is a scope; for all of its packages write %s", name, escape.Shell("pkg:"+ecosystem+"/"+name+"/*"))
	}
	if strings.ContainsAny(name, "=<>[ ") {
		return errors.New("no package has such a name; a purl gives a version after an @, as in pkg:pypi/files@1.0")
	}
	version := cmp.Or(use.Version, "0")
	isRange := version == "latest" || strings.ContainsAny(version, "^~<>=*| ") || strings.HasSuffix(version, ".x")
	if isRange {
		return fmt.Errorf("%q is not one version; give an exact one, or none for all", version)
	}
	return nil
}
