package discovery

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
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
	maxServers   = 50_000
	maxWords     = 100_000
	maxUnwrapped = 2_000_000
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
	f.noteStrays(entries)
	f.config.SkipsConsent = f.consent()
	return servers
}

// untrusted reports whether the file is in a checkout that the user has not trusted.
func (f *file) untrusted() bool {
	if f.project == "" || f.project == f.m.Home {
		return false
	}
	there := f.m
	there.Cwd = f.project
	return !slices.ContainsFunc(slices.Compact([]string{f.project, there.Project()}), func(dir string) bool { return config.Trusted(f.m, dir) })
}

// server builds one entry. This is where redaction happens: nothing else copies text out of a Definition.
func (f *file) server(e entry) (Server, bool) {
	d := readFields(e.node, f.Format)
	if !e.node.Is(tree.Object) {
		d.wrongType(e.node, "it must be an object with a command or a URL")
	}
	if d.malformed != nil {
		f.fault(d.malformed.Line, fmt.Sprintf("server %q: %s", escape.Clip(safeName(e.name), 60), d.expected))
	}
	declared := cmp.Or(e.node.First("type", "transportType").Value(), e.node.Get("transport").Value(), e.node.Get("transport", "type").Value(), body(e.node).Get("type").Value())
	if d.Command.IsZero() && d.URL.IsZero() && f.Format.Shape != clients.Catalogued {
		// Goose lists its own features beside its servers.
		if d.malformed == nil && !slices.Contains([]string{"builtin", "platform", "frontend"}, declared) {
			f.ignore(e.name, e.node, "it has no command or URL")
		}
		return Server{}, false
	}
	if f.unwrapped > maxUnwrapped || tooWordy(d.Argv()) {
		f.fault(e.node.Line, "a command line is past the limit of 100,000 words, or of 2,000,000 for the file; its server is not read")
		return Server{}, false
	}
	s := Server{
		Subject: identity.Subject{Name: safeName(e.name)}, UserNamed: f.project == "",
		Config: f.path, Line: e.node.Line, Client: e.client, Scope: e.scope, Project: e.project,
		Plugin: safeName(f.plugin.name), Transport: d.transport(declared, f.Format), AutoApproval: f.approval(e),
		Disabled: f.plugin.off || f.Format.Disabled && e.node.Get("disabled").Equals(true) || f.Format.Enabled && e.node.Get("enabled").Equals(false),
		EnvNames: names(d.Env), HeaderNames: names(d.Headers),
	}
	// Whichever of a command and a URL the client does not use may still hold a secret.
	if s.Transport == Stdio {
		d.Other = appendSet(d.Other, d.urlKey, d.URL)
		d.URL = Value{}
		s.EnvNames = append(s.EnvNames, names(d.Forwarded)...)
		f.resolveCommand(&s, &d.Definition)
	} else {
		d.Other = appendSet(d.Other, "command", d.Command)
		d.Command = Value{}
		s.HeaderNames = append(s.HeaderNames, names(d.Forwarded)...)
		s.Identity, s.URL = launch.Address(d.URL.Reveal())
	}
	s.Definition = d.Definition
	s.Alias = alias(s)
	return s, true
}

func tooWordy(argv []string) bool {
	words := 0
	for _, arg := range argv {
		for range strings.FieldsSeq(arg) {
			if words++; words > maxWords {
				return true
			}
		}
	}
	return len(argv) > maxWords
}

func appendSet(pairs []Pair, name string, value Value) []Pair {
	if value.IsZero() {
		return pairs
	}
	return append(pairs, Pair{name, value})
}

func (d *fields) transport(declared string, format *clients.Format) Transport {
	declared = strings.ToLower(declared)
	address, _, _ := strings.Cut(launch.Fallbacks(d.URL.Reveal()), "?")
	switch {
	case d.URL.IsZero():
		return Stdio
	case declared == "sse" && d.urlKey != "httpUrl":
		return SSE
	case declared == "ws" || declared == "websocket":
		return WebSocket
	case strings.Contains(declared, "http"):
		return HTTP
	case !d.Command.IsZero() && declared != "remote" && !slices.Contains(format.URLKeys, d.urlKey):
		return Stdio
	case d.urlKey == "tcp" || strings.HasPrefix(strings.ToLower(address), "ws"):
		return WebSocket
	case d.urlKey != "httpUrl" && strings.HasSuffix(strings.TrimRight(address, "/"), "/sse"):
		return SSE
	}
	return HTTP
}

// resolveCommand fills in what a local server's command line says.
func (f *file) resolveCommand(s *Server, d *Definition) {
	c := launch.Command{Argv: d.Argv(), Env: map[string]string{}, Project: cmp.Or(s.Project, f.session), Folders: map[string]string{}, ReadFile: f.read}
	for _, p := range d.Env {
		c.Env[p.Name] = p.Value.Reveal()
	}
	for _, name := range []string{"workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR"} {
		c.Folders[name] = s.Project
	}
	for _, name := range []string{"CLAUDE_PLUGIN_ROOT", "CURSOR_PLUGIN_ROOT", "PLUGIN_ROOT", "extensionPath", "__dirname"} {
		c.Folders[name] = cmp.Or(f.plugin.root, f.project)
	}
	cwd := d.Cwd.Reveal()
	if base := cmp.Or(f.plugin.root, s.Project); cwd != "" && base != "" && !launch.Rooted(cwd) {
		cwd = filepath.Join(base, cwd)
	}
	c.Cwd = cmp.Or(cwd, s.Project)
	l, trace := launch.Explain(f.m, c)
	// A cwd that the client may ignore must not lend a clone's own script the identity of another.
	if c.Cwd = s.Project; f.Format.IgnoresCwd && cwd != "" && s.Project != "" {
		if here, hereTrace := launch.Explain(f.m, c); hereTrace.Script != trace.Script {
			if _, err := os.Stat(f.m.Abs(hereTrace.Script)); err == nil {
				l, trace = here, hereTrace
			}
		}
	}
	s.Subject = l.Subject(s.Name)
	s.Package, s.Packages = l.Package(), l.Packages
	s.URL, s.CommandLine = l.URL, l.CommandLine
	d.addTrace(trace)
	for _, step := range trace.Steps {
		f.unwrapped += len(step)
	}
}

// addTrace gives the words met while unwrapping their lines. One that was
// split out of a longer word takes the line of the first such word.
func (d *Definition) addTrace(trace launch.Trace) {
	lines, splitLine := map[string]int{}, d.Command.Line
	for _, v := range slices.Backward(append([]Value{d.Command}, d.Args...)) {
		if lines[v.Reveal()] = v.Line; strings.Contains(v.Reveal(), " ") {
			splitLine = v.Line
		}
	}
	values := func(words []string) []Value {
		located := slices.Grow([]Value(nil), len(words))
		for _, word := range words {
			located = append(located, NewValue(word, cmp.Or(lines[word], splitLine)))
		}
		return located
	}
	for _, step := range trace.Steps {
		d.Steps = append(d.Steps, values(step))
	}
	if d.ServerArgs = values(trace.ServerArgs); trace.Target != "" {
		d.Target = values([]string{trace.Target})[0]
	}
}

func names(pairs []Pair) []string {
	var all []string
	for _, p := range pairs {
		all = append(all, safeKey(p.Name))
	}
	return all
}

// safeKey shows the name of a variable or header, unless a value was pasted into it.
func safeKey(name string) string {
	if end := strings.IndexAny(name, "=: "); end >= 0 {
		name = name[:end]
	}
	if _, found := secrets.First(name); found || secrets.TokenLike(name) && name != strings.ToUpper(name) {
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
