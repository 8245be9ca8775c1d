package export

import (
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

func newPlan(in Input) *plan {
	p := &plan{Input: in}
	for _, layer := range in.Registries.Layers {
		for e := range layer.Denials() {
			if !e.Lapsed(in.Now) {
				p.denied = append(p.denied, p.denial(e))
			}
		}
		for e := range layer.Allows() {
			if layer.Ignored == "" {
				p.allow(layer, e)
			}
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
	stands := slices.ContainsFunc(versions, func(version string) bool {
		return p.admits(identity.Subject{Name: e.Key, Use: identity.Use{Identity: e.Identity, Version: version}})
	})
	switch {
	case e.Expired(p.Now):
		p.note("left out %s: its allow has expired", e.Key)
	case !stands || layer.Refuses(e, p.Now) != nil:
		p.note("left out %s: it is denied", e.Key)
	case e.Identity.IsZero():
		p.nameOnly = append(p.nameOnly, e.Key)
	case e.Identity.HasToken():
		p.note("left out %s: its URL holds a token, a variable or a *, and a pattern for it would admit other addresses", e.Key)
	default:
		p.spell(e)
	}
}

func (p *plan) admits(s identity.Subject) bool { return p.Registries.Judge(s, p.Now).Status.Allowed() }

func (p *plan) spell(e registry.Entry) {
	s := server{Entry: e, urls: urlsOf(e)}
	var objections []string
	for _, line := range e.CommandLines {
		subject, objection := p.vet(line)
		switch {
		case objection != "":
		case !e.Identity.Matches(subject.Identity):
			objection = "starts this server only in a certain folder or with certain variables, which the list cannot require"
		case !p.admits(subject):
			objection = "runs a version or a package that is not allowed"
		default:
			s.commands = append(s.commands, line)
			continue
		}
		objections = append(objections, objection)
	}
	spelt := len(s.urls)+len(s.commands) > 0
	for _, objection := range registry.Union(objections) {
		if spelt {
			p.note("left out a command line of %s: it %s", e.Key, objection)
		} else {
			p.note("left out %s: its command line %s", e.Key, objection)
		}
	}
	switch {
	case spelt:
		p.allowed = append(p.allowed, s)
		if !e.ExpiresAt.IsZero() {
			p.note("%s expires on %s, and the list cannot say so: export again then", e.Key, e.ExpiresAt.UTC().Format(time.DateOnly))
		}
		if e.Identity.Kind() == identity.Package && len(e.Versions) == 0 {
			p.note("%s is allowed at any version, but the list admits only the command lines that its entry records", e.Key)
		}
	case len(objections) == 0:
		p.note("left out %s: the list needs an exact command line, and its entry has no command_lines", e.Key)
	}
}

// denial keeps the spellings that block nothing but what the entry does.
func (p *plan) denial(e registry.Entry) server {
	s := server{Entry: e, urls: urlsOf(e)}
	for _, line := range e.CommandLines {
		if subject, objection := p.vet(line); objection == "" && (e.Blocks(subject.Use) || slices.ContainsFunc(subject.Also, e.Blocks)) {
			s.commands = append(s.commands, line)
		}
	}
	return s
}

// vet returns what a command line starts, or why no list may hold it.
func (p *plan) vet(line []string) (identity.Subject, string) {
	subject, shown := p.Resolve(line)
	if len(shown) == 0 {
		return subject, "is empty"
	}
	secret := false
	for range secrets.InArguments(line) {
		secret = true
	}
	for i, word := range line {
		switch {
		case strings.Contains(word, "***"):
			return subject, "has an argument that the registry does not keep, since it may be a secret"
		case strings.Contains(word, "${"):
			return subject, "has a variable, which a user could set to anything"
		case secret || shown[i] != word && secrets.Redact(word) != word:
			return subject, "may hold a secret"
		}
	}
	return subject, ""
}

// urlsOf returns the spellings of an entry's own address.
func urlsOf(e registry.Entry) []string {
	var urls []string
	for _, raw := range append(slices.Clone(e.URLs), e.Identity.String()) {
		id, _ := identity.FromURL(raw)
		if url, ok := identity.Spelling(raw); ok && id == e.Identity && !strings.ContainsAny(url, "*$") {
			if urls = append(urls, url); pathless(url) {
				urls = append(urls, url+"/")
			}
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
			taken[s.Key], kept = s.Identity, append(kept, s)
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
