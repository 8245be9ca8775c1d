package launch

import (
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

var denoFlags = grammar{valued: []string{
	"-c", "--config", "--import-map", "--cert", "--location", "--seed", "--preload", "--import", "-L", "--log-level",
}}

// deno resolves a module from npm, JSR or a URL. With a local file, deno is an interpreter like any other.
func (p *process) deno(args []string) identity.Use {
	if rest, ok := p.subcommand(args, "run", "x", "serve"); ok {
		args = rest
	}
	found, operands := denoFlags.parse(args)
	if len(operands) == 0 {
		return identity.Use{}
	}
	p.qualifyByCode(found.values("--import-map", "--preload", "--import")...)
	pkg, ok := p.denoPackage(operands[0])
	if !ok {
		return identity.Use{}
	}
	pkg.Launcher = "deno"
	return p.runPackage(pkg, operands[1:])
}

func (p *process) denoPackage(module string) (Package, bool) {
	scheme, spec, _ := strings.Cut(module, ":")
	switch scheme {
	case "http", "https":
		return p.npmDirectPackage(module, module)
	case "npm", "jsr":
		pkg, ok := p.npmPackage(withoutSubpath(spec))
		p.harmless[module] = ok
		pkg.Ecosystem = scheme
		if scheme == "npm" {
			pkg.Registry = p.npmRegistry(pkg.Name, nil)
		}
		return pkg, ok
	}
	return Package{}, false
}

// withoutSubpath returns @acme/files@1 for @acme/files@1/cli.
func withoutSubpath(spec string) string {
	names := strings.Split(strings.TrimPrefix(spec, "/"), "/")
	if strings.HasPrefix(names[0], "@") && len(names) > 1 {
		return names[0] + "/" + names[1]
	}
	return names[0]
}
