package launch

import (
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// launcher resolves a program that downloads a package and runs it.
func (p *process) launcher(name string, args []string) identity.Use {
	switch name {
	case "npx", "bunx", "pnpx", "pnx":
		return p.npx(name, nil, args)
	case "npm":
		return p.npmExec(args)
	case "pnpm", "yarn", "bun":
		return p.dlx(name, args)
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
	case "nix":
		return p.nixRun(args)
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

// runPackage returns the server that a package is or, for a bridge, leads to.
func (p *process) runPackage(pkg Package, args []string) identity.Use {
	p.trace.ServerArgs = args
	if target, ok := bridgeTarget(pkg.Ecosystem, pkg.Name, args); ok {
		p.takeArguments(servers, target.others)
		bridge := p.recordPackage(pkg, Bridge)
		return p.throughBridge(bridge.Identity, target)
	}
	// containerRun has already read the command that an image is given.
	if pkg.Name == "docker/mcp-gateway" {
		p.suspectBehindGateway(args)
	}
	if pkg.Ecosystem == "docker" {
		p.takeServerArguments(styleOf(pkg.Name, anything), args)
	} else {
		p.noteCommandInArgs(args)
		p.takeServerArguments(styleOf(pkg.Name, probablySettings), args)
	}
	p.noteInvocation(args)
	return p.recordPackage(pkg, Server).Use()
}

// runRuntime resolves a package that only runs other code, as `npx tsx server.ts` does, like the installed program.
func (p *process) runRuntime(pkg Package, args []string) identity.Use {
	p.recordPackage(pkg, Runtime)
	if pkg.Registry != "" {
		p.qualify(identity.QualifierRegistry, pkg.Registry)
	}
	// dotenv-cli installs dotenv, and cross-env works as env does.
	name := strings.NewReplacer("-cli", "", "cross-", "").Replace(path.Base(pkg.Name))
	return p.run(prepend(name, args))
}

// recordPackage lists a package in the launch, and returns it with its identity under the qualifiers so far.
func (p *process) recordPackage(pkg Package, role Role) Package {
	qualifiers := identity.Qualifiers{}
	if role != Extra && role != Installed {
		qualifiers = p.allQualifiers()
	}
	qualifiers[identity.QualifierRegistry] = pkg.Registry

	pkg.Role = role
	if withoutTokens(pkg.Written) != pkg.Written {
		pkg.Written = ""
	}
	pkg.Name = withoutTokens(pkg.Name)
	pkg.Version = withoutTokens(pkg.Version)
	pkg.Identity = identity.FromPackage(pkg.Ecosystem, pkg.Name, qualifiers)
	p.launch.Packages = append(p.launch.Packages, pkg)
	return pkg
}

// recordExtras lists the packages that are installed beside the server, and makes them part of its identity.
func (p *process) recordExtras(extras []Package) {
	var purls []string
	for _, pkg := range extras {
		recorded := p.recordPackage(pkg, Extra)
		purls = append(purls, recorded.Identity.Base().String())
	}
	p.qualify(identity.QualifierWith, purls...)
}

// notePackageCommand notes the command that a launcher runs once a package is installed. One that
// is not the package's own, as in `npx -p files node other.js`, must not get the package's allow.
func (p *process) notePackageCommand(argv []string) {
	command := argv[0]
	p.harmless[command] = true
	p.program = withoutTokens(command)
	if generalPurpose(programName(command)) || strings.ContainsAny(command, `/\ `) {
		p.qualifyByCode(argv...)
		p.runBeside(argv)
	}
}

// noteOtherProgram tells apart the several programs of one package, as in `npx -p shop-mcp shop-billing-mcp`.
func (p *process) noteOtherProgram(pkg Package, argv []string) {
	ownWords := slices.Concat(nameWords(pkg.Name), modes, []string{"cli"})
	isOther := slices.ContainsFunc(nameWords(argv[0]), func(word string) bool { return !slices.Contains(ownWords, word) })
	// notePackageCommand has counted a command that is no package's.
	if isOther && !slices.Equal(p.code, argv) {
		p.suspectPackage(argv[0], pkg.Ecosystem)
		p.qualifyByArguments(probablySettings, argv[:1])
	}
}

// localPackage resolves a launcher that is given a folder, or something that names no package.
// spec is that one among all the specs that it installs, and argv is the command that it then runs.
func (p *process) localPackage(launcher, spec string, specs, argv []string) identity.Use {
	folder := strings.TrimPrefix(strings.TrimPrefix(spec, "file:"), "//")
	if !looksLikePath(folder) {
		return p.exactCommand(launcher, slices.Concat(specs, argv))
	}
	if len(specs) > 1 {
		p.qualifyByCode(specs...)
	}
	p.notePackageCommand(argv)
	p.takeServerArguments(probablySettings, argv[1:])
	p.trace.Script = p.resolvePath(folder)
	p.noteInstalledScript(p.trace.Script + "/package.json")
	return p.localCommand(launcher, p.trace.Script)
}

// isPackageName allows any letter, so that a look-alike name is still rated as a package.
func isPackageName(word string) bool {
	return word != "" && word[0] != '.' && !strings.ContainsAny(word, " \t\r\n/\\:@#$%{}<>=?&\"'~,")
}
