package discovery

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/host"
)

// A source is a file to read, and the place that it was found in.
type source struct {
	clients.Place
	path string
	// project is the checkout that holds it, or "".
	project string
	// pluginRoot is the folder of the plugin whose manifest named it, or "".
	pluginRoot string
	// stray is set when no client loads it.
	stray bool
}

// syntax is the format's, except that a client which reads JSON and YAML alike goes by the file's name.
func (src source) syntax() clients.Syntax {
	byName, _ := clients.SyntaxOf(src.path)
	if byName == clients.YAML && (src.Format.Syntax == clients.JSON || src.Format.Syntax == clients.JSON5) {
		return clients.YAML
	}
	return src.Format.Syntax
}

// sourcesAt returns the sources that some globs of a place match.
func sourcesAt(place clients.Place, globs []clients.Glob, project string, unreadable func(Problem)) []source {
	var sources []source
	for _, g := range globs {
		for _, path := range expandGlob(g, unreadable) {
			sources = append(sources, source{Place: place, path: path, project: project})
		}
	}
	return sources
}

// knownSources returns the configs in the places that do not depend on a project.
func knownSources(m host.Machine, unreadable func(Problem)) []source {
	var sources []source
	for _, c := range clients.All() {
		for _, place := range c.Places {
			sources = append(sources, sourcesAt(place, clients.Locate(m, place.Path), "", unreadable)...)
		}
	}
	return append(sources, pluginsOutsideCache(diskReader(m), clients.Locate(m, clients.ClaudePlugins))...)
}

// sourcesAtTop returns the configs that clients read in one project folder, without walking it.
func sourcesAtTop(dir string, unreadable func(Problem)) []source {
	items, _ := os.ReadDir(dir)
	var sources []source
	for _, p := range clients.ProjectPatterns() {
		if slices.ContainsFunc(items, func(item fs.DirEntry) bool { return clients.MatchName(p.Names[0], item.Name()) }) {
			sources = append(sources, sourcesAt(p.Place, []clients.Glob{{Dir: dir, Names: p.Names}}, dir, unreadable)...)
		}
	}
	return sources
}

// sourcesBehindLink returns the configs behind a link that stands for one of a client's folders, such as .cursor.
func sourcesBehindLink(link, name string) []source {
	var sources []source
	for _, p := range clients.ProjectPatterns() {
		folders := p.Names[:len(p.Names)-1]
		i := slices.Index(folders, name)
		if i < 0 {
			continue
		}
		toLink, belowLink := p.Names[:i+1], p.Names[i+1:]
		if project, ok := strings.CutSuffix(link, string(filepath.Separator)+filepath.Join(toLink...)); ok {
			sources = append(sources, sourcesAt(p.Place, []clients.Glob{{Dir: link, Names: belowLink}}, project, nil)...)
		}
	}
	return sources
}

// recognise returns the source that a path is, going by its last names alone.
// With homes, the places in a home folder count too.
func recognise(path string, homes bool) (source, bool) {
	p, span := clients.Match(filepath.ToSlash(path), homes)
	src := source{Place: p.Place, path: path}
	if span > 0 && !p.InHome {
		src.project = path
		for range span {
			src.project = filepath.Dir(src.project)
		}
	}
	return src, p.Format != nil
}

// ancestors returns a folder and those above it, nearest first.
func ancestors(m host.Machine, dir string) []string {
	dirs := []string{dir}
	for dir != m.Root && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}
