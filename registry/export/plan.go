package export

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/registry"
)

// A server is an entry as exact text. None of the text holds a secret, a variable or a wildcard in a URL.
type server struct {
	registry.Entry
	urls     []string
	commands [][]string
}

// A plan is what any format may write.
type plan struct {
	Input
	allowed, denied []server
	// nameOnly are the keys of the allows without an identity.
	nameOnly []string
	notes    []string
}

func (p *plan) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

func newPlan(in Input) *plan {
	p := &plan{Input: in}
	for _, layer := range in.Registries.Layers {
		for e := range layer.Denials() {
			if !e.Lapsed(in.Now) {
				p.denied = append(p.denied, p.denial(e))
			}
		}
		if layer.Ignored != "" {
			continue
		}
		for e := range layer.Allows() {
			p.allow(layer, e)
		}
	}
	return p
}

func (p *plan) allow(layer registry.Layer, e registry.Entry) {
	// One version of several may be denied, which its command line will show.
	versions := e.Versions
	if len(versions) == 0 {
		versions = []string{""}
	}
	admitted := slices.ContainsFunc(versions, func(version string) bool {
		return p.admits(identity.Subject{Name: e.Key, Use: identity.Use{Identity: e.Identity, Version: version}})
	})
	hardFail := p.Seen.Refuses(e, layer.Registry)
	switch {
	case e.Expired(p.Now):
		p.note("left out %s: its allow has expired", e.Key)
	case !admitted || layer.Refuses(e, p.Now) != nil:
		p.note("left out %s: it is denied", e.Key)
	case hardFail != nil:
		p.note("left out %s: %v", e.Key, hardFail)
	case e.Identity.IsZero():
		p.nameOnly = append(p.nameOnly, e.Key)
	case e.Identity.HasToken():
		p.note("left out %s: its URL holds a token, a variable or a *, and a pattern for it would admit other addresses", e.Key)
	default:
		p.allowExactly(e)
	}
}

func (p *plan) admits(s identity.Subject) bool { return p.Registries.Judge(s, p.Now).Status.Allowed() }

// allowExactly adds the URLs and command lines of an allow that admit nothing more than it does.
func (p *plan) allowExactly(e registry.Entry) {
	s := server{Entry: e, urls: urlsOf(e)}
	var objections []string
	for _, line := range e.CommandLines {
		if objection := p.objectionToAllow(e, line); objection != "" {
			objections = append(objections, objection)
		} else {
			s.commands = append(s.commands, line)
		}
	}
	objections = registry.Union(objections)

	if len(s.urls) == 0 && len(s.commands) == 0 {
		for _, objection := range objections {
			p.note("left out %s: its command line %s", e.Key, objection)
		}
		if len(objections) == 0 {
			p.note("left out %s: the list needs an exact command line, and its entry has no command_lines", e.Key)
		}
		return
	}
	p.allowed = append(p.allowed, s)
	for _, objection := range objections {
		p.note("left out a command line of %s: it %s", e.Key, objection)
	}
	if !e.ExpiresAt.IsZero() {
		p.note("%s expires on %s, and the list cannot say so: export again then", e.Key, e.ExpiresAt.UTC().Format(time.DateOnly))
	}
	if e.Identity.Kind() == identity.Package && len(e.Versions) == 0 {
		p.note("%s is allowed at any version, but the list admits only the command lines that its entry records", e.Key)
	}
}

// objectionToAllow says why one of an entry's command lines may not be in an allow list, or returns "".
func (p *plan) objectionToAllow(e registry.Entry, line []string) string {
	subject, shown := p.Resolve(line)
	if objection := objectionToText(line, shown); objection != "" {
		return objection
	}
	if !e.IsFor(subject) {
		return "starts this server only in a certain folder or with certain variables, which the list cannot require"
	}
	if !p.admits(subject) {
		return "runs a version or a package that is not allowed"
	}
	return ""
}

// denial keeps the spellings that block nothing but what the entry does.
func (p *plan) denial(e registry.Entry) server {
	s := server{Entry: e, urls: urlsOf(e)}
	for _, line := range e.CommandLines {
		subject, shown := p.Resolve(line)
		if slices.ContainsFunc(subject.Uses(), e.Blocks) && objectionToText(line, shown) == "" {
			s.commands = append(s.commands, line)
		}
	}
	return s
}

// objectionToText says why no list may hold a command line, or returns "". shown is the line from Resolve.
func objectionToText(line, shown []string) string {
	if len(shown) == 0 {
		return "is empty"
	}
	holdsSecret := false
	for range secrets.InArguments(line) {
		holdsSecret = true
	}
	for i, word := range line {
		switch {
		case strings.Contains(word, "***"):
			return "has an argument that the registry does not keep, since it may be a secret"
		case strings.Contains(word, "${"):
			return "has a variable, which a user could set to anything"
		case holdsSecret || shown[i] != word && secrets.Redact(word) != word:
			return "may hold a secret"
		}
	}
	return ""
}

// urlsOf returns the spellings of an entry's own address.
func urlsOf(e registry.Entry) []string {
	var urls []string
	for _, raw := range append(slices.Clone(e.URLs), e.Identity.String()) {
		id, _ := identity.FromURL(raw)
		url, ok := identity.Spelling(raw)
		if !ok || id != e.Identity || strings.ContainsAny(url, "*$") {
			continue
		}
		urls = append(urls, url)
		if pathless(url) {
			urls = append(urls, url+"/")
		}
	}
	return registry.Union(urls)
}

func pathless(url string) bool { return strings.Count(url, "/") == len("//") }

func (p *plan) leaveOutName(key string) {
	p.note("left out %s: it is allowed by name only, and the list would admit whatever any project gives that name", key)
}

// byName returns the allows for a format that holds one server under each name. The first registry's wins.
func (p *plan) byName() []server {
	var kept []server
	taken := map[string]identity.Identity{}
	for _, s := range p.allowed {
		if id, ok := taken[s.Key]; !ok {
			taken[s.Key] = s.Identity
			kept = append(kept, s)
		} else if id != s.Identity {
			p.note("left out %s as %s: the list holds one server for a name", s.Key, s.Identity)
		}
	}
	slices.SortFunc(kept, func(a, b server) int { return strings.Compare(a.Key, b.Key) })
	return kept
}

// noteLimits says what no format can check.
func (p *plan) noteLimits() {
	if slices.ContainsFunc(p.allowed, func(s server) bool { return len(s.commands) > 0 || s.ToolsSHA256 != "" }) {
		p.note("the client checks neither a server's variables nor its tools; `doorman install` or `doorman proxy` does")
	}
}
