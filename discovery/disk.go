package discovery

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/doorman/doorman/internal/file/textfile"
)

// A disk remembers what is known of each path, since configs share most of their folders.
type disk struct{ seen map[string]*location }

type location struct {
	// real is the path with its links resolved.
	real string
	// open is set when its own mode lets other users read a file, or enter a folder.
	open bool
	// repository is the top of the git work tree that holds it, or "".
	repository string
}

func newDisk() *disk { return &disk{seen: map[string]*location{}} }

func (d *disk) at(path string) *location {
	if d.seen[path] == nil {
		d.seen[path] = d.examine(path)
	}
	return d.seen[path]
}

func (d *disk) examine(path string) *location {
	l := location{real: path}
	if parent := filepath.Dir(path); parent != path {
		l = *d.at(parent)
		l.real, l.open = filepath.Join(l.real, filepath.Base(path)), false
	}
	info, err := os.Lstat(l.real)
	switch {
	case err != nil:
	case info.Mode()&fs.ModeSymlink != 0:
		if target, err := filepath.EvalSymlinks(l.real); err == nil {
			return d.at(target)
		}
	case info.IsDir():
		l.open = info.Mode().Perm()&0o001 != 0
		if textfile.Exists(filepath.Join(l.real, ".git")) {
			l.repository = l.real
		}
	default:
		l.open = info.Mode().Perm()&0o004 != 0
	}
	return &l
}

// sheltered reports whether a home folder, or a folder between it and a file, keeps
// other users out. Folders elsewhere are not relied on: mounts and shares lead past them.
func (d *disk) sheltered(file string, isHome map[string]bool) bool {
	shut := false
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if shut = shut || !d.at(dir).open; isHome[dir] {
			return shut
		}
	}
	return false
}

// describe fills in who else can read each config. Each repository's index is read once.
func (d *disk) describe(configs []Config, system string, homes []string) {
	isHome := map[string]bool{}
	for _, home := range homes {
		isHome[d.at(home).real] = true
	}
	byRepository := map[string]map[string][]*Config{}
	for i := range configs {
		l := d.at(configs[i].Path)
		// Windows has access lists, which a mode says nothing about.
		configs[i].ReadableByOthers = l.open && system != "windows" && !d.sheltered(l.real, isHome)
		if rel, err := filepath.Rel(l.repository, l.real); err == nil && l.repository != "" {
			if byRepository[l.repository] == nil {
				byRepository[l.repository] = map[string][]*Config{}
			}
			rel = filepath.ToSlash(rel)
			byRepository[l.repository][rel] = append(byRepository[l.repository][rel], &configs[i])
		}
	}
	for repository, wanted := range byRepository {
		eachTracked(repository, func(name []byte) {
			for _, c := range wanted[string(name)] {
				c.Tracked = true
			}
		})
	}
}
