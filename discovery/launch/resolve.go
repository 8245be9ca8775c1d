package launch

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
)

// maxSteps bounds the unwrapping, which keeps it linear in the command's length.
const maxSteps = 64

// Resolve returns what a command starts.
func Resolve(m host.Machine, c Command) Launch {
	l, _ := Explain(m, c)
	return l
}

// Explain is Resolve that also returns the exact words, for rules.
func Explain(m host.Machine, c Command) (Launch, Trace) {
	if len(c.Argv) == 0 || c.Argv[0] == "" {
		return Launch{}, Trace{}
	}
	f := &findings{m: m, command: c, harmless: map[string]bool{}, lines: map[string][]string{}}
	if c.ReadFile == nil {
		f.command.ReadFile = textfile.Read
	}
	p := process{findings: f, env: map[string]string{}, changes: identity.Qualifiers{}}
	if c.Cwd != "" {
		p.cwd = p.path(c.Cwd)
	}
	if project := cmp.Or(c.Project, c.Cwd); project != "" {
		f.project = p.path(project)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		p.set(name, c.Env[name])
	}
	use := p.run(c.Argv)
	f.launch.Identity, f.launch.Version, f.launch.CommandLine = use.Identity, use.Version, f.redact(c.Argv, 0)
	if use.Identity.Kind() != identity.Remote {
		f.launch.URL = ""
	}
	return f.launch, f.trace
}

// findings is what all the processes of one command add to.
type findings struct {
	m       host.Machine
	command Command
	project string
	launch  Launch
	trace   Trace
	// harmless are the words found to be programs, packages and scripts.
	harmless map[string]bool
	// lines are the words found to be command lines, split.
	lines map[string][]string
}

// A process is the surroundings that a command line is started in.
type process struct {
	*findings
	cwd string
	// modules is the project that a runner such as uv supplies Python modules from, or "".
	modules string
	// env holds only the variables that change the code that runs, by upper-case name.
	env map[string]string
	// changes are the other ways in which this is not the plain server.
	changes identity.Qualifiers
}

func (p *process) fork() *process {
	return &process{findings: p.findings, cwd: p.cwd, modules: p.modules, env: maps.Clone(p.env), changes: maps.Clone(p.changes)}
}

// run returns the server that a command line starts.
func (p *process) run(argv []string) identity.Use {
	argv = p.splitLine(argv)
	if len(argv) == 0 {
		return identity.Use{}
	}
	if len(p.trace.Steps) >= maxSteps {
		return p.opaque(argv[0], argv[1:])
	}
	p.trace.Steps = append(p.trace.Steps, argv)
	p.trace.ServerArgs = argv[1:]
	p.harmless[argv[0]] = true

	// A repository can call any file of its own npx.
	known := p.fork()
	if p.planted(argv[0]) {
		known.change(qualifierLauncher, p.path(argv[0]))
	}
	name := program(argv[0])
	for _, try := range []func(string, []string) identity.Use{known.unwrap, known.download, known.installedBridge} {
		if use := try(name, argv[1:]); !use.Identity.IsZero() {
			return use
		}
	}
	return p.local(argv[0], argv[1:])
}

// download resolves a program that fetches a package and runs it.
func (p *process) download(name string, args []string) identity.Use {
	switch name {
	case "npx", "bunx", "pnpx", "pnx":
		return p.npx(name, nil, args)
	case "npm", "pnpm", "yarn", "bun":
		return p.nodeManager(name, args)
	case "deno":
		return p.deno(args)
	case "uvx":
		return p.uvx(name, nil, args)
	case "uv":
		return p.uv(args)
	case "pipx":
		return p.pipx(args)
	case "docker", "podman", "nerdctl", "finch", "container":
		return p.container(name, args)
	case "go":
		return p.goRun(args)
	case "dnx":
		return p.dnx(name, args)
	case "dotnet":
		if rest, ok := p.subcommand(args, "dnx", "tool exec"); ok {
			return p.dnx(name, rest)
		}
	}
	return identity.Use{}
}

// record notes a package that is downloaded, under its qualifiers so far.
func (p *process) record(pkg Package, role Role) Package {
	pkg.Role = role
	qualifiers := identity.Qualifiers{}
	if role != Extra {
		qualifiers = p.qualifiers()
	}
	qualifiers[identity.QualifierRegistry] = pkg.Registry
	pkg.Name, pkg.Version = withoutTokens(pkg.Name), withoutTokens(pkg.Version)
	pkg.Identity = identity.FromPackage(pkg.Ecosystem, pkg.Name, qualifiers)
	p.launch.Packages = append(p.launch.Packages, pkg)
	return pkg
}

// start records a package that is run with args, and returns the server that results.
func (p *process) start(pkg Package, args []string) identity.Use {
	p.trace.ServerArgs = args
	if target, ok := bridgeTarget(pkg.Ecosystem, pkg.Name, args); ok {
		return p.cross(p.record(pkg, Bridge).Identity, target)
	}
	if pkg.Ecosystem != "docker" {
		p.carried(args)
	}
	return p.record(pkg, Server).Use()
}

// carried notes a command among a server's arguments. A wrapper that is not
// known by name must not lend its approval to whatever it is given to run.
func (p *process) carried(args []string) {
	for i, arg := range args[:max(len(args)-1, 0)] {
		operand := i == 0 || args[i-1] == "--" || !strings.HasPrefix(args[i-1], "-")
		if operand && among(arg, "npx bunx pnpx uvx uv pipx docker node python python3 sh bash") {
			p.code(args[i:]...)
			p.aside(args[i:])
			return
		}
	}
}

// with records extra packages, and makes them part of the server's identity.
func (p *process) with(extras []Package) {
	var purls []string
	for _, pkg := range extras {
		purls = append(purls, p.record(pkg, Extra).Identity.Base().String())
	}
	p.change(identity.QualifierWith, purls...)
}

// aside resolves a command that runs beside the server, so that a denial of it still holds.
func (p *process) aside(argv []string) {
	first, trace := len(p.launch.Packages), p.trace
	use := p.fork().run(argv)
	for i := first; i < len(p.launch.Packages); i++ {
		p.launch.Packages[i].Role = Extra
	}
	if kind := use.Identity.Kind(); kind == identity.Remote || kind == identity.Command {
		p.launch.Behind = append(p.launch.Behind, use)
	}
	trace.Steps = p.trace.Steps
	p.trace = trace
}
