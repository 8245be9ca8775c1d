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

// mayLook counts one more look at the disk, and reports whether it is within the limit.
func (f *follower) mayLook() bool {
	f.looked++
	return f.looked <= maxFollowed
}

// follow expands wildcards as a shell does, and resolves links.
func (f *follower) follow(path string) []string {
	if !f.mayLook() {
		return nil
	}
	names := append([]string{filepath.FromSlash(path)}, f.glob(path)...)
	for _, name := range names[:min(len(names), maxFollowed)] {
		if target := f.resolve(name); target != name {
			names = append(names, target)
		}
	}
	return names[1:]
}

// glob expands wildcards only in a path's last two names, which bounds how many folders it reads.
func (f *follower) glob(pattern string) []string {
	wild := strings.IndexAny(pattern, "*?[")
	if wild < 0 || strings.Count(pattern[wild:], "/") > 1 {
		return nil
	}
	matches, _ := filepath.Glob(filepath.FromSlash(pattern))
	f.looked += len(matches)
	if isHidden(pattern) {
		return matches
	}
	return slices.DeleteFunc(matches, isHidden)
}

func isHidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

// exists takes a path for a file once too many have been looked at.
func (f *follower) exists(path string) bool {
	return !f.mayLook() || textfile.Exists(filepath.FromSlash(path))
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
