package launch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

var denoFlags = grammar{valued: "-c --config --import-map --cert --location --seed --preload --import -L --log-level"}

// deno resolves a module from npm, JSR or a URL.
func (p *process) deno(args []string) identity.Use {
	if rest, ok := p.subcommand(args, "run", "x", "serve"); ok {
		args = rest
	}
	found, rest := denoFlags.parse(args)
	if len(rest) == 0 {
		return identity.Use{}
	}
	if loaded := found.values("--import-map --preload --import"); loaded != nil {
		p.code(loaded...)
	}
	scheme, spec, _ := strings.Cut(rest[0], ":")
	var pkg Package
	var ok bool
	switch scheme {
	case "npm", "jsr":
		parts := strings.Split(strings.TrimPrefix(spec, "/"), "/")
		pkg, ok = p.npmPackage(strings.Join(parts[:min(len(parts), 1+strings.Count(parts[0][:min(1, len(parts[0]))], "@"))], "/"))
		if pkg.Ecosystem, p.harmless[rest[0]] = scheme, ok; scheme == "npm" {
			pkg.Registry = p.npmRegistry(pkg.Name, nil)
		}
	case "http", "https":
		pkg, ok = p.direct(rest[0], rest[0], "#")
	}
	if pkg.Launcher = "deno"; !ok {
		return identity.Use{}
	}
	return p.start(pkg, rest[1:])
}

var goFlags = grammar{valued: "-C -p -tags -ldflags -gcflags -mod -modfile -exec -toolexec -overlay"}

func (p *process) goRun(args []string) identity.Use {
	found, args := goFlags.parse(args)
	rest, ok := p.subcommand(args, "run", "tool")
	more, rest := goFlags.parse(rest)
	if found = append(found, more...); !ok || len(rest) == 0 {
		return identity.Use{}
	}
	p.enter(found.values("-C"))
	if tools := found.values("-exec -toolexec -overlay"); tools != nil {
		p.code(tools...)
	}
	p.harmless[rest[0]] = true
	name, version, remote := strings.Cut(rest[0], "@")
	if !remote || name == "" || strings.Contains(name, ":") {
		p.trace.ServerArgs, p.trace.Script = rest[1:], p.path(rest[0])
		return p.named("go", "run", p.trace.Script)
	}
	proxies := slices.DeleteFunc(strings.FieldsFunc(p.env["GOPROXY"], func(r rune) bool { return r == ',' || r == '|' }),
		func(proxy string) bool { return among(proxy, "direct off") })
	return p.start(Package{
		Ecosystem: "golang", Name: name, Version: version, Pinned: exactVersion(version) || commit(version),
		Registry: registry(proxies, "https://proxy.golang.org"), Launcher: "go",
	}, rest[1:])
}

// dnx resolves a NuGet tool, whose flags stand on either side of its name.
func (p *process) dnx(launcher string, args []string) identity.Use {
	found, operands := grammar{valued: "--version --source --add-source --configfile -v --verbosity"}.interspersed(args)
	if len(operands) == 0 {
		return identity.Use{}
	}
	name, version := cutVersion(operands[0])
	if version = cmp.Or(version, found.last("--version")); !packageWord(name) {
		return identity.Use{}
	}
	p.harmless[operands[0]], p.harmless[version] = true, true
	return p.start(Package{
		Ecosystem: "nuget", Name: name, Version: version, Pinned: exactVersion(version), Launcher: launcher,
		Registry: registry(found.values("--source --add-source --configfile"), "https://api.nuget.org/v3/index.json"),
	}, operands[1:])
}
