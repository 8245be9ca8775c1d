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
	"UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS",
}

var uvFlags = grammar{clusters: true, switches: "-q --quiet -v --verbose -n -U --upgrade -y -m --module -s --script --isolated --offline --native-tls --system-certs " +
	"--refresh --reinstall --frozen --locked --active --exact --inexact --dev --only-dev --all-extras --all-groups --all-packages --compile-bytecode " +
	"--managed-python --preview --pre --lfs --show-resolution --system-site-packages --path --pypackages --fetch-missing-python"}

func (p *process) uv(args []string) identity.Use {
	found, rest := uvFlags.parse(args)
	if rest, ok := p.subcommand(rest, "tool run", "tool uvx"); ok {
		return p.uvx("uvx", found, rest)
	}
	rest, ok := p.subcommand(rest, "run")
	if !ok {
		return identity.Use{}
	}
	more, rest := uvFlags.parse(rest)
	found = append(found, more...)
	p.enter(found.values("--directory"))
	p.modules = p.path(cmp.Or(found.last("--project"), "."))
	if !found.has("--no-config --config-file") {
		found = append(found, p.uvIndexes(p.modules)...)
	}
	if index := p.pythonSetting("uv", found); index != "" {
		p.change(identity.QualifierRegistry, index)
	}
	switch {
	case len(rest) == 0:
		return identity.Use{}
	case found.has("-m --module"):
		return p.run(append([]string{"python", "-m"}, rest...))
	case found.has("-s --script") || path.Ext(rest[0]) == ".py":
		return p.run(append([]string{"python"}, rest...))
	case general(program(rest[0])) || strings.ContainsAny(rest[0], `/\`):
		return p.run(rest)
	}
	p.enter(found.values("--project"))
	return p.projectCommand("uv", rest)
}

// uvIndexes returns the indexes in the nearest uv.toml of the project around a folder, as
// flags. uvx reads no such file, and the one in the home folder is the user's own choice.
func (p *process) uvIndexes(dir string) flags {
	text := p.projectFile(dir, "uv.toml")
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
		found = append(found, flag{"--index", cmp.Or(setting.Get("url"), setting).Value()})
	}
	return found
}

func (p *process) pipx(args []string) identity.Use {
	_, rest := uvFlags.parse(args)
	if rest, ok := p.subcommand(rest, "run"); ok {
		return p.uvx("pipx", nil, rest)
	}
	return identity.Use{}
}

func (p *process) uvx(launcher string, found flags, args []string) identity.Use {
	more, rest := uvFlags.parse(args)
	if found = append(found, more...); len(rest) == 0 {
		return identity.Use{}
	}
	p.enter(found.values("--directory"))
	index := p.pythonSetting(launcher, found)
	from := found.last("--from --spec")
	spec := cmp.Or(from, rest[0])
	pkg, ok := p.pythonPackage(launcher, spec, index)
	if !ok {
		return p.localPackage(launcher, spec, []string{spec}, rest)
	}
	if from != "" || general(pkg.Name) {
		p.binary(rest)
	}
	if among(pkg.Name, "fastmcp mcp") && len(rest) > 1 {
		return p.runtime(pkg, rest[1:])
	}
	return p.start(pkg, rest[1:])
}

// pythonSetting applies the flags that add code, and returns the package index if it is not PyPI alone.
func (p *process) pythonSetting(launcher string, found flags) string {
	addresses := found.values("--index --default-index -i --index-url --extra-index-url -f --find-links")
	for _, variable := range pythonIndexVariables {
		addresses = append(addresses, strings.Fields(p.env[variable])...)
	}
	for i, address := range addresses {
		if name, named, _ := strings.Cut(address, "="); packageWord(name) && named != "" {
			addresses[i] = named
		}
	}
	index := registry(addresses, pkgindex.PublicPyPI()...)
	var extras []Package
	added := found.values("--with-editable --with-requirements --overrides --override --config-file --pip-args")
	for _, list := range found.values("--with -w") {
		for _, spec := range requirements(list) {
			if pkg, ok := p.pythonPackage(launcher, spec, index); ok {
				extras = append(extras, pkg)
			} else {
				added = append(added, spec)
			}
		}
	}
	if p.with(extras); added != nil {
		p.code(added...)
	}
	return index
}

// requirements splits a list at the commas that are outside extras and version ranges.
func requirements(list string) []string {
	var specs []string
	start, inExtras := 0, false
	for i, r := range list {
		inExtras = r == '[' || inExtras && r != ']'
		if r != ',' || inExtras {
			continue
		}
		if next := strings.TrimLeft(list[i+1:], " "); next != "" && !strings.ContainsAny(next[:1], "<>=!~") {
			specs, start = append(specs, list[start:i]), i+1
		}
	}
	return append(specs, list[start:])
}

// pythonPackage reads a requirement. It fails for a local one.
func (p *process) pythonPackage(launcher, written, index string) (Package, bool) {
	spec := strings.TrimSpace(Fallbacks(written))
	name, rest := spec, ""
	if end := strings.IndexAny(spec, "[@=<>!~; "); end >= 0 {
		name, rest = spec[:end], spec[end:]
	}
	if strings.HasPrefix(rest, "[") {
		_, rest, _ = strings.Cut(rest, "]")
	}
	rest, _, _ = strings.Cut(rest, ";")
	rest = strings.TrimSpace(rest)
	version := strings.TrimLeft(rest, "@= ")
	if !packageWord(name) || strings.ContainsAny(version, "/:") || among(path.Ext(name), ".whl .py .gz") {
		if packageWord(name) && version != "" {
			spec = version
		}
		pkg, ok := p.direct(written, spec, "@")
		pkg.Launcher = launcher
		return pkg, ok
	}
	p.harmless[written] = true
	exact := version != rest && strings.IndexAny(strings.TrimPrefix(version, "v"), "0123456789") == 0 && !strings.ContainsAny(version, "*,<>$")
	return Package{Ecosystem: "pypi", Name: name, Version: version, Pinned: exact, Registry: index, Launcher: launcher}.trimmed(), true
}

// module resolves python -m, which looks in the current folder first.
func (p *process) module(python, name string, args []string) identity.Use {
	p.harmless[name] = true
	if among(name, "uv pipx fastmcp mcp") {
		return p.run(append([]string{name}, args...))
	}
	p.trace.ServerArgs = args
	top, _, _ := strings.Cut(name, ".")
	if slices.ContainsFunc([]string{top, top + ".py"}, func(file string) bool { return p.exists(p.path(file)) }) {
		p.trace.Script = p.path(strings.ReplaceAll(name, ".", "/"))
		return p.named(python, "-m", p.trace.Script)
	}
	if rooted(p.modules) {
		return p.named(python, "-m", withoutTokens(name), p.modules)
	}
	return p.named(python, "-m", withoutTokens(name))
}
