package launch

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/launch/pkgindex"
	"github.com/doorman/doorman/internal/identity"
)

const npmRegistryVariable = "NPM_CONFIG_REGISTRY"

var otherNpmRegistryVariables = []string{"PNPM_CONFIG_REGISTRY", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "BUN_CONFIG_REGISTRY"}

// npx gives a value to every flag that it does not know to be a switch.
var npmFlags = grammar{switches: []string{
	"-y", "--yes", "-n", "--no", "-q", "--quiet", "-s", "--silent", "-g", "--global", "-f", "--force", "-d", "--verbose",
	"--offline", "--prefer-offline", "--prefer-online", "--ignore-existing", "--ignore-scripts", "--legacy-peer-deps",
	"--workspaces", "--always-spawn", "--bun", "-b", "--hot", "--watch", "--smol", "--shell-mode", "--progress", "--fund",
	"--audit", "--update-notifier", "--strict-ssl", "--foreground-scripts", "-r", "--recursive",
}}

// npmRuntimes are the packages that only run other code.
var npmRuntimes = []string{
	"tsx", "ts-node", "node", "bun", "deno", "vite-node", "jiti", "nodemon", "dotenv-cli", "cross-env", "@dotenvx/dotenvx",
}

// npmExec resolves npm exec, which unlike npx also reads flags after the package.
func (p *process) npmExec(args []string) identity.Use {
	found, rest := npmFlags.parse(args)
	rest, ok := p.subcommand(rest, "exec", "x")
	if !ok {
		return identity.Use{}
	}
	p.chdir(found.last("-C", "--dir", "--cwd"))
	more, operands := npmFlags.parseInterspersed(rest)
	return p.npx("npm", append(found, more...), prepend("--", operands))
}

// dlx resolves pnpm dlx, yarn dlx and bun x.
func (p *process) dlx(launcher string, args []string) identity.Use {
	found, rest := npmFlags.parse(args)
	rest, ok := p.subcommand(rest, "dlx", "x")
	if !ok {
		return identity.Use{}
	}
	p.chdir(found.last("-C", "--dir", "--cwd"))
	return p.npx(launcher, found, rest)
}

// npx resolves the arguments of npx, or of a subcommand that works like it. found are the flags before that subcommand.
func (p *process) npx(launcher string, found flags, args []string) identity.Use {
	more, argv := npmFlags.parse(args)
	found = append(found, more...)
	p.qualifyByCode(found.values("--node-options", "--node-arg", "--script-shell", "--shell", "--userconfig", "--globalconfig")...)

	p.qualifyByPlace(slices.DeleteFunc(found.values("--prefix"), func(dir string) bool { return !p.suppliedByProject(dir + "/") })...)

	// Without --package, the first word is both the package and the command to run.
	specs := found.values("-p", "--package")
	namedByFlag := specs != nil
	shellLine := found.last("-c", "--call")
	switch {
	case shellLine != "" && !namedByFlag:
		return p.posixLine(launcher, []string{shellLine})
	case shellLine != "":
		p.qualifyByCode(shellLine)
		p.suspectArguments(anything, []string{shellLine})
		// The line takes the place of the command.
		argv = []string{""}
	case len(argv) == 0:
		return identity.Use{}
	case !namedByFlag:
		specs = argv[:1]
	}

	var packages []Package
	for _, spec := range specs {
		pkg, ok := p.npmPackage(spec)
		if !ok {
			p.harmless[spec] = looksLikePath(spec)
			return p.localPackage(launcher, spec, specs, argv)
		}
		pkg.Launcher = launcher
		if !pkg.Direct {
			pkg.Registry = p.npmRegistry(pkg.Name, found)
		}
		packages = append(packages, pkg)
	}
	command, serverArgs := argv[0], argv[1:]
	main, extras := pickMainPackage(packages, command)
	p.recordExtras(extras)
	p.suspectProjectProgram(command)

	runsOwnCommand := !namedByFlag || command == main.Name
	if runsOwnCommand && slices.Contains(npmRuntimes, main.Name) {
		return p.runRuntime(main, serverArgs)
	}
	if namedByFlag {
		p.notePackageCommand(argv)
		p.noteOtherProgram(main, argv)
	}
	return p.runPackage(main, serverArgs)
}

