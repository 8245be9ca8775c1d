package launch

import (
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// Command is a process as a client would start it.
type Command struct {
	Argv []string
	// Env is the variables set for it. Only those that change the code that runs, or the server that it reaches, count.
	Env map[string]string
	// Inherited, if set, says which of Env come from the user's own environment. Those may load code, but name no server.
	Inherited func(name string) bool
	// EnvFile is a file from which the client sets more variables, or "". Env overrides them.
	EnvFile string
	// Cwd is the folder that it starts in, or "" when that is not known.
	Cwd string
	// Project is the checkout that it runs in, whose files the user may not have written, or "".
	Project string
	// Folders gives the paths that the client puts for variables such as workspaceFolder.
	Folders map[string]string
	// ReadFile reads a file such as .npmrc. Nil reads the disk.
	ReadFile func(path string) ([]byte, error)
}

// Role is why a package is downloaded.
type Role string

// The roles.
const (
	Server Role = "server"
	Bridge Role = "bridge"
	// Extra is installed or run beside the server, as by uvx --with.
	Extra Role = "extra"
	// Runtime runs a local script, as tsx does.
	Runtime Role = "runtime"
	// Installed is on the machine already, and says in its package.json what it is.
	Installed Role = "installed"
)

// Origin is which registry a machine's own settings take a package from.
type Origin string

// A machine maps a package's scope to a registry of its own, or else uses its default one.
const (
	OwnRegistry     Origin = "own"
	DefaultRegistry Origin = "default"
)

// Package is code that a launcher downloads.
type Package struct {
	// Identity has the qualifiers; Identity.Base() is the plain purl.
	Identity identity.Identity
	Role     Role
	// Ecosystem is a purl type, and Name is as that ecosystem writes it.
	Ecosystem, Name string
	// Written is its spec as the command line has it, such as notes@^1. It is "" unless PinnedTo can rewrite that.
	Written string `json:"-"`
	// Version is the version, tag, range or git ref asked for, or "".
	Version string
	// Pinned is set for an exact version, a commit, an image's digest or the tag of one release.
	Pinned bool
	// Direct is set for code fetched from a git or archive URL instead of a registry.
	Direct bool
	// Registry is another registry than the ecosystem's public one, without credentials, or "".
	Registry string
	// Features are what Python calls extras: optional sets of dependencies, such as cli in notes[cli].
	Features []string
	// Origin is what an inventory says of where its machine gets the package, or "".
	Origin Origin
	// Launcher is the program that downloads it, such as npx.
	Launcher string
}

// Purl returns the package's URL without version or qualifiers. Unlike its
// identity, and as the purl standard has it, a PyPI name keeps its dots.
func (p Package) Purl() string {
	if p.Ecosystem == "pypi" && strings.Contains(p.Name, ".") {
		return "pkg:pypi/" + strings.ReplaceAll(strings.ToLower(p.Name), "_", "-")
	}
	return p.Identity.Base().String()
}

// Use returns the package's identity at its pinned version, if it has one.
// A registry knows an image by any tag but latest, even one that moves, such as main.
func (p Package) Use() identity.Use {
	ecosystem, _ := p.Identity.Package()
	isTagged := ecosystem == "docker" && p.Version != "latest" && !strings.ContainsAny(p.Version, "${")
	if !p.Pinned && !isTagged {
		return identity.Use{Identity: p.Identity}
	}
	return identity.Use{Identity: p.Identity, Version: p.Version}
}

// Launch is what a command starts. It holds no secret.
type Launch struct {
	Identity identity.Identity
	// Version is the exact version of Identity that is pinned, or "".
	Version string
	// Packages is all the code that is downloaded, outermost first.
	Packages []Package
	// Behind are the other servers that it reaches, such as the target of a bridge
	// from another registry. A denial of one blocks it; an allow of one does not cover it.
	Behind []identity.Use
	// Suspects and Former are as in identity.Subject.
	Suspects identity.Suspects
	Former   identity.Former
	// URL is the secret-free spelling of a bridge's target, if it has one.
	URL string
	// CommandLine is Argv, with Redacted for whatever is not known to be harmless.
	CommandLine []string
	// Invocation is zero unless Identity is a package.
	Invocation Invocation
}

// Subject returns the launch as the registry judges it.
func (l Launch) Subject(name string) identity.Subject {
	subject := identity.Subject{Name: name, Use: identity.Use{Identity: l.Identity, Version: l.Version}}
	subject.Suspects = l.Suspects
	subject.Former = l.Former
	for _, p := range l.Packages {
		if p.Identity != l.Identity {
			subject.Also = append(subject.Also, p.Use())
		} else if l.Version == "" && !p.Pinned {
			subject.Range = p.Version
		}
	}
	subject.Also = append(subject.Also, l.Behind...)
	return subject
}

// Package returns what the launcher downloads from a package registry, or what was installed from one, or nil.
func (l Launch) Package() *Package {
	for i, p := range l.Packages {
		if p.Role != Extra && !p.Direct {
			return &l.Packages[i]
		}
	}
	return nil
}

// Trace is the exact words met while resolving a command. It may hold secrets.
type Trace struct {
	// Steps are the command lines, outermost first.
	Steps [][]string
	// ServerArgs are the arguments that reach the server itself.
	ServerArgs []string
	// Target is the URL that a bridge connects to.
	Target string
	// Script is the path of the local code that runs, if it is known.
	Script string
}
