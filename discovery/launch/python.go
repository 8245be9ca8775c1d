package launch

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/launch/pkgindex"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/identity"
)

var pythonIndexVariables = []string{
	"UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS",
	"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS",
}

// uvFlags has pipx's switches too.
var uvFlags = grammar{clusters: true, switches: []string{
	"-q", "--quiet", "-v", "--verbose", "-n", "-U", "--upgrade", "-y", "-m", "--module", "-s", "--script",
	"--isolated", "--offline", "--native-tls", "--system-certs", "--refresh", "--reinstall", "--frozen", "--locked",
	"--active", "--exact", "--inexact", "--dev", "--only-dev", "--all-extras", "--all-groups", "--all-packages",
	"--compile-bytecode", "--managed-python", "--preview", "--pre", "--lfs", "--show-resolution",
	"--system-site-packages", "--path", "--pypackages", "--fetch-missing-python",
}}

// pythonRuntimes are the packages that, given arguments, only run other code.
var pythonRuntimes = []string{"fastmcp", "mcp"}

func (p *process) uv(args []string) identity.Use {
	found, rest := uvFlags.parse(args)
	if rest, ok := p.subcommand(rest, "tool run", "tool uvx"); ok {
		return p.uvx("uvx", found, rest)
	}
	if rest, ok := p.subcommand(rest, "run"); ok {
		return p.uvRun(found, rest)
	}
	return identity.Use{}
}

func (p *process) pipx(args []string) identity.Use {
	_, rest := uvFlags.parse(args)
	if rest, ok := p.subcommand(rest, "run"); ok {
		return p.uvx("pipx", nil, rest)
	}
	return identity.Use{}
}

// uvx resolves the arguments of uvx, or of a subcommand that works like it. found are the flags before that subcommand.
func (p *process) uvx(launcher string, found flags, args []string) identity.Use {
	more, argv := uvFlags.parse(args)
	if len(argv) == 0 {
		return identity.Use{}
	}
	found = append(found, more...)
	p.chdir(found.last("--directory"))
	index := p.pythonIndex(found)
	p.addPythonExtras(launcher, found, index)

	// Without --from, the first word is both the package and the command to run.
	from := found.last("--from", "--spec")
	spec := cmp.Or(from, argv[0])
	pkg, ok := p.pythonPackage(launcher, spec, index)
	if !ok {
		return p.localPackage(launcher, spec, []string{spec}, argv)
	}
	if from != "" || generalPurpose(pkg.Name) {
		p.notePackageCommand(argv)
	}
	if from != "" {
		p.noteOtherProgram(pkg, argv)
	}
	serverArgs := argv[1:]
	if slices.Contains(pythonRuntimes, pkg.Name) && len(serverArgs) > 0 {
		return p.runRuntime(pkg, serverArgs)
	}
	return p.runPackage(pkg, serverArgs)
}

// uvRun resolves uv run, which runs a script, a module or a command in a project's environment.
func (p *process) uvRun(found flags, args []string) identity.Use {
	more, argv := uvFlags.parse(args)
	found = append(found, more...)
	p.chdir(found.last("--directory"))
	project := found.last("--project")
	for _, variable := range []string{"UV_PROJECT", "UV_WORKING_DIR", "UV_WORKING_DIRECTORY"} {
		if folder := p.variables[variable]; folder != "" {
			p.qualifyByFolder(p.resolvePath(folder))
		}
	}
	p.pythonProject = p.resolvePath(cmp.Or(project, "."))

	if !found.has("--no-config", "--config-file") {
		found = append(found, p.uvTomlIndexes(p.pythonProject)...)
	}
	index := p.pythonIndex(found)
	p.addPythonExtras("uv", found, index)
	if index != "" {
		p.qualify(identity.QualifierRegistry, index)
	}

	if len(argv) == 0 {
		return identity.Use{}
	}
	command := argv[0]
	if script, ok := p.remoteScript(command); ok {
		return p.runPackage(script, argv[1:])
	}
	switch {
	case found.has("-m", "--module"):
		return p.run(append([]string{"python", "-m"}, argv...))
	case found.has("-s", "--script") || path.Ext(command) == ".py":
		return p.run(prepend("python", argv))
	case generalPurpose(programName(command)) || hasSlash(command):
		return p.run(argv)
	}
	p.chdir(project)
	return p.uvProjectCommand(argv)
}

