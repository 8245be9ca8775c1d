package launch

import (
	"slices"
	"strings"
)

// A directLink is the address of a git repository or an archive, taken apart.
type directLink struct {
	address string
	// fragment is all that follows the #.
	fragment string
	// ref is a branch, a tag or a commit.
	ref          string
	subdirectory string
}

// npmDirectPackage reads ADDRESS#REF.
func (p *process) npmDirectPackage(written, spec string) (Package, bool) {
	address, ref, _ := strings.Cut(asURL(spec), "#")
	// In https://user:pass#word@host, the # is part of a password.
	cutInLogin := strings.Contains(ref, "@") && strings.Contains(strings.TrimPrefix(address, "https:"), ":")
	if cutInLogin {
		return Package{}, false
	}
	return p.directPackage(written, directLink{address: address, fragment: ref, ref: ref})
}

// pythonDirectPackage reads ADDRESS@REF#subdirectory=FOLDER.
func (p *process) pythonDirectPackage(written, spec string) (Package, bool) {
	var link directLink
	link.address, link.fragment, _ = strings.Cut(asURL(spec), "#")
	if _, value, ok := strings.Cut(link.fragment, "subdirectory="); ok {
		link.subdirectory, _, _ = strings.Cut(value, "&")
	}
	// An @ before the path ends a login instead.
	_, hostAndPath, _ := strings.Cut(link.address, "://")
	if _, path, _ := strings.Cut(hostAndPath, "/"); strings.Contains(path, "@") {
		at := strings.LastIndexByte(link.address, '@')
		link.address, link.ref = link.address[:at], link.address[at+1:]
	}
	return p.directPackage(written, link)
}

// directPackage returns code on GitHub as pkg:github, and any other as pkg:generic, named by its host and path.
func (p *process) directPackage(written string, link directLink) (Package, bool) {
	id, spelling := Address(link.address)
	if id.Host() == "" {
		return Package{}, false
	}
	ref := link.ref
	// What follows a query, or is a parameter itself, is part of a signed link and no ref.
	if strings.Contains(link.address, "?") || strings.Contains(ref, "=") {
		ref = ""
	}
	fragmentIsKnown := link.fragment == "" || link.fragment == ref || link.fragment == "subdirectory="+link.subdirectory
	p.harmless[written] = spelling == link.address && fragmentIsKnown
	if link.subdirectory != "" {
		p.qualify(qualifierSubdirectory, link.subdirectory)
	}

	_, location, _ := strings.Cut(strings.TrimSuffix(id.String(), ".git"), "://")
	pkg := Package{Ecosystem: "generic", Name: location, Version: ref, Direct: true}
	// A forge serves a file as it was at a commit, as in OWNER/NAME/COMMIT/server.py.
	pkg.Pinned = isCommit(ref) || slices.ContainsFunc(strings.Split(link.address, "/"), isCommit)
	// npm's archives are at REGISTRY/NAME/-/FILE.tgz.
	if address, _, isArchive := strings.Cut(location, "/-/"); isArchive {
		_, name, _ := strings.Cut(address, "/")
		p.suspectPackage(name, "npm")
	}
	if repository, ok := strings.CutPrefix(location, "github.com/"); ok && strings.Count(repository, "/") == 1 {
		pkg.Ecosystem = "github"
		pkg.Name = repository
	}
	return pkg, true
}

var forgeShorthands = []struct{ prefix, url string }{
	{"github:", "https://github.com/"}, {"gitlab:", "https://gitlab.com/"}, {"bitbucket:", "https://bitbucket.org/"},
}

// asURL rewrites the other ways to name a repository: git+URL, github:owner/name and git@host:path.
func asURL(spec string) string {
	spec = strings.TrimPrefix(spec, "git+")
	for _, forge := range forgeShorthands {
		if repository, ok := strings.CutPrefix(spec, forge.prefix); ok {
			return forge.url + repository
		}
	}
	hostAndPath, overSSH := strings.CutPrefix(strings.TrimPrefix(spec, "ssh://"), "git@")
	host, path, _ := strings.Cut(hostAndPath, ":")
	// A digit after the colon starts a port.
	if overSSH && !strings.Contains(host, "/") && path != "" && !startsWithDigit(path) {
		return "ssh://" + host + "/" + path
	}
	return spec
}
