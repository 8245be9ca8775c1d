package risk

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/registry/manifest"
)

// Reach is what an agent could touch through a server.
type Reach struct {
	// Known is set when the catalog or pinned tools describe the server.
	// Otherwise it may reach anything beyond what its arguments show.
	Known        bool                  `json:"known"`
	Capabilities []manifest.Capability `json:"capabilities"`
	Roots        []Root                `json:"roots"`
	// Credentials are the names of those that the server is given.
	Credentials []string `json:"credentials"`

	traits traits
}

// Root is a folder that a server is given.
type Root struct {
	// Path is as the config spells it.
	Path string `json:"path"`
	// Sensitive names the keys and secret files inside, and Partial says that
	// not all of the folder was searched. Assess leaves both to its caller.
	Sensitive []string `json:"sensitive"`
	Partial   bool     `json:"partial"`
	// Dir is the folder on this machine, or "" when only the client knows.
	Dir string `json:"-"`

	line    int
	mounted bool
}

func reachOf(s *server) Reach {
	var r Reach
	known, listed := catalogEntry(s.Server)
	if listed {
		r = Reach{Known: true, Capabilities: slices.Clone(known.reach), traits: known.traits}
	}
	if len(s.tools.Tools) > 0 {
		r.Known = true
		r.add(s.tools.Capabilities()...)
	}
	mounts := s.mounts()
	for _, m := range mounts {
		if m.engineSocket() {
			r.add(manifest.Shell)
		} else {
			r.addRoot(s, m.source, true)
		}
	}
	// In a container, the arguments name its own folders.
	if len(s.containers()) == 0 {
		for _, folder := range s.servedFolders(known.servesFolders || namedForFiles(s.Server)) {
			r.addRoot(s, folder, false)
		}
	}
	if s.connectsToDatabase() {
		r.add(manifest.Database)
	}
	slices.Sort(r.Capabilities)
	r.Capabilities = slices.Compact(r.Capabilities)
	r.Credentials = s.credentialNames()
	return r
}

func (r *Reach) add(capabilities ...manifest.Capability) {
	for _, c := range capabilities {
		r.Capabilities = append(r.Capabilities, c)
		r.traits |= traitsOf(c)
	}
}

// maxRoots bounds the folders that one entry can have a scan list.
const maxRoots = 100

func (r *Reach) addRoot(s *server, written discovery.Value, mounted bool) {
	root := Root{Path: secrets.Redact(written.Reveal()), Dir: filepath.FromSlash(s.folder(written.Reveal())), line: written.Line, mounted: mounted}
	if len(r.Roots) < maxRoots && !slices.ContainsFunc(r.Roots, func(seen Root) bool { return seen.Path == root.Path }) {
		r.Roots = append(r.Roots, root)
		r.add(manifest.Files)
	}
}

// namedForFiles recognises the many filesystem servers that the catalog does not list.
func namedForFiles(s discovery.Server) bool {
	name := strings.ToLower(s.Identity.Base().String())
	return containsAny(name, "filesystem", "file-system", "file_system") || oneOf(strings.ToLower(s.Name), "filesystem", "fs", "files")
}

// servedFolders returns the folders that flags and variables hand to a server
// and, for one that serves folders, its plain arguments too.
func (s *server) servedFolders(plain bool) []discovery.Value {
	var folders []discovery.Value
	take := func(list string, line int) {
		for folder := range strings.SplitSeq(launch.Fallbacks(list), ",") {
			if looksLikePath(folder) {
				folders = append(folders, discovery.NewValue(folder, line))
			}
		}
	}
	flag := ""
	for _, arg := range s.Definition.ServerArgs {
		text := arg.Reveal()
		if strings.HasPrefix(text, "-") {
			flag, text, _ = strings.Cut(text, "=")
		}
		if text != "" {
			if grantsFolder(flag) || plain && !secrets.SecretName(flag) && !containsAny(flag, "config", "log") {
				take(text, arg.Line)
			}
			flag = ""
		}
	}
	for _, env := range s.Definition.Env {
		if strings.Contains(strings.ToLower(env.Name), "allowed") && grantsFolder(env.Name) {
			take(env.Value.Reveal(), env.Value.Line)
		}
	}
	return folders
}

func grantsFolder(name string) bool {
	name = strings.ToLower(name)
	return oneOf(name, "--root", "--root-dir", "--repository", "--vault", "--workspace") || strings.Contains(name, "allow") && containsAny(name, "dir", "path", "root", "folder")
}

func (s *server) connectsToDatabase() bool {
	connects := func(v discovery.Value) bool {
		before, _, isURL := strings.Cut(v.Reveal(), "://")
		return isURL && containsAny(before, "postgres", "mysql", "mariadb", "mongodb", "redis", "sqlite", "sqlserver", "mssql", "clickhouse", "neo4j", "bolt", "jdbc:")
	}
	return slices.ContainsFunc(s.Definition.Args, connects) ||
		slices.ContainsFunc(s.Definition.Env, func(env discovery.Pair) bool { return connects(env.Value) })
}

// credentialNames prefers the variable that a credential comes from to the header that carries it.
func (s *server) credentialNames() []string {
	var names []string
	d := s.Definition
	for _, env := range d.Env {
		if _, stored := secrets.InValue(env.Name, env.Value.Reveal()); stored || secrets.SecretName(env.Name) && !env.Value.IsZero() {
			names = append(names, env.Name)
		}
	}
	for _, header := range d.Headers {
		if secrets.SecretName(header.Name) && secrets.Variables(header.Value.Reveal()) == nil {
			names = append(names, header.Name)
		}
	}
	for _, sent := range s.sentVariables() {
		names = append(names, sent.name)
	}
	for _, c := range s.commands {
		for flag, value := range c.flags() {
			if name, _, _ := strings.Cut(value.Reveal(), "="); (flag == "-e" || flag == "--env") && name == strings.ToUpper(name) {
				flag = name
			}
			if variableName(strings.TrimLeft(flag, "-")) && secrets.SecretName(flag) {
				names = append(names, flag)
			}
		}
	}
	for i, name := range names {
		names[i] = secrets.Redact(name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// variableName tells a name from a value that was put where a name belongs.
func variableName(text string) bool {
	plain := !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
	return plain && !secrets.TokenLike(text)
}