// remoteScript reads the address of a script that uv run downloads.
func (p *process) remoteScript(address string) (Package, bool) {
	if !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") {
		return Package{}, false
	}
	pkg, ok := p.directPackage(address, directLink{address: address})
	pkg.Launcher = "uv"
	return pkg, ok && p.usesNewerRule()
}

// uvProjectCommand resolves a command that the project in the current folder defines.
func (p *process) uvProjectCommand(argv []string) identity.Use {
	command := argv[0]
	if _, ok := interpreterFor(command); ok {
		return p.run(argv)
	}
	if !isPackageName(command) {
		return p.exactCommand("uv", argv)
	}
	p.harmless[command] = true
	p.takeServerArguments(styleOf(command, probablySettings), argv[1:])
	p.noteInstalledProgram(command)
	return p.localCommand("uv", "run", p.resolvePath("."), withoutTokens(command))
}

// pythonModule resolves python -m, which looks in the current folder first.
func (p *process) pythonModule(python, module string, args []string) identity.Use {
	p.harmless[module] = true
	if module == "uv" || module == "pipx" || slices.Contains(pythonRuntimes, module) {
		return p.run(prepend(module, args))
	}
	p.takeServerArguments(styleOf(module, probablySettings), args)
	p.suspectModule(module)
	top, _, _ := strings.Cut(module, ".")
	if p.exists(p.resolvePath(top)) || p.exists(p.resolvePath(top+".py")) {
		p.trace.Script = p.resolvePath(strings.ReplaceAll(module, ".", "/"))
		return p.localCommand(python, "-m", p.trace.Script)
	}
	p.qualifyByFolder(p.virtualEnv)
	if isRooted(p.pythonProject) {
		return p.localCommand(python, "-m", withoutTokens(module), p.pythonProject)
	}
	return p.localCommand(python, "-m", withoutTokens(module))
}

// uvTomlIndexes returns, as flags, the indexes in the uv.toml of the project around a folder. Only uv run reads it; uvx does not.
func (p *process) uvTomlIndexes(dir string) flags {
	text := p.readProjectFile(dir, "uv.toml")
	if text == nil {
		return nil
	}
	root, _ := tree.TOML(text)
	settings := []*tree.Node{root.Get("index-url")}
	for _, key := range []string{"index", "extra-index-url", "find-links"} {
		settings = append(settings, root.Get(key).Elements()...)
	}
	var found flags
	for _, setting := range settings {
		address := cmp.Or(setting.Get("url"), setting)
		found = append(found, flag{name: "--index", value: address.Value()})
	}
	return found
}

// pythonIndex returns the indexes, other than PyPI, that flags and variables name.
func (p *process) pythonIndex(found flags) string {
	addresses := found.values("--index", "--default-index", "-i", "--index-url", "--extra-index-url", "-f", "--find-links")
	for _, variable := range pythonIndexVariables {
		addresses = append(addresses, strings.Fields(p.env[variable])...)
	}
	for i, address := range addresses {
		// uv lets an index be written NAME=URL.
		if name, url, _ := strings.Cut(address, "="); isPackageName(name) && url != "" {
			addresses[i] = url
		}
	}
	return otherRegistries(addresses, pkgindex.PublicPyPI()...)
}

// addPythonExtras makes what the flags install beside the server part of its identity.
func (p *process) addPythonExtras(launcher string, found flags, index string) {
	var extras []Package
	otherCode := found.values("--with-editable", "--with-requirements", "--overrides", "--override", "--config-file", "--pip-args")
	for _, list := range found.values("--with", "-w") {
		for _, spec := range splitRequirements(list) {
			if pkg, ok := p.pythonPackage(launcher, spec, index); ok {
				extras = append(extras, pkg)
			} else {
				otherCode = append(otherCode, spec)
			}
		}
	}
	p.recordExtras(extras)
	p.qualifyByCode(otherCode...)
	if python := found.last("-p", "--python"); p.suppliedByProject(python) && p.usesNewerRule() {
		p.qualify(qualifierLauncher, p.resolvePath(python))
	}
}
