package discovery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/internal/text/escape"
)

// Limits on one file. By the time it is reported, a server costs kilobytes and a word hundreds of bytes.
const (
	maxServers        = 50_000
	maxCommandWords   = 100_000
	maxUnwrappedWords = 2_000_000
)

// servers builds every server that the file defines, and completes its Config.
func (f *file) servers() []Server {
	entries := f.entries()
	if len(entries) > maxServers {
		f.fault(entries[maxServers].node.Line, "it holds more than the limit of 50,000 servers; those from here on are not read")
	}
	var servers []Server
	for _, e := range entries[:min(len(entries), maxServers)] {
		if s, ok := f.server(e); ok {
			servers = append(servers, s)
		}
	}
	if servers != nil && f.untrusted() {
		for i := range servers {
			servers[i].Untrusted = true
		}
	}
	f.ignoreMisplaced(entries)
	f.config.SkipsConsent = f.settingsThatSkipConsent()
	return servers
}

// untrusted reports whether the file is in a checkout that the user has not trusted.
func (f *file) untrusted() bool {
	if f.project == "" || f.project == f.m.Home {
		return false
	}
	if config.Trusted(f.m, f.project) {
		return false
	}
	// The file may be in a subfolder of the project that is trusted.
	there := f.m
	there.Cwd = f.project
	enclosing := there.Project()
	return enclosing == f.project || !config.Trusted(f.m, enclosing)
}

// gooseFeatures are the types of Goose's own features, which it lists beside its servers.
var gooseFeatures = []string{"builtin", "platform", "frontend"}

// server builds one entry. This is where redaction happens: nothing else copies text out of a Definition.
func (f *file) server(e entry) (Server, bool) {
	d := readFields(e.node, f.Format)
	if !e.node.Is(tree.Object) {
		d.wrongType(e.node, "it must be an object with a command or a URL")
	}
	if d.malformed != nil {
		f.fault(d.malformed.Line, fmt.Sprintf("server %q: %s", escape.Clip(safeName(e.name), 60), d.expected))
	}
	declared := declaredType(e.node)
	if d.Command.IsZero() && d.URL.IsZero() && f.Format.Shape != clients.Catalogued {
		if d.malformed == nil && !slices.Contains(gooseFeatures, declared) {
			f.ignore(e.name, e.node, "it has no command or URL")
		}
		return Server{}, false
	}
	if f.unwrappedWords > maxUnwrappedWords || hasTooManyWords(d.Argv()) {
		f.fault(e.node.Line, "a command line is past the limit of 100,000 words, or of 2,000,000 for the file; its server is not read")
		return Server{}, false
	}
	s := Server{
		Subject:      identity.Subject{Name: safeName(e.name)},
		Config:       f.path,
		Line:         e.node.Line,
		Client:       e.client,
		Scope:        e.scope,
		Project:      e.project,
		UserNamed:    f.project == "",
		Plugin:       safeName(f.plugin.name),
		Transport:    d.transport(declared, f.Format),
		Disabled:     f.plugin.off || disablesItself(e.node, f.Format),
		EnvNames:     safeKeys(d.Env),
		HeaderNames:  safeKeys(d.Headers),
		AutoApproval: f.autoApproval(e),
	}
	// Whichever of a command and a URL the client does not use may still hold a secret, so it moves to Other.
	if s.Transport == Stdio {
		d.Other = appendIfSet(d.Other, d.urlKey, d.URL)
		d.URL = Value{}
		s.EnvNames = append(s.EnvNames, safeKeys(d.Forwarded)...)
		f.resolveCommand(&s, &d.Definition)
	} else {
		d.Other = appendIfSet(d.Other, "command", d.Command)
		d.Command = Value{}
		s.HeaderNames = append(s.HeaderNames, safeKeys(d.Forwarded)...)
		s.Identity, s.URL = launch.Address(d.URL.Reveal())
	}
	s.Definition = d.Definition
	s.Alias = alias(s)
	return s, true
}

// declaredType returns what an entry says its transport is, in any client's words, or "".
func declaredType(entry *tree.Node) string {
	return cmp.Or(
		entry.First("type", "transportType").Value(),
		entry.Get("transport").Value(),
		entry.Get("transport", "type").Value(),
		entryBody(entry).Get("type").Value(),
	)
}

// disablesItself reports whether an entry has an off switch that its client honours.
func disablesItself(entry *tree.Node, format *clients.Format) bool {
	byDisabled := format.Disabled && entry.Get("disabled").Equals(true)
	byEnabled := format.Enabled && entry.Get("enabled").Equals(false)
	return byDisabled || byEnabled
}

// hasTooManyWords also counts the words within each argument, which launch may split.
func hasTooManyWords(argv []string) bool {
	words := 0
	for _, arg := range argv {
		for range strings.FieldsSeq(arg) {
			words++
			if words > maxCommandWords {
				return true
			}
		}
	}
	return len(argv) > maxCommandWords
}

// transport goes by the declared type first, then by which of a command and a URL wins, then by the URL's look.
func (d *fields) transport(declared string, format *clients.Format) Transport {
	declared = strings.ToLower(declared)
	address, _, _ := strings.Cut(launch.WithFallbacks(d.URL.Reveal()), "?")
	maybeSSE := d.urlKey != "httpUrl" && d.urlKey != "http_url"
	urlBeatsCommand := declared == "remote" || slices.Contains(format.URLKeys, d.urlKey)
	switch {
	case d.URL.IsZero():
		return Stdio
	case declared == "sse" && maybeSSE:
		return SSE
	case declared == "ws" || declared == "websocket":
		return WebSocket
	case strings.Contains(declared, "http"):
		return HTTP
	case !d.Command.IsZero() && !urlBeatsCommand:
		return Stdio
	case d.urlKey == "tcp" || strings.HasPrefix(strings.ToLower(address), "ws"):
		return WebSocket
	case maybeSSE && strings.HasSuffix(strings.TrimRight(address, "/"), "/sse"):
		return SSE
	}
	return HTTP
}

func safeKeys(pairs []Pair) []string {
	var keys []string
	for _, p := range pairs {
		keys = append(keys, safeKey(p.Name))
	}
	return keys
}

// safeKey shows the name of a variable or header, unless a value was pasted into it.
func safeKey(name string) string {
	if end := strings.IndexAny(name, "=: "); end >= 0 {
		name = name[:end]
	}
	_, holdsToken := secrets.First(name)
	looksRandom := secrets.TokenLike(name) && name != strings.ToUpper(name)
	if holdsToken || looksRandom {
		return launch.Redacted
	}
	return name
}

// safeName shows a name that a person chose, unless they pasted in a URL or a command with its secrets.
func safeName(name string) string {
	if _, found := secrets.InValue("", name); found || strings.Contains(name, "://") {
		return secrets.Redact(name)
	}
	return name
}
