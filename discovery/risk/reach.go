package risk

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/discovery/listed"
	"github.com/doorman/doorman/discovery/risk/catalog"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

// Reach is what an agent could touch through a server.
type Reach struct {
	// Known is set when the catalog or a list of its tools describes the server.
	// Otherwise it may reach anything beyond what its arguments show.
	Known        bool                  `json:"known"`
	Capabilities []manifest.Capability `json:"capabilities"`
	// Inferred are further capabilities that, while it is not Known, are guessed from its names and variables.
	Inferred []manifest.Capability `json:"inferred"`
	Roots    []Root                `json:"roots"`
	// Credentials are the names of those that the server is given.
	Credentials []string `json:"credentials"`

	traits catalog.Traits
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

func reachOf(s *server, listedTools func(identity.Identity) *listed.Tools) Reach {
	var r Reach
	known := cmp.Or(s.wellKnown, catalog.FindCopy(s.Subject))
	if known != nil {
		r = Reach{Known: true, Capabilities: slices.Clone(known.Reach), traits: known.Traits}
	}
	switch {
	case len(s.pinnedTools.Tools) > 0:
		r.addTools(s, listed.Tools{Capabilities: s.pinnedTools.Capabilities(), Partial: s.standing.Entry.ToolsPartial})
	case listedTools != nil && known == nil:
		if graded := listedTools(s.Identity); graded != nil {
			r.addTools(s, *graded)
		}
	}
	r.addArguments(s, known != nil && known.ServesFolders || s.namedForFiles())
	r.Credentials = s.credentialNames()
	if !r.Known {
		// A guess gives no traits, so that it raises no finding.
		r.Inferred = catalog.Infer(s.Subject, slices.Concat(s.EnvNames, r.Credentials))
	}
	r.Tidy()
	return r
}

// Tidy puts the capabilities in order, and drops each guess that is no longer needed.
func (r *Reach) Tidy() {
	r.Capabilities = registry.Union(r.Capabilities)
	needless := func(c manifest.Capability) bool { return r.Known || slices.Contains(r.Capabilities, c) }
	r.Inferred = slices.DeleteFunc(registry.Union(r.Inferred), needless)
}

func (r *Reach) add(capabilities ...manifest.Capability) {
	for _, c := range capabilities {
		r.Capabilities = append(r.Capabilities, c)
		r.traits |= catalog.TraitsOf(c)
	}
}

func (r *Reach) addTools(s *server, tools listed.Tools) {
	r.Known = r.Known || !tools.Partial
	r.add(tools.Capabilities...)
	// Whatever a remote server's tools are called, their arguments leave the machine.
	if r.Capabilities == nil && s.Identity.Kind() == identity.Remote && !s.Identity.Loopback() {
		r.Capabilities = []manifest.Capability{manifest.Network}
	}
}

// addArguments adds the mounts, folders and databases that a definition names.
func (r *Reach) addArguments(s *server, servesFolders bool) {
	for _, m := range s.mounts() {
		if m.engineSocket() {
			r.add(manifest.Shell)
		} else {
			root := s.root(m.source)
			root.mounted = true
			r.addRoot(root)
		}
	}
	// In a container, the arguments name its own folders.
	if len(s.containers()) == 0 {
		for _, folder := range s.servedFolders(servesFolders) {
			r.addRoot(s.root(folder))
		}
	}
	if s.connectsToDatabase() {
		r.add(manifest.Database)
	}
}

// maxRoots bounds the folders that one entry can have a scan list.
const maxRoots = 100

func (r *Reach) addRoot(root Root) {
	if len(r.Roots) < maxRoots && !slices.ContainsFunc(r.Roots, func(seen Root) bool { return seen.Path == root.Path }) {
		r.Roots = append(r.Roots, root)
		r.add(manifest.Files)
	}
}

func (s *server) root(written discovery.Value) Root {
	return Root{
		Path: secrets.Redact(written.Reveal()),
		Dir:  filepath.FromSlash(s.folder(written.Reveal())),
		line: written.Line,
	}
}

// namedForFiles recognises the many filesystem servers that the catalog does not list.
func (s *server) namedForFiles() bool {
	name := strings.ToLower(s.Identity.Base().String())
	return containsAny(name, "filesystem", "file-system", "file_system") || oneOf(strings.ToLower(s.Name), "filesystem", "fs", "files")
}

// servedFolders returns the folders that flags and variables hand to a server
// and, for one that serves folders, its plain arguments too.
func (s *server) servedFolders(servesFolders bool) []discovery.Value {
	var folders []discovery.Value
	take := func(list string, line int) {
		for folder := range strings.SplitSeq(launch.WithFallbacks(list), ",") {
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
		if text == "" { // a flag's value is the next argument
			continue
		}
		plainFolder := servesFolders && !secrets.SecretName(flag) && !containsAny(flag, "config", "log")
		if plainFolder || grantsFolder(flag) {
			take(text, arg.Line)
		}
		flag = ""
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
	allowsFolder := strings.Contains(name, "allow") && containsAny(name, "dir", "path", "root", "folder")
	return allowsFolder || oneOf(name, "--root", "--root-dir", "--repository", "--vault", "--workspace")
}

func (s *server) connectsToDatabase() bool {
	connects := func(v discovery.Value) bool {
		scheme, _, isURL := strings.Cut(v.Reveal(), "://")
		return isURL && containsAny(scheme,
			"postgres", "mysql", "mariadb", "mongodb", "redis", "sqlite", "sqlserver", "mssql", "clickhouse", "neo4j", "bolt", "jdbc:")
	}
	return slices.ContainsFunc(s.Definition.Args, connects) ||
		slices.ContainsFunc(s.Definition.Env, func(env discovery.Pair) bool { return connects(env.Value) })
}
