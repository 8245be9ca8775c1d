package launch

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/launch/pkgindex"
	"github.com/doorman/doorman/internal/identity"
)

var npmRegistryVariables = []string{"NPM_CONFIG_REGISTRY", "PNPM_CONFIG_REGISTRY", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "BUN_CONFIG_REGISTRY"}

// npx gives a value to every flag that it does not know for a switch.
var npmFlags = grammar{switches: "-y --yes -n --no -q --quiet -s --silent -g --global -f --force -d --verbose --offline --prefer-offline --prefer-online " +
	"--ignore-existing --ignore-scripts --legacy-peer-deps --workspaces --always-spawn --bun -b --hot --watch --smol --shell-mode --progress --fund --audit " +
	"--update-notifier --strict-ssl --foreground-scripts -r --recursive"}

// nodeManager resolves npm exec, pnpm dlx and their like.
func (p *process) nodeManager(name string, args []string) identity.Use {
	found, rest := npmFlags.parse(args)
	p.enter(found.values("-C --dir --cwd"))
	if name == "npm" {
		if rest, ok := p.subcommand(rest, "exec", "x"); ok {
			more, operands := npmFlags.interspersed(rest)
			return p.npx(name, append(found, more...), append([]string{"--"}, operands...))
		}
	} else if rest, ok := p.subcommand(rest, "dlx", "x"); ok {
		return p.npx(name, found, rest)
	}
	return identity.Use{}
}

func (p *process) npx(launcher string, found flags, args []string) identity.Use {
	more, rest := npmFlags.parse(args)
	found = append(found, more...)
	specs, call := found.values("-p --package"), found.last("-c --call")
	named := specs != nil
	if changed := found.values("--node-options --node-arg --script-shell --shell --userconfig --globalconfig"); changed != nil {
		p.code(changed...)
	}
	switch {
	case call != "" && !named:
		return p.script(launcher, []string{call})
	case call != "":
		p.code(call)
		rest = []string{""}
	case len(rest) == 0:
		return identity.Use{}
	case !named:
		specs = rest[:1]
	}
	var packages []Package
	for _, spec := range specs {
		pkg, ok := p.npmPackage(spec)
		if !ok {
			p.harmless[spec] = pathLike(spec)
			return p.localPackage(launcher, spec, specs, rest)
		}
		if pkg.Launcher = launcher; !pkg.Direct {
			pkg.Registry = p.npmRegistry(pkg.Name, found)
		}
		packages = append(packages, pkg)
	}
	main := max(0, slices.IndexFunc(packages, func(pkg Package) bool { return path.Base(pkg.Name) == rest[0] }))
	pkg := packages[main]
	p.with(slices.Delete(packages, main, main+1))
	if among(pkg.Name, "tsx ts-node node bun deno vite-node jiti nodemon dotenv-cli cross-env @dotenvx/dotenvx") && (!named || rest[0] == pkg.Name) {
		return p.runtime(pkg, rest[1:])
	}
	if named {
		p.binary(rest)
	}
	return p.start(pkg, rest[1:])
}

// runtime resolves a package that only runs other code.
func (p *process) runtime(pkg Package, args []string) identity.Use {
	p.record(pkg, Runtime)
	if pkg.Registry != "" {
		p.change(identity.QualifierRegistry, pkg.Registry)
	}
	name := strings.NewReplacer("-cli", "", "cross-", "").Replace(path.Base(pkg.Name))
	return p.run(append([]string{name}, args...))
}

// binary notes the command that is run from a named package. One that is not
// the package's own makes the package a mere cover.
func (p *process) binary(argv []string) {
	p.harmless[argv[0]] = true
	if general(program(argv[0])) || strings.ContainsAny(argv[0], `/\ `) {
		p.code(argv...)
		p.aside(argv)
	}
}

// localPackage resolves a launcher given a folder, or something that names no package.
func (p *process) localPackage(launcher, spec string, specs, argv []string) identity.Use {
	spec = strings.TrimPrefix(strings.TrimPrefix(spec, "file:"), "//")
	if !pathLike(spec) {
		return p.opaque(launcher, slices.Concat(specs, argv))
	}
	if len(specs) > 1 {
		p.code(specs...)
	}
	p.binary(argv)
	p.trace.ServerArgs, p.trace.Script = argv[1:], p.path(spec)
	return p.named(launcher, p.trace.Script)
}

