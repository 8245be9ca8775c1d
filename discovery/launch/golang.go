package launch

import (
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

const goProxyVariable = "GOPROXY"

var goFlags = grammar{valued: []string{"-C", "-p", "-tags", "-ldflags", "-gcflags", "-mod", "-modfile", "-exec", "-toolexec", "-overlay"}}

// goRun resolves go run and go tool, of a module@version or of local code.
func (p *process) goRun(args []string) identity.Use {
	found, rest := goFlags.parse(args)
	rest, ok := p.subcommand(rest, "run", "tool")
	if !ok {
		return identity.Use{}
	}
	more, operands := goFlags.parse(rest)
	if len(operands) == 0 {
		return identity.Use{}
	}
	found = append(found, more...)
	p.chdir(found.last("-C"))
	p.qualifyByCode(found.values("-exec", "-toolexec", "-overlay")...)

	spec, serverArgs := operands[0], operands[1:]
	p.harmless[spec] = true
	name, version, hasVersion := strings.Cut(spec, "@")
	if !hasVersion || name == "" || strings.Contains(name, ":") {
		p.takeServerArguments(probablySettings, serverArgs)
		p.trace.Script = p.resolvePath(spec)
		return p.localCommand("go", "run", p.trace.Script)
	}
	pkg := Package{
		Ecosystem: "golang",
		Name:      name,
		Version:   version,
		Pinned:    isExactVersion(version) || isCommit(version),
		Registry:  otherRegistries(p.goProxies(), "https://proxy.golang.org"),
		Launcher:  "go",
	}
	// A denial of a module is for each program in it.
	for module := path.Dir(name); strings.Contains(module, "/") && module != path.Dir(module); module = path.Dir(module) {
		p.suspect(identity.Use{Identity: identity.FromPackage(pkg.Ecosystem, module, nil), Version: pkg.Use().Version})
	}
	return p.runPackage(pkg, serverArgs)
}

func (p *process) goProxies() []string {
	proxies := strings.FieldsFunc(p.env[goProxyVariable], func(r rune) bool { return r == ',' || r == '|' })
	return slices.DeleteFunc(proxies, func(proxy string) bool { return proxy == "direct" || proxy == "off" })
}
