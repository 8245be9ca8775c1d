package launch

import "strings"

// plainSpec returns a package's spec for Package.Written, or "" if a version cannot simply take the place of its end.
func plainSpec(written, name string) string {
	if strings.ContainsAny(written, "$%{;") || !strings.HasPrefix(strings.TrimPrefix(written, "npm:"), name) {
		return ""
	}
	return written
}

// PinnedTo returns Written, asking for one version instead. An image keeps its tag beside a digest.
func (p Package) PinnedTo(version string) string {
	switch p.Ecosystem {
	case "npm":
		name, _ := cutVersion(strings.TrimPrefix(p.Written, "npm:"))
		return p.Written[:strings.Index(p.Written, name)+len(name)] + "@" + version
	case "pypi":
		_, constraint := cutRequirement(p.Written)
		name := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(p.Written), constraint))
		if strings.HasPrefix(constraint, "@") {
			return name + "@" + version
		}
		return name + "==" + version
	}
	nameAndTag, _, _ := strings.Cut(p.Written, "@")
	if IsDigest(version) {
		return nameAndTag + "@" + version
	}
	name, _ := cutTag(nameAndTag)
	return name + ":" + version
}

// IsExact reports whether a version of the package cannot change, and is safe to write into a command line.
func (p Package) IsExact(version string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.:+-_"
	if version == "" || strings.Trim(version, allowed) != "" {
		return false
	}
	if p.Ecosystem == "docker" {
		return IsDigest(version) || isReleaseTag(version)
	}
	return startsWithDigit(version) && (p.Ecosystem != "npm" || isExactVersion(version))
}

// IsDigest reports whether an image's version is a digest, and not a tag.
func IsDigest(version string) bool { return strings.HasPrefix(version, "sha256:") }
