package mcpserver

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

var errNoFolder = errors.New("the server was started in or above the home folder, so it takes no paths there; " +
	"a person can start it in a project, or as `doorman mcp --root DIR`")

// folders are where a caller's paths may lead.
type folders struct {
	// spellings has each folder as it was given and as it really is; real has only the latter.
	spellings, real []string
	// base is where relative paths start, or "" if there is no such folder.
	base    string
	machine host.Machine
}

func newFolders(m host.Machine, roots []string, policyRoot string) (folders, error) {
	f := folders{machine: m}
	if len(roots) == 0 && !tooWide(m, m.Cwd) {
		roots = []string{m.Cwd}
	}
	for _, root := range roots {
		if err := f.add(root); err != nil {
			return f, err
		}
	}
	if _, _, inside := folderOf(f.real, realPath(m.Cwd)); inside {
		f.base = m.Cwd
	} else if len(roots) > 0 {
		f.base = f.spellings[0]
	}
	if policyRoot == "" {
		return f, nil
	}
	err := f.add(policyRoot)
	return f, err
}

// tooWide reports whether a folder is nobody's project. Desktop clients start
// their servers in the home folder or at the top of the disk.
func tooWide(m host.Machine, dir string) bool {
	dir = realPath(dir)
	_, holdsHome := host.Within(dir, realPath(m.Home))
	return holdsHome || dir == filepath.Dir(dir)
}

func (f *folders) add(dir string) error {
	if dir == "" {
		return errors.New("a folder's name is empty; give its path, or leave the argument out")
	}
	dir = f.machine.Abs(dir)
	if !textfile.IsFolder(dir) {
		return fmt.Errorf("%s is not a folder that can be opened; correct the path", dir)
	}
	target := realPath(dir)
	f.spellings = append(f.spellings, dir, target)
	f.real = append(f.real, target)
	return nil
}

// realPath resolves the links in as much of a path as exists.
func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// folderOf finds the first of dirs that holds a path.
func folderOf(dirs []string, path string) (dir, rel string, inside bool) {
	for _, dir := range dirs {
		if rel, inside := host.Within(dir, path); inside {
			return dir, rel, true
		}
	}
	return "", "", false
}

// escapes reports whether a path starts in the folders and a link takes it out.
func (f folders) escapes(path string) bool {
	if _, _, starts := folderOf(f.spellings, path); !starts {
		return false
	}
	_, _, ends := folderOf(f.real, realPath(path))
	return !ends
}

// location is a path that lies in one of the folders.
type location struct {
	// path is absolute, and starts with one of the folders' spellings.
	path string
	// folder and rel lead to the same file without links. Opening it through
	// an os.Root refuses a link that has appeared since.
	folder, rel string
}

const longestPath = 4096

// locate finds a caller's path, which need not exist. The empty path is the base.
func (f folders) locate(given string) (location, error) {
	if len(given) > longestPath {
		return location{}, fmt.Errorf("the path is longer than the limit of %d bytes", longestPath)
	}
	from := f.machine
	from.Cwd = f.base
	path := from.Abs(given)
	// On Windows, merely looking at a network path would log in to its host.
	sameDisk := func(dir string) bool { return strings.EqualFold(filepath.VolumeName(dir), filepath.VolumeName(path)) }
	if filepath.IsAbs(path) && slices.ContainsFunc(f.spellings, sameDisk) {
		target := realPath(path)
		if folder, rel, inside := folderOf(f.real, target); inside {
			if _, _, starts := folderOf(f.spellings, path); !starts {
				path = target
			}
			return location{path: path, folder: folder, rel: rel}, nil
		}
	}
	if f.base == "" {
		return location{}, errNoFolder
	}
	return location{}, fmt.Errorf("%s is or leads outside the folders that the server may read (%s); "+
		"a person can add one with `doorman mcp --root DIR`", given, strings.Join(f.real, ", "))
}

// inRoot does one thing at a caller's path, through an os.Root that no link can leave.
func inRoot[T any](f folders, given string, do func(root *os.Root, rel string) (T, error)) (none T, err error) {
	at, err := f.locate(given)
	if err != nil {
		return none, err
	}
	root, err := os.OpenRoot(at.folder)
	if err != nil {
		return none, err
	}
	defer root.Close()
	return do(root, at.rel)
}

// confinedFS is the files of the folders, by their paths from dir. With no dir, it takes a caller's paths as given.
type confinedFS struct {
	folders
	dir string
}

func (v confinedFS) Open(name string) (fs.File, error) {
	return inRoot(v.folders, filepath.Join(v.dir, name), func(root *os.Root, rel string) (fs.File, error) {
		return root.FS().Open(filepath.ToSlash(rel))
	})
}

// Stat lets a reader refuse a FIFO without waiting to open it.
func (v confinedFS) Stat(name string) (fs.FileInfo, error) {
	return inRoot(v.folders, filepath.Join(v.dir, name), (*os.Root).Stat)
}
