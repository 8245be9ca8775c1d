package launch

import (
	"cmp"

	"github.com/doorman/doorman/internal/identity"
)

var (
	dnxFlags       = valuedFlags("--version", "--source", "--add-source", "--configfile", "-v", "--verbosity")
	dotnetRunFlags = valuedFlags("--project", "-p", "-c", "--configuration", "-f", "--framework")
)

// dnx resolves a NuGet tool, whose flags stand on either side of its name.
func (p *process) dnx(launcher string, args []string) identity.Use {
	found, operands := dnxFlags.parseInterspersed(args)
	if len(operands) == 0 {
		return identity.Use{}
	}
	spec, serverArgs := operands[0], append(dnxFlags.unknown(found), operands[1:]...)
	name, version := cutVersion(spec)
	if !isPackageName(name) {
		return identity.Use{}
	}
	version = cmp.Or(version, found.last("--version"))
	p.harmless[spec] = true
	p.harmless[version] = true
	pkg := Package{
		Ecosystem: "nuget",
		Name:      name,
		Version:   version,
		Pinned:    isExactVersion(version),
		Registry:  otherRegistries(found.values("--source", "--add-source", "--configfile"), "https://api.nuget.org/v3/index.json"),
		Launcher:  launcher,
	}
	return p.runPackage(pkg, serverArgs)
}

// dotnetRun resolves the arguments of dotnet run, which builds and runs a local project.
func (p *process) dotnetRun(executable string, args []string) identity.Use {
	found, operands := dotnetRunFlags.parseInterspersed(args)
	p.takeServerArguments(probablySettings, append(dotnetRunFlags.unknown(found), operands...))
	project := cmp.Or(found.last("--project", "-p"), ".")
	return p.localCommand(executable, "run", p.resolvePath(project))
}
