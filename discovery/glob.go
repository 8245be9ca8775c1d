package discovery

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
)

// expandGlob returns the files that a glob matches. It tells unreadable, if set, of each folder that may hide one.
func expandGlob(g clients.Glob, unreadable func(Problem)) []string {
	search := globSearch{unreadable: unreadable}
	search.follow(g.Dir, g.Names, 0)
	return search.found
}

type globSearch struct {
	unreadable func(Problem)
	found      []string
}

// follow matches the names that are left of a glob below dir. depth counts the folders that ** has stood for.
func (g *globSearch) follow(dir string, names []string, depth int) {
	wild := slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, "*") })
	if wild < 0 {
		g.keepIfFile(filepath.Join(dir, filepath.Join(names...)))
		return
	}
	dir = filepath.Join(dir, filepath.Join(names[:wild]...))
	pattern, rest := names[wild], names[wild+1:]
	items, err := os.ReadDir(dir)
	reportUnreadable(g.unreadable, dir, err)

	if pattern != "**" {
		for _, item := range items {
			if clients.MatchName(pattern, item.Name()) {
				g.follow(filepath.Join(dir, item.Name()), rest, depth)
			}
		}
		return
	}
	if len(items) > 0 {
		g.follow(dir, rest, depth)
	}
	for _, item := range items {
		if item.IsDir() && depth < clients.MaxGlobDepth && !isDependencyFolder(item.Name()) {
			g.follow(filepath.Join(dir, item.Name()), names[wild:], depth+1)
		}
	}
}

func (g *globSearch) keepIfFile(path string) {
	info, err := os.Lstat(path)
	reportUnreadable(g.unreadable, filepath.Dir(path), err)
	if err == nil && !info.IsDir() {
		g.found = append(g.found, path)
	}
}
