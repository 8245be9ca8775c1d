package launch

import (
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/secrets"
)

// pythonPackage reads a requirement, such as files[all]==1.2 or files @ git+https://…. It fails for a local one.
func (p *process) pythonPackage(launcher, written, index string) (Package, bool) {
	spec := strings.TrimSpace(WithFallbacks(written))
	name, constraint := cutRequirement(spec)
	version := strings.TrimLeft(constraint, "@= ")

	isFile := slices.Contains([]string{".whl", ".py", ".gz"}, path.Ext(name))
	if !isPackageName(name) || isFile || strings.ContainsAny(version, "/:") {
		// In name @ address, the address is what is fetched.
		if isPackageName(name) && version != "" {
			spec = version
		}
		pkg, ok := p.pythonDirectPackage(written, spec)
		pkg.Launcher = launcher
		return pkg, ok
	}

	p.harmless[written] = true
	asksForOne := strings.HasPrefix(constraint, "=") || strings.HasPrefix(constraint, "@")
	pinned := asksForOne && startsWithDigit(strings.TrimPrefix(version, "v")) && !strings.ContainsAny(version, "*,<>$")
	if pinned {
		version = bareVersion(version)
	}
	return Package{
		Ecosystem: "pypi", Name: name, Written: plainSpec(written, name), Version: version, Pinned: pinned,
		Features: featuresIn(spec), Registry: index, Launcher: launcher,
	}, true
}

// featuresIn returns the names in brackets in a requirement: cli and http for notes[cli,http]==1.0.
func featuresIn(spec string) []string {
	_, rest, _ := strings.Cut(spec, "[")
	list, _, _ := strings.Cut(rest, "]")
	names := strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' })
	return slices.DeleteFunc(names, func(name string) bool { return !isPackageName(name) || secrets.TokenLike(name) })
}

// cutRequirement splits `files[all] >=1.2; os_name=="nt"` into "files" and ">=1.2".
func cutRequirement(spec string) (name, constraint string) {
	end := strings.IndexAny(spec, "[@=<>!~; ")
	if end < 0 {
		return spec, ""
	}
	name, constraint = spec[:end], spec[end:]
	if strings.HasPrefix(constraint, "[") {
		_, constraint, _ = strings.Cut(constraint, "]")
	}
	constraint, _, _ = strings.Cut(constraint, ";")
	return name, strings.TrimSpace(constraint)
}

// splitRequirements splits a list at the commas that are outside brackets and version ranges: a>1,<2,b[x,y] is two.
func splitRequirements(list string) []string {
	var specs []string
	start := 0
	inBrackets := false
	for i, r := range list {
		switch {
		case r == '[':
			inBrackets = true
		case r == ']':
			inBrackets = false
		case r == ',' && !inBrackets && startsRequirement(list[i+1:]):
			specs = append(specs, list[start:i])
			start = i + 1
		}
	}
	return append(specs, list[start:])
}

func startsRequirement(text string) bool {
	text = strings.TrimLeft(text, " ")
	return text != "" && !strings.ContainsAny(text[:1], "<>=!~")
}