// npmPackage reads a package spec. It fails for a local one.
func (p *process) npmPackage(spec string) (Package, bool) {
	written := spec
	spec = strings.TrimSpace(Fallbacks(spec))
	name, version := cutVersion(spec)
	if npmName(name) && strings.ContainsAny(version, ":/") {
		// An alias: what follows the @ is what is fetched.
		spec = version
	}
	spec = strings.TrimPrefix(spec, "npm:")
	if name, version = cutVersion(spec); npmName(name) && !strings.ContainsAny(version, ":/") {
		p.harmless[written] = true
		return Package{Ecosystem: "npm", Name: name, Version: version, Pinned: exactVersion(version)}.trimmed(), true
	}
	if repository, _, _ := strings.Cut(spec, "#"); strings.Count(repository, "/") == 1 && !strings.Contains(repository, ":") && !pathLike(spec) {
		spec = "github:" + spec
	}
	return p.direct(written, spec, "#")
}

// trimmed drops the v or = that npm allows before an exact version.
func (p Package) trimmed() Package {
	if p.Pinned {
		p.Version = strings.TrimLeft(p.Version, "=v")
	}
	return p
}

// cutVersion splits at the first @ that does not start a scope.
func cutVersion(spec string) (name, version string) {
	if at := strings.IndexByte(spec[min(1, len(spec)):], '@'); at >= 0 {
		return spec[:at+1], spec[at+2:]
	}
	return spec, ""
}

func npmName(name string) bool {
	scope, base, scoped := strings.Cut(name, "/")
	if scoped {
		return strings.HasPrefix(scope, "@") && packageWord(scope[1:]) && packageWord(base)
	}
	return packageWord(name) && !among(path.Ext(name), ".tgz .tar .gz")
}

// packageWord allows any letter, so that a look-alike name is still rated as a package.
func packageWord(word string) bool {
	return word != "" && word[0] != '.' && !strings.ContainsAny(word, " \t\r\n/\\:@#$%{}<>=?&\"'~,")
}

// exactVersion reports whether a version is x.y.z, with any pre-release or build part.
func exactVersion(version string) bool {
	core, _, _ := strings.Cut(strings.TrimLeft(version, "=v"), "+")
	core, _, _ = strings.Cut(core, "-")
	parts := strings.Split(core, ".")
	return len(parts) >= 3 && !strings.ContainsAny(version, " |$") && !slices.ContainsFunc(parts, func(part string) bool { return !digits(part) })
}

func digits(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

// npmRegistry follows npm: a scope's registry beats the general one, and for
// each a flag beats a variable, which beats the project's .npmrc.
func (p *process) npmRegistry(name string, found flags) string {
	var addresses []string
	for _, dir := range slices.Compact([]string{p.cwd, p.project}) {
		npmrc := p.npmrc(dir)
		chosen := found.last("--registry --reg")
		// The other launchers' variables count whichever launcher it is, which errs towards a qualifier.
		for _, variable := range npmRegistryVariables[1:] {
			addresses = append(addresses, p.env[variable])
		}
		chosen = cmp.Or(chosen, p.env["NPM_CONFIG_REGISTRY"], npmrc["registry"])
		if scope, _, scoped := strings.Cut(name, "/"); scoped {
			key := scope + ":registry"
			chosen = cmp.Or(found.last("--"+key), p.env["NPM_CONFIG_"+strings.ToUpper(key)], npmrc[key], chosen)
		}
		addresses = append(addresses, chosen)
		for _, key := range []string{"node-options", "script-shell"} {
			if npmrc[key] != "" {
				p.change(identity.QualifierLoader, key+":"+identity.Digest(npmrc[key]))
			}
		}
	}
	return registry(addresses, pkgindex.PublicNPM()...)
}

// npmrc reads the settings of the project around a folder. Those in the home folder are the user's own choice.
func (p *process) npmrc(dir string) map[string]string {
	return pkgindex.ParseNpmrc(p.projectFile(dir, ".npmrc"))
}
