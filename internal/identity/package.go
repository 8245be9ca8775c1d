package identity

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/package-url/packageurl-go"
)

// FromPackage returns a package's identity. The ecosystem is a purl type, and
// name is as that ecosystem writes it, such as @acme/files.
func FromPackage(ecosystem, name string, qualifiers Qualifiers) Identity {
	switch ecosystem {
	case packageurl.TypePyPi:
		words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_.", r) })
		name = strings.Join(words, "-")
	case packageurl.TypeGithub, packageurl.TypeNuget, packageurl.TypeGolang:
		name = strings.ToLower(name)
	case packageurl.TypeDocker:
		name = ImageName(name)
	}
	slash := strings.LastIndexByte(name, '/')
	purl := packageurl.PackageURL{Type: ecosystem, Namespace: name[:max(slash, 0)], Name: name[slash+1:]}
	base := strings.ReplaceAll(purl.ToString(), "%2A", "*")
	return Identity{kind: Package, base: base, qualifiers: qualifiers.encode()}
}

// ImageName returns a container image's name in lower case, and without the ways to say that it is on Docker Hub.
func ImageName(name string) string {
	name = strings.ToLower(name)
	for _, dockerHub := range []string{"docker.io/", "index.docker.io/", "registry-1.docker.io/", "library/"} {
		name = strings.TrimPrefix(name, dockerHub)
	}
	return name
}

// ParsePurl reads a package URL, and returns the version apart from the identity.
func ParsePurl(text string) (id Identity, version string, err error) {
	// People type a scope's @ as npm shows it.
	purl, err := packageurl.FromString(strings.Replace(text, "/@", "/%40", 1))
	if err != nil {
		return Identity{}, "", errors.New("not a valid package URL, such as pkg:npm/%40acme/files")
	}
	name, qualifiers := fullName(purl), purl.Qualifiers.Map()
	// The purl standard gives an image's registry as a qualifier, where people and doorman make it part of the name.
	if registry := qualifiers[QualifierRegistry]; purl.Type == packageurl.TypeDocker && registry != "" {
		name = strings.Trim(strings.TrimPrefix(registry, "https://"), "/") + "/" + name
		delete(qualifiers, QualifierRegistry)
	}
	// People also write an image's tag as docker does.
	if _, tag, ok := strings.Cut(purl.Name, ":"); ok && purl.Type == packageurl.TypeDocker && !strings.Contains(tag, "}") {
		name = strings.TrimSuffix(name, ":"+tag)
		purl.Version = cmp.Or(purl.Version, tag)
	}
	if purl.Version == "*" {
		purl.Version = ""
	}
	return FromPackage(purl.Type, name, qualifiers), purl.Version, nil
}

func fullName(purl packageurl.PackageURL) string {
	return strings.TrimPrefix(purl.Namespace+"/"+purl.Name, "/")
}

// Package returns a package identity's purl type and its name in that ecosystem.
func (id Identity) Package() (ecosystem, name string) {
	if id.kind != Package {
		return "", ""
	}
	ecosystem, escaped, _ := strings.Cut(strings.TrimPrefix(id.base, "pkg:"), "/")
	name, _ = url.PathUnescape(escaped)
	return ecosystem, cmp.Or(name, escaped)
}

// Extras returns the extra packages that the identity's qualifiers name.
func (id Identity) Extras() []Use {
	if id.qualifiers == "" {
		return nil
	}
	ecosystem, _ := id.Package()
	var extras []Use
	for name := range strings.FieldsFuncSeq(id.Qualifier(QualifierWith), func(r rune) bool { return r == ',' }) {
		if extra, version, err := ParsePurl(name); err == nil {
			extras = append(extras, Use{Identity: extra, Version: version})
		} else if ecosystem != "" {
			extras = append(extras, Use{Identity: FromPackage(ecosystem, name, nil)})
		}
	}
	return extras
}

// WithVersion returns the identity's text, naming a version of a package as a purl does.
func (id Identity) WithVersion(version string) string {
	if id.kind != Package || version == "" {
		return id.String()
	}
	id.base += "@" + url.QueryEscape(version)
	return id.String()
}