// pickMainPackage takes the package that is named like the command, or else the first.
func pickMainPackage(packages []Package, command string) (main Package, extras []Package) {
	i := slices.IndexFunc(packages, func(pkg Package) bool { return path.Base(pkg.Name) == command })
	if i < 0 {
		i = 0
	}
	return packages[i], slices.Concat(packages[:i], packages[i+1:])
}

// npmPackage reads a package spec. It fails for a local one.
func (p *process) npmPackage(written string) (Package, bool) {
	spec := withoutNpmAlias(strings.TrimSpace(WithFallbacks(written)))
	name, version := cutVersion(spec)
	if isNpmName(name) && !strings.ContainsAny(version, ":/") {
		p.harmless[written] = true
		pinned := isExactVersion(version)
		if pinned {
			version = bareVersion(version)
		}
		return Package{Ecosystem: "npm", Name: name, Written: plainSpec(written, name), Version: version, Pinned: pinned}, true
	}
	if isGitHubShorthand(spec) {
		spec = "github:" + spec
	}
	return p.npmDirectPackage(written, spec)
}

// withoutNpmAlias returns what a spec fetches: files@1 for alias@npm:files@1.
func withoutNpmAlias(spec string) string {
	if alias, fetched := cutVersion(spec); isNpmName(alias) && strings.ContainsAny(fetched, ":/") {
		spec = fetched
	}
	return strings.TrimPrefix(spec, "npm:")
}

// isGitHubShorthand reports whether a spec is owner/repository, with any #ref.
func isGitHubShorthand(spec string) bool {
	repository, _, _ := strings.Cut(spec, "#")
	return strings.Count(repository, "/") == 1 && !strings.Contains(repository, ":") && !looksLikePath(spec)
}

func isNpmName(name string) bool {
	if scope, base, scoped := strings.Cut(name, "/"); scoped {
		return strings.HasPrefix(scope, "@") && isPackageName(scope[1:]) && isPackageName(base)
	}
	isArchive := slices.Contains([]string{".tgz", ".tar", ".gz"}, path.Ext(name))
	return isPackageName(name) && !isArchive
}

// npmRegistry returns the registries, other than the public one, that a package may come from.
// The .npmrc files that it reads for that may also load code, for which it adds a qualifier.
func (p *process) npmRegistry(name string, found flags) string {
	var addresses []string
	// The other launchers' variables count whichever launcher it is, which errs towards a qualifier.
	for _, variable := range otherNpmRegistryVariables {
		addresses = append(addresses, p.env[variable])
	}
	for _, dir := range slices.Compact([]string{p.cwd, p.project}) {
		npmrc := pkgindex.ParseNpmrc(p.readProjectFile(dir, ".npmrc"))
		addresses = append(addresses, p.registryThatNpmChooses(name, found, npmrc))
		for _, key := range []string{"node-options", "script-shell"} {
			if value := npmrc[key]; value != "" {
				p.qualify(identity.QualifierLoader, key+":"+identity.Digest(value))
			}
		}
	}
	return otherRegistries(addresses, pkgindex.PublicNPM()...)
}

// registryThatNpmChooses follows npm: a scope's registry beats the general one,
// and for each a flag beats a variable, which beats the project's .npmrc.
func (p *process) registryThatNpmChooses(name string, found flags, npmrc map[string]string) string {
	general := cmp.Or(found.last("--registry", "--reg"), p.env[npmRegistryVariable], npmrc["registry"])
	scope, _, scoped := strings.Cut(name, "/")
	if !scoped {
		return general
	}
	key := scope + ":registry"
	return cmp.Or(found.last("--"+key), p.env["NPM_CONFIG_"+strings.ToUpper(key)], npmrc[key], general)
}
