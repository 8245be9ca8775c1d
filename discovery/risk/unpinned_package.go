package risk

import (
	"strings"

	"github.com/doorman/doorman/discovery/launch"
)

// UnpinnedPackage is exported because a policy decides whether it fails a check.
var UnpinnedPackage = Rule{
	ID: "unpinned-package", Severity: Medium, server: findUnpinnedPackages,
	Title: "A package, image or git source is not pinned",
	Why: "The launcher fetches whatever is newest, so a bad release runs at the next start of the client. " +
		"An image's tag counts only when it names one release, by x.y.z, a date or a commit.",
	Fix: "Name an exact version, an image's digest, or a full commit hash.",
}

func findUnpinnedPackages(s *server) []Finding {
	var found []Finding
	for _, p := range s.Packages {
		if p.Pinned {
			continue
		}
		f := Finding{Line: s.lineOf(p.Name), About: p.Name, Message: p.Name + " runs whichever version is newest", Fix: pinAdvice(p)}
		switch {
		case p.Direct:
			f.Message = p.Name + " runs whatever its source holds at each start"
		case p.Ecosystem == "docker" && p.Version != "":
			f.Message = p.Name + " runs whichever image is tagged " + p.Version
		case p.Version != "" && p.Version != "latest":
			f.Message = p.Name + " runs whichever version matches " + p.Version
		}
		found = append(found, f)
	}
	return found
}

func pinAdvice(p launch.Package) string {
	switch {
	case p.Direct:
		return "Name a full commit hash, or use a published version."
	case p.Ecosystem == "docker":
		return "Write " + p.Name + "@sha256:<digest>"
	case len(p.Features) > 0:
		return "Write " + p.Name + "[" + strings.Join(p.Features, ",") + "]==<version>"
	case p.Ecosystem == "pypi":
		return "Write " + p.Name + "==<version>"
	}
	return "Write " + p.Name + "@<version>"
}
