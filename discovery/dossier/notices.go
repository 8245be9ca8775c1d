package dossier

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/doorman/doorman/internal/identity"
)

// maxLinkNotices keeps the report of a page of links readable.
const maxLinkNotices = 20

var linkPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("https?://[^\\s\"'`<>\\])|,;]+") })

func notices(f file) []string {
	var all []string
	if bytes.ContainsFunc(f.body, Hidden) {
		all = append(all, "the body holds control or invisible characters, which an agent reads and a person does not see")
	}
	links := undeclaredLinks(f)
	for _, link := range links[:min(len(links), maxLinkNotices)] {
		all = append(all, "the body links to "+link+", which the header does not declare")
	}
	if more := len(links) - maxLinkNotices; more > 0 {
		all = append(all, fmt.Sprintf("the body has %d more undeclared links", more))
	}
	return all
}

// undeclaredLinks returns addresses as identities, which drop any credential in them.
func undeclaredLinks(f file) []string {
	declared := f.header.declaredLinks()
	var links []string
	seen := map[identity.Identity]bool{}
	for _, raw := range linkPattern().FindAll(f.body, -1) {
		link, err := identity.FromURL(strings.TrimRight(string(raw), "."))
		if err != nil || seen[link] || isPlaceholder(link) {
			continue
		}
		seen[link] = true
		if !isDeclared(link.String(), declared) {
			links = append(links, link.String())
		}
	}
	return links
}

func (h header) declaredLinks() map[string]bool {
	raws := []text{h.Homepage, h.Repository}
	for _, ref := range slices.Concat(h.References, h.Tools, h.Authors) {
		raws = append(raws, ref.URL, ref.InstallURL)
	}
	declared := map[string]bool{}
	for _, raw := range raws {
		if link, err := identity.FromURL(string(raw)); err == nil {
			declared[link.String()] = true
		}
	}
	return declared
}

// isDeclared reports whether a link is a declared one or lies below it. It compares
// whole path segments, so that a declared host does not cover a longer look-alike.
func isDeclared(link string, declared map[string]bool) bool {
	const maxSegments = 64
	segments := strings.SplitN(link, "/", maxSegments)
	for n := range segments {
		if declared[strings.Join(segments[:n+1], "/")] {
			return true
		}
	}
	return false
}

func isPlaceholder(link identity.Identity) bool {
	host := link.Host()
	for _, example := range []string{".example.com", ".example.org", ".example.net"} {
		if strings.HasSuffix("."+host, example) {
			return true
		}
	}
	return link.Loopback() || host == "0.0.0.0" || strings.Contains(host, "${") || strings.Contains(host, "{{")
}
