package discovery

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/doorman/doorman/internal/file/textfile"
)

// A disk remembers what is known of each path, since configs share most of their folders.
type disk struct{ seen map[string]*pathInfo }

type pathInfo struct {
	// real is the path with its links resolved.
	real string
	// openToOthers is set when its own mode lets other users read a file, or enter a folder.
	openToOthers bool
	// repository is the top of the git work tree that holds it, or "".
	repository string
}

const (
	othersMayRead  fs.FileMode = 0o004
	othersMayEnter fs.FileMode = 0o001
)

func newDisk() *disk { return &disk{seen: map[string]*pathInfo{}} }

func (d *disk) at(path string) *pathInfo {
	if d.seen[path] == nil {
		d.seen[path] = d.examine(path)
	}
	return d.seen[path]
}

func (d *disk) examine(path string) *pathInfo {
	info := &pathInfo{real: path}
	if dir := filepath.Dir(path); dir != path {
		parent := d.at(dir)
		info.real = filepath.Join(parent.real, filepath.Base(path))
		info.repository = parent.repository
	}
	stat, err := os.Lstat(info.real)
	if err != nil {
		return info
	}
	switch {
	case stat.Mode()&fs.ModeSymlink != 0:
		if target, err := filepath.EvalSymlinks(info.real); err == nil {
			return d.at(target)
		}
	case stat.IsDir():
		info.openToOthers = stat.Mode()&othersMayEnter != 0
		if textfile.Exists(filepath.Join(info.real, ".git")) {
			info.repository = info.real
		}
	default:
		info.openToOthers = stat.Mode()&othersMayRead != 0
	}
	return info
}

func (d *disk) markReadableByOthers(configs []Config, homes []string) {
	isHome := map[string]bool{}
	for _, home := range homes {
		isHome[d.at(home).real] = true
	}
	for i := range configs {
		info := d.at(configs[i].Path)
		configs[i].ReadableByOthers = info.openToOthers && !d.closedByHome(info.real, isHome)
	}
}

// closedByHome reports whether a home folder, or a folder between it and a file, keeps
// other users out. Folders elsewhere are not relied on: mounts and shares lead past them.
func (d *disk) closedByHome(file string, isHome map[string]bool) bool {
	closed := false
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		closed = closed || !d.at(dir).openToOthers
		if isHome[dir] {
			return closed
		}
	}
	return false
}

// markTracked reads each repository's index once.
func (d *disk) markTracked(configs []Config) {
	// The inner keys are paths as the index has them. Through links, several configs may be one file.
	byRepository := map[string]map[string][]*Config{}
	for i := range configs {
		info := d.at(configs[i].Path)
		rel, err := filepath.Rel(info.repository, info.real)
		if err != nil || info.repository == "" {
			continue
		}
		if byRepository[info.repository] == nil {
			byRepository[info.repository] = map[string][]*Config{}
		}
		name := filepath.ToSlash(rel)
		byRepository[info.repository][name] = append(byRepository[info.repository][name], &configs[i])
	}
	for repository, byName := range byRepository {
		eachTracked(repository, func(name []byte) {
			for _, c := range byName[string(name)] {
				c.Tracked = true
			}
		})
	}
}
