package fix

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/configedit"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/tree"
)

// pins returns a repair for each package that is unpinned, or pinned below a version that the registry approves.
func (r *run) pins(s discovery.Server) []repair {
	var repairs []repair
	for _, each := range s.Packages {
		p := usedPackage{Package: each, by: s}
		if !r.isUnpinned(p) && r.versions.newerApproved(p) == "" {
			continue
		}
		prepare := func(c *configedit.Config, _ discovery.Entry) (configedit.Edit, Change, string) { return r.pin(c, p) }
		repairs = append(repairs, repair{what: p.Name, prepare: prepare})
	}
	return repairs
}

func (r *run) isUnpinned(p usedPackage) bool {
	return !p.Pinned && r.open[keyOf(p.by, risk.UnpinnedPackage.ID, p.Name)]
}

// unpinned returns the packages that are to get their first pin.
func (r *run) unpinned() []usedPackage {
	var all []usedPackage
	for _, c := range r.configs {
		if r.whyNotEdited(c) != "" {
			continue
		}
		for _, s := range r.serversOf(c) {
			for _, each := range s.Packages {
				p := usedPackage{Package: each, by: s}
				if r.isUnpinned(p) && canPin(s, p.Name) {
					all = append(all, p)
				}
			}
		}
	}
	return all
}

func (r *run) pin(c *configedit.Config, p usedPackage) (configedit.Edit, Change, string) {
	part, obstacle := findSpec(p.by, p.Package)
	if obstacle != "" {
		return configedit.Edit{}, Change{}, obstacle
	}
	version, why := r.versions.choose(p)
	if version == "" {
		return configedit.Edit{}, Change{}, why
	}
	spec := p.PinnedTo(version)
	edit := c.Rewrite(part, spec)
	edit.Holds = func(was, is discovery.Entry) bool {
		return hasPin(is.Packages, p.Package, version) && r.versions.standsNoWorse(was.Server, is.Server)
	}
	return edit, Change{Kind: Pin, Line: part.Of.Line, Was: p.Written, Is: spec, Note: why}, ""
}

func canPin(s discovery.Server, name string) bool {
	for _, p := range s.Packages {
		if p.Name == name && !p.Pinned {
			_, obstacle := findSpec(s, p)
			return obstacle == ""
		}
	}
	return false
}

func hasPin(packages []launch.Package, like launch.Package, version string) bool {
	return slices.ContainsFunc(packages, func(p launch.Package) bool { return p.Name == like.Name && p.Pinned && p.Version == version })
}

// findSpec returns where a command line asks for a package. Its name may also be a program's, a folder's or a
// container's, as in `uvx --from notes notes`, so the place is the one where a version makes a difference.
func findSpec(s discovery.Server, p launch.Package) (part configedit.Part, obstacle string) {
	if p.Written == "" {
		return part, "only npm and PyPI packages and images are pinned, and only if no variable or address names them"
	}
	if isProjectsOwn(s, p) {
		return part, "the project's package.json decides which version runs"
	}
	const anyVersion = "987.6.5"
	words := s.Definition.Words()
	for i, word := range words {
		for _, span := range occurrences(word.Reveal(), p.Written) {
			part = configedit.Part{Of: word, Span: span}
			argv := discovery.Reveal(words)
			argv[i] = part.Replaced(p.PinnedTo(anyVersion))
			if word.At.End > 0 && hasPin(launch.Bare(argv).Packages, p, anyVersion) {
				return part, ""
			}
		}
	}
	return part, "its config does not hold the package's name as a plain value of its own"
}

// occurrences returns the first few places of some text.
func occurrences(text, wanted string) []tree.Span {
	const few = 10
	var spans []tree.Span
	for from := 0; len(spans) < few; {
		at := strings.Index(text[from:], wanted)
		if at < 0 {
			break
		}
		spans = append(spans, tree.Span{Start: from + at, End: from + at + len(wanted)})
		from += at + len(wanted)
	}
	return spans
}

// isProjectsOwn reports whether npx would run a project's own copy, which another version might not work with.
func isProjectsOwn(s discovery.Server, p launch.Package) bool {
	if p.Ecosystem != "npm" || p.Version != "" || s.Project == "" {
		return false
	}
	manifest, _ := textfile.Read(filepath.Join(s.Project, "package.json"))
	return bytes.Contains(manifest, []byte(`"`+p.Name+`"`))
}
