package discovery

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/tree"
)

// A stray file has servers, but lies where no client loads it: an example, a backup, or a config in the wrong folder.
// Its entries are listed as ignored, so that none counts as in use and its secrets are found all the same.

const strayReason = "no client is known to load this file"

// recogniseStray returns how to read a file that, going by its name, may be a stray one.
func recogniseStray(path string) (source, bool) {
	format := clients.Stray(filepath.ToSlash(path))
	if format == nil {
		return source{}, false
	}
	place := clients.Place{Client: clients.Unknown, Scope: clients.Project, Format: format}
	return source{Place: place, path: path, project: filepath.Dir(path), stray: true}, true
}

// addStrays reads the candidates that have not turned out to be some client's config, or the target of a link to one.
func (s *scan) addStrays(candidates []source) {
	loaded := map[string]bool{}
	for _, c := range s.inv.Configs {
		loaded[s.realPath(c.Path)] = true
	}
	candidates = slices.DeleteFunc(candidates, func(src source) bool { return loaded[s.realPath(src.path)] })
	for _, src := range candidates {
		// A file with a config's name may have been opened as one, and have lacked its marker.
		delete(s.seenPaths, src.path)
	}
	s.add(candidates)
}

func (s *scan) realPath(path string) string {
	if s.disk == nil {
		return path
	}
	return s.disk.at(path).real
}

// straysBesideConfigs returns the candidates in the folders of the configs so far, which a walk may not enter.
func (s *scan) straysBesideConfigs() []source {
	var candidates []source
	listed := map[string]bool{}
	for _, c := range s.inv.Configs {
		dir := filepath.Dir(c.Path)
		if listed[dir] || inInstalledPlugin(c.Path) {
			continue
		}
		listed[dir] = true
		items, _ := os.ReadDir(dir)
		for _, item := range items {
			if src, ok := recogniseStray(filepath.Join(dir, item.Name())); ok {
				candidates = append(candidates, src)
			}
		}
	}
	return candidates
}

// ignoreStrayEntries lists a stray file's servers as ignored, and reports whether it has any.
func (f *file) ignoreStrayEntries() bool {
	entries := f.entries()
	f.config.Error = nil
	f.config.Ignored = nil
	f.config.Dormant = nil
	for _, e := range entries {
		if startsServer(e.node) {
			f.ignore(e.name, e.node, strayReason)
		}
	}
	return f.config.Ignored != nil
}

// startsServer asks more than looksLikeServer: the servers of an OpenAPI file have a URL too, but no name.
func startsServer(n *tree.Node) bool {
	isNamed := n.Key != "" || n.Get("name") != nil
	body := entryBody(n)
	hasAddress := strings.Contains(body.First(urlKeys...).Value(), "://")
	return isNamed && (hasAddress || body.First(commandKeys...) != nil)
}
