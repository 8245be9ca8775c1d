package catalog

import (
	"cmp"
	"path"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// Find returns the listed server with a package's name or a URL's host, or nil.
func Find(id identity.Identity) *Server {
	if id.Kind() == identity.Package {
		return lookUp(id.Package())
	}
	host := strings.TrimPrefix(id.Host(), "www.")
	_, parent, _ := strings.Cut(host, ".")
	return cmp.Or(lookUp("host", host), lookUp("host", "*."+parent))
}

// FindCopy returns the listed server that another is a copy of by the look of its command line, or nil:
// an installed program, a script in its package's folder, a clone, or an image from a mirror.
func FindCopy(subject identity.Subject) *Server {
	if words := subject.Identity.Words(); words != nil {
		program := strings.TrimSuffix(strings.ToLower(path.Base(words[0])), ".exe")
		if server := findByName(program); server != nil {
			return server
		}
	}
	for _, use := range subject.Uses() {
		if server := findCopiedPackage(use.Identity); server != nil {
			return server
		}
	}
	return nil
}

// findByName takes a name for a command or a package.
func findByName(text string) *Server {
	return cmp.Or(lookUp("command", text), lookUp("npm", text), lookUp("pypi", text))
}

func findCopiedPackage(id identity.Identity) *Server {
	ecosystem, text := id.Package()
	switch ecosystem {
	case "docker":
		return findMirroredImage(text)
	case "github", "golang":
		return findRepository(strings.TrimPrefix(text, "github.com/"))
	}
	// Any argument may be taken for a package, and the claude of `notes --client claude` is none.
	if !isDistinctive(text) || id.Kind() != identity.Package {
		return nil
	}
	return cmp.Or(lookUp(ecosystem, text), lookUp("command", text))
}

func isDistinctive(text string) bool {
	return strings.Contains(text, "mcp") || strings.HasPrefix(text, "@")
}

// findMirroredImage drops one leading part after another, as from registry.corp.example/hub/mcp/fetch.
func findMirroredImage(image string) *Server {
	for strings.Contains(image, "/") {
		if server := cmp.Or(lookUp("docker", image), lookUp("docker", "ghcr.io/"+image)); server != nil {
			return server
		}
		_, image, _ = strings.Cut(image, "/")
	}
	return nil
}

// findRepository takes OWNER/NAME, which a Go package's path may go on from.
func findRepository(repository string) *Server {
	owner, rest, _ := strings.Cut(repository, "/")
	project, _, _ := strings.Cut(rest, "/")
	server := cmp.Or(lookUp("github", owner+"/"+project), lookUp("docker", "ghcr.io/"+owner+"/"+project))
	if server == nil && isDistinctive(project) {
		return findByName(project)
	}
	return server
}
