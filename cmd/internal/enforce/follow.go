package enforce

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
)

// maxFollowed bounds how many paths one call can make the gate look at. The rest are judged as written.
const maxFollowed = 4096

// follower finds where paths lead, and looks at each only once.
type follower struct {
	targets map[string]string
	looked  int
}

// follow expands wildcards as a shell does, and resolves links.
func (f *follower) follow(path string) []string {
	if f.looked++; f.looked > maxFollowed {
		return nil
	}
	names := []string{filepath.FromSlash(path)}
	if wild := strings.IndexAny(path, "*?["); wild >= 0 && strings.Count(path[wild:], "/") <= 1 {
		matches, _ := filepath.Glob(names[0])
		f.looked += len(matches)
		names = append(names, slices.DeleteFunc(matches, func(match string) bool {
			return strings.HasPrefix(filepath.Base(match), ".") && !strings.HasPrefix(filepath.Base(path), ".")
		})...)
	}
	for _, name := range names[:min(len(names), maxFollowed)] {
		if target := f.resolve(name); target != name {
			names = append(names, target)
		}
	}
	return names[1:]
}

// exists takes a path for a file once too many have been looked at.
func (f *follower) exists(path string) bool {
	if f.looked++; f.looked > maxFollowed {
		return true
	}
	return textfile.Exists(filepath.FromSlash(path))
}

// resolve follows the links in a path. Unlike filepath.EvalSymlinks it works for a file that a write would create.
func (f *follower) resolve(path string) string {
	if target, ok := f.targets[path]; ok {
		return target
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	if f.targets == nil {
		f.targets = map[string]string{}
	}
	// A loop of links ends where it began.
	f.targets[path] = path
	dir = f.resolve(dir)
	target := filepath.Join(dir, filepath.Base(path))
	if link, err := os.Readlink(target); err == nil {
		if !filepath.IsAbs(link) {
			link = filepath.Join(dir, link)
		}
		target = f.resolve(filepath.Clean(link))
	}
	f.targets[path] = target
	return target
}
